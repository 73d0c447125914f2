import { InputError, refuseMisspelt, type ToolCall, ToolError } from '../core/index.js';
import { describeIssues, type Gate, gateFor, type InferOutput, type Schema } from '../gate/index.js';
import type { ToolDefinition } from '../model/index.js';
import type { ToolUse } from '../record/index.js';

/** The second argument of a tool's `execute`. */
export interface ToolScope {
  context: Readonly<Record<string, unknown>>;
  signal?: AbortSignal;
  toolCallId: string;
}

/** A function that the model may call. */
export interface Tool<Arguments = unknown> {
  name: string;
  /** A stored version's description of the same tool wins, so that it can be improved without a deploy. */
  description?: string;
  /** Left out, the stored version's schema is used. */
  parameters?: Schema;
  /** Gets only arguments that passed the gate. What it returns goes back to the model, as does a `ToolError`'s message. */
  execute(args: Arguments, scope: ToolScope): unknown;
}

/** A list of tools, or tools by name. A bare function serves a tool that the stored version describes. */
export type Toolset = readonly Tool[] | Readonly<Record<string, Omit<Tool, 'name'> | Tool['execute']>>;

const TOOL_OPTIONS = ['name', 'description', 'parameters', 'execute'];

/**
 * Defines a tool whose arguments are typed from its schema.
 *
 * @example
 * const lookup = tool({ name: 'lookup', parameters: z.object({ id: z.string() }), execute: ({ id }) => orders.get(id) });
 */
export function tool<const S extends Schema>(
  definition: Tool<InferOutput<S>> & { parameters: S },
): Tool<InferOutput<S>> {
  refuseMisspelt(definition, 'a tool', TOOL_OPTIONS);
  return definition;
}

export function listTools(toolset: Toolset = []): Tool[] {
  const tools: Tool[] = Array.isArray(toolset)
    ? [...toolset]
    : Object.entries(toolset).map(([name, given]) =>
        typeof given === 'function' ? { name, execute: given } : { ...given, name },
      );
  for (const [index, { name, execute }] of tools.entries()) {
    if (!name || typeof execute !== 'function') {
      throw new InputError(`Tool ${name ? `'${name}'` : index + 1} needs a name and an \`execute\` function.`);
    }
    refuseMisspelt(tools[index], 'a tool', TOOL_OPTIONS);
    if (tools.findIndex((other) => other.name === name) < index)
      throw new InputError(`Two tools are called '${name}'.`);
  }
  return tools;
}

/** A stored version's tools, joined with the functions that code supplies. */
export interface Toolbox {
  definitions: ToolDefinition[];
  byName: Map<string, { gate: Gate<unknown>; code?: Tool }>;
}

const NO_PARAMETERS = { type: 'object', properties: {}, additionalProperties: false };

export function joinTools(supplied: readonly Tool[], stored: readonly ToolDefinition[] = []): Toolbox | undefined {
  const toolbox: Toolbox = { definitions: [], byName: new Map() };
  for (const name of new Set([...stored, ...supplied].map(({ name }) => name))) {
    const code = supplied.find((tool) => tool.name === name);
    const described = stored.find((tool) => tool.name === name);
    const gate = gateFor(code?.parameters ?? described?.parameters ?? NO_PARAMETERS);
    const description = described?.description ?? code?.description;
    toolbox.definitions.push({ name, description, parameters: gate.jsonSchema });
    toolbox.byName.set(name, { gate, code });
  }
  return toolbox.byName.size > 0 ? toolbox : undefined;
}

export function requireToolCode(toolbox: Toolbox | undefined, promptId: string): void {
  for (const [name, { code }] of toolbox?.byName ?? []) {
    if (code) continue;
    throw new InputError(
      `Prompt '${promptId}' describes the tool '${name}', but no code supplies it. Add it to the agent's \`tools\`, or pass \`executeTools: false\` to get the calls back.`,
      { code: 'tool_not_supplied' },
    );
  }
}

/** Runs one call. Never throws: a failure is the result. An exception can hold secrets, so only `onError` gets it. */
export async function runTool(
  toolbox: Toolbox | undefined,
  call: ToolCall,
  { onError, ...scope }: Omit<ToolScope, 'toolCallId'> & { onError?: (error: unknown) => void },
): Promise<Required<ToolUse>> {
  const failed = (result: string): Required<ToolUse> => ({ ...call, result, isError: true, repairs: [] });
  const { gate, code } = toolbox?.byName.get(call.name) ?? {};
  if (!gate || !code) {
    const known = toolbox?.definitions.map(({ name }) => name).join(', ') ?? 'none';
    return failed(`There is no tool called ${JSON.stringify(call.name)}. The tools are: ${known}.`);
  }
  try {
    // Providers send no text at all for a call without arguments.
    const args = await gate.checkAsync(call.arguments.trim() || '{}');
    if (!args.ok) return failed(`The tool was not run, because of its arguments:\n${describeIssues(args.issues)}`);
    const value = await code.execute(args.value, { ...scope, toolCallId: call.id });
    const result = typeof value === 'string' ? value : (JSON.stringify(value) ?? 'null');
    return { ...call, result, isError: false, repairs: args.repairs };
  } catch (error) {
    if (error instanceof ToolError) return failed(`The tool failed: ${error.message}`);
    if (!scope.signal?.aborted) onError?.(error);
    return failed('The tool failed.');
  }
}
