import type { AgentQuery } from '../catalog/index.js';
import { InputError, type Message, messageOf, type SystemTurn, textOf } from '../core/index.js';
import { asText, own, parseJson, remember } from '../data/index.js';
import { type Gate, gateFor, type JsonSchema, orderKeys, type Schema } from '../gate/index.js';
import { mergeSettings } from '../model/index.js';
import { compilePrompt, type PromptVersion, signalErrors } from '../prompt/index.js';
import type { RunSetup } from '../record/index.js';
import { toMessages } from '../template/index.js';
import { isPromptValue } from '../template/internal.js';
import type { Context, SomeAgent } from './agent.js';
import type { PromptRequest } from './resolve.js';
import type { RunInput, RunOptions } from './run.js';
import type { ParsedInput, PreparedPrompt, RenderedMessages, RunState } from './run-state.js';
import { joinTools } from './tool.js';

const PLAIN_KINDS = ['Object', 'Number', 'Boolean', 'Date', 'URL'];

const preparedPrompts = new WeakMap<PromptVersion, WeakMap<object, PreparedPrompt>>();

/** The messages to send: the prepared prompt, filled with the call's variables, history and input. */
export function renderMessages(
  state: RunState,
  { agent, reference, query }: PromptRequest,
  { version, input, standIns }: { version: PromptVersion; input: RunInput; standIns?: boolean },
): { prepared: PreparedPrompt; rendered: RenderedMessages } {
  const { context, history, inputKey } = state.options;
  state.input = readInput(input);
  state.history = history && toMessages(history);
  const prepared = preparePrompt(version, agent, state.options);
  state.prepared = prepared;
  if (input === undefined && inputKey && !prepared.prompt.template.variables.includes(inputKey)) {
    state.input = readInput(own(context, inputKey) as RunInput);
  }
  const values = gatherVariables(prepared, { pinned: reference?.variables, context, query });
  prepared.prompt.check(values, standIns);
  state.rendered = assembleMessages(prepared, { values, input: state.input, history: state.history ?? [] });
  state.usedVariables = prepared.prompt.template.usedValues(values);
  return { prepared, rendered: state.rendered };
}

function preparePrompt(version: PromptVersion, agent: SomeAgent | undefined, options: RunOptions): PreparedPrompt {
  const build = (): PreparedPrompt => buildPreparedPrompt(version, agent, options);
  if (options.output !== undefined || options.instructions !== undefined) return build();
  return remember(
    remember(preparedPrompts, version, () => new WeakMap()),
    agent ?? version,
    build,
  );
}

function buildPreparedPrompt(
  version: PromptVersion,
  agent: SomeAgent | undefined,
  options: RunOptions,
): PreparedPrompt {
  const prompt = compilePrompt(version);
  const instructions = options.instructions ?? agent?.instructions;
  const ownSchema: Schema | null | undefined = options.output === undefined ? agent?.output : options.output;
  const schema = options.output === null ? undefined : (ownSchema ?? version.output);
  const gate = schema && gateFor(schema);
  const toolbox = joinTools(agent?.tools ?? [], version.tools);
  const codeTools = toolbox?.definitions.filter(({ name }) => toolbox.byName.get(name)?.code);
  // A version's signals were checked when it was saved, and a call with its own schema asks for something else.
  const [unknownField] =
    gate && options.output === undefined ? signalErrors(agent?.signals ?? {}, gate.jsonSchema) : [];
  if (unknownField) throw unknownField;
  const setup: RunSetup = {
    ...(instructions && { instructions }),
    ...(ownSchema !== undefined && { output: gate?.jsonSchema ?? null }),
    ...(codeTools?.length && { tools: codeTools }),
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
      Object.freeze({ role: 'assistant', content: gate ? exampleReply(output, gate) : asText(output) }),
    ]),
    toolbox,
    settings: mergeSettings(version.settings ?? {}, agent?.settings ?? {}),
    signals: { ...version.signals, ...agent?.signals },
    setup: Object.keys(setup).length > 0 ? setup : undefined,
  };
}

/** An example's output as the JSON that a model should write. Text may be the value itself, or already that JSON. */
function exampleReply(output: unknown, gate: Gate<unknown>): string {
  if (typeof output !== 'string') return asText(orderKeys(output, gate.jsonSchema));
  const fits = (value: unknown): boolean => value !== undefined && gate.validate(value).length === 0;
  return fits(output) && !fits(parseJson(output)) ? JSON.stringify(output) : output;
}

/** How a model is told the shape of its answer. */
export function schemaInstructions(schema: JsonSchema): string {
  return `Answer with JSON only, fitting this JSON Schema:\n${JSON.stringify(schema)}`;
}

function readInput(input: RunInput): ParsedInput {
  if (input == null || input === '') return { form: 'none', messages: [] };
  if (typeof input === 'string') return { form: 'text', messages: [{ role: 'user', content: input }] };
  if (Array.isArray(input) || isPromptValue(input)) return { form: 'messages', messages: toMessages(input) };
  try {
    // JSON would make `{}` of a map, a promise or a response, and the model would answer that.
    const kind = Object.prototype.toString.call(input).slice(8, -1);
    const content = PLAIN_KINDS.includes(kind) ? JSON.stringify(input) : undefined;
    if (content === undefined) throw new Error(`JSON cannot hold this ${kind}.`);
    return { form: 'json', messages: [{ role: 'user', content }] };
  } catch (cause) {
    throw new InputError(`The input must be text, messages or plain data: ${messageOf(cause)}`, { cause });
  }
}

/** The reference's variables, then the context, then the domain and framework, then the declared defaults. */
function gatherVariables(
  { variables, prompt }: PreparedPrompt,
  sources: { pinned?: Context | null; context?: Context; query: AgentQuery },
): Record<string, unknown> {
  const values: Record<string, unknown> = Object.create(null);
  const names = prompt.template.usesAll
    ? [...variables, ...Object.keys(sources.context ?? {}), ...Object.keys(sources.pinned ?? {})]
    : variables;
  for (const name of names) {
    let value = own(sources.pinned, name);
    if (value === undefined) value = own(sources.context, name);
    if (value === undefined && (name === 'domain' || name === 'framework')) value = sources.query[name];
    if (value === undefined) value = own(prompt.defaults, name);
    if (value !== undefined) values[name] = value;
  }
  return values;
}

/** One system message, the examples, the template's other messages and the history, then the input. */
function assembleMessages(
  prepared: PreparedPrompt,
  parts: { values: Context; input: ParsedInput; history: readonly Message[] },
): RenderedMessages {
  const { template } = prepared.prompt;
  const [inputSystem, conversation] = splitSystem(parts.input.messages);
  const [historySystem, earlier] = splitSystem(parts.history);

  // A template with a history tag takes the earlier turns of a conversation there. Its last question stays last.
  const question = template.hasHistory ? Math.max(0, conversation.findLastIndex(isUserTurn)) : 0;
  const history = question > 0 ? [...earlier, ...conversation.slice(0, question)] : earlier;
  const input = conversation.slice(question);

  // Without input the template asks the question, and then it is the template that knows where history goes.
  const placesHistory = template.hasHistory || input.length === 0;
  const [templateSystem, turns] = splitSystem(
    template.renderMessages(parts.values, placesHistory ? history : undefined),
  );

  const opening = [prepared.instructions, ...templateSystem, ...historySystem];
  const system = joinSystem([...opening, ...inputSystem, prepared.schemaText]);
  const ownTurns = inputSystem.length > 0 ? joinSystem([...opening, prepared.schemaText]) : system;
  const ownSystem = ownTurns.map(textOf).join('\n\n');
  const messages = [...system, ...prepared.examples, ...turns, ...(placesHistory ? [] : history), ...input];
  const examplesAt = system.length;
  const stable = examplesAt + prepared.examples.length;
  return { messages, examplesAt, stable, origins: { system: ownSystem, input: parts.input.messages, messages } };
}

/** The leading system messages, and the messages after them. */
function splitSystem(messages: readonly Message[]): [SystemTurn[], readonly Message[]] {
  let count = 0;
  while (messages[count]?.role === 'system') count += 1;
  return [messages.slice(0, count) as SystemTurn[], count === 0 ? messages : messages.slice(count)];
}

/** Joins texts as the paragraphs of one system message. A cache mark ends its message, so that it keeps its place. */
function joinSystem(parts: readonly (SystemTurn | string | undefined)[]): SystemTurn[] {
  const turns: SystemTurn[] = [];
  for (const part of parts) {
    const turn: SystemTurn = typeof part === 'object' ? part : { role: 'system', content: part ?? '' };
    if (!turn.content) continue;
    const open = turns.at(-1)?.cacheControl ? undefined : turns.pop();
    turns.push({ ...turn, content: open ? `${open.content}\n\n${turn.content}` : turn.content });
  }
  return turns;
}

function isUserTurn({ role }: Message): boolean {
  return role === 'user';
}
