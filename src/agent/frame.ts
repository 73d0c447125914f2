import type { Message } from '../core/index.js';
import { asText, remember } from '../data/index.js';
import { type Gate, gateFor, type JsonSchema, orderKeys, type Schema } from '../gate/index.js';
import { type ModelSettings, mergeSettings } from '../model/index.js';
import { type CompiledPrompt, compilePrompt, type PromptVersion, type SignalFields } from '../prompt/index.js';
import type { SomeAgent } from './agent.js';
import type { RunOptions } from './run.js';
import type { RunSetup } from './run-record.js';
import { joinTools, type Toolbox } from './tool.js';

/** All of a call that does not depend on its variables or input. It is built once for a version and an agent. */
export interface Frame {
  prompt: CompiledPrompt;
  /** The variables to look for in a call. */
  variables: readonly string[];
  instructions?: string;
  gate?: Gate<unknown>;
  /** The end of the system message. */
  schemaText?: string;
  examples: readonly Message[];
  toolbox?: Toolbox;
  settings: ModelSettings;
  signals: SignalFields;
  setup?: RunSetup;
}

const frames = new WeakMap<PromptVersion, WeakMap<object, Frame>>();

export function frameFor(version: PromptVersion, agent: SomeAgent | undefined, options: RunOptions): Frame {
  const build = (): Frame => buildFrame(version, agent, options);
  if (options.output !== undefined || options.instructions !== undefined) return build();
  return remember(
    remember(frames, version, () => new WeakMap()),
    agent ?? version,
    build,
  );
}

function buildFrame(version: PromptVersion, agent: SomeAgent | undefined, options: RunOptions): Frame {
  const prompt = compilePrompt(version);
  const instructions = options.instructions ?? agent?.instructions;
  const ownSchema: Schema | null | undefined = options.output === undefined ? agent?.output : options.output;
  const schema = options.output === null ? undefined : (ownSchema ?? version.output);
  const gate = schema && gateFor(schema);
  const setup: RunSetup = {
    ...(instructions && { instructions }),
    ...(ownSchema !== undefined && { output: gate?.jsonSchema ?? null }),
    ...(version.version === 0 && { draft: version }),
  };
  return {
    prompt,
    variables: [...new Set([...prompt.template.variables, ...Object.keys(version.variables ?? {})])],
    instructions,
    gate,
    schemaText: gate && schemaInstructions(gate.jsonSchema),
    examples: (version.examples ?? []).flatMap(({ input, output }): Message[] => [
      Object.freeze({ role: 'user', content: asText(input) }),
      Object.freeze({ role: 'assistant', content: asText(gate ? orderKeys(output, gate.jsonSchema) : output) }),
    ]),
    toolbox: joinTools(agent?.tools ?? [], version.tools),
    settings: mergeSettings(version.settings ?? {}, agent?.settings ?? {}),
    signals: { ...version.signals, ...agent?.signals },
    setup: Object.keys(setup).length > 0 ? setup : undefined,
  };
}

/** How a model is told the shape of its answer. */
export function schemaInstructions(schema: JsonSchema): string {
  return `Answer with JSON only, fitting this JSON Schema:\n${JSON.stringify(schema)}`;
}
