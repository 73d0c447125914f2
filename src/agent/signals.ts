// Signs of whether an output can be trusted: how far its sources bear it out, and how confident it is.
import { InputError, type Message, textOf } from '../core/index.js';
import { own } from '../data/index.js';
import type { Issue, JsonSchema } from '../gate/index.js';
import { alternatives, type Shape, shapesOf } from '../gate/internal.js';
import type { ModelReply } from '../model/index.js';
import type { ConfidenceSource } from '../record/index.js';
import { findMissingCitations, findUngrounded, type Grounding } from '../stats/index.js';
import { AgentCodeError } from './errors.js';
import type { Run } from './run.js';
import type { PreparedPrompt, RunState } from './run-state.js';

/** What the output may repeat. By default that is all the model was told, but for the examples and its own words. */
export function sourcesOf({ rendered, attempts, prepared, usedVariables, input, history }: RunState): unknown[] {
  if (!rendered) return [];
  const { messages, examplesAt, stable } = rendered;
  const told = messages.filter(({ role }, index) => role !== 'assistant' && (index < examplesAt || index >= stable));
  const toolUses = attempts.flatMap(({ toolCalls = [] }) => toolCalls);
  const names = prepared?.signals.sources;
  if (!names) return [...told.map(textOf), ...toolUses.map(({ result }) => result)];

  const namesATool = names.some((name) => prepared?.toolbox?.byName.has(name));
  const counts = (tool: string | undefined): boolean => !namesATool || names.includes(tool ?? '');
  const asked = [...(history ?? []), ...(input?.messages ?? [])].filter(({ role }) => role === 'user');
  return [
    ...names.map((name) => own(usedVariables, name) ?? (name === 'input' ? asked.map(textOf) : undefined)),
    ...told.filter((message) => message.role === 'tool' && counts(message.toolName)).map(textOf),
    ...toolUses.filter(({ name }) => counts(name)).map(({ result }) => result),
  ];
}

/** Looks for the output's names, figures and quotations in the sources. Null when there is no output, or no source. */
export function groundingOf(
  output: unknown,
  sources: unknown[],
  prepared: PreparedPrompt | undefined,
): Grounding | null {
  if (output === undefined || !prepared) return null;
  const { signals, gate } = prepared;
  const isExempt = (path: string): boolean =>
    path === signals.confidence ||
    (gate !== undefined && shapesAt(shapesOf(gate.jsonSchema).root, path).some(isModelsChoice));
  return findUngrounded({ output, sources, fields: signals.grounding, isExempt });
}

const FIND = Symbol('find');

/** All runs share one getter. One for each run would keep the run from being collected early, and slow every call. */
const UNGROUNDED = {
  enumerable: true,
  get(this: { [FIND](): unknown }): unknown {
    return this[FIND]();
  },
};

/** Gives a run its `ungrounded`, which is found when it is first read, so that other callers do not wait for it. */
export function withUngrounded(state: RunState, run: Omit<Run<unknown>, 'ungrounded'>): Run<unknown> {
  let spans: Grounding['spans'] | undefined;
  function find(): Grounding['spans'] {
    spans ??= groundingOf(run.json, sourcesOf(state), state.prepared)?.spans ?? [];
    return spans;
  }
  Object.defineProperty(run, FIND, { value: find });
  return Object.defineProperty(run, 'ungrounded', UNGROUNDED) as Run<unknown>;
}

function shapesAt(root: Shape, path: string): Shape[] {
  let shapes = alternatives(root);
  for (const key of path === '' ? [] : path.split('.')) {
    shapes = shapes.flatMap((shape) =>
      alternatives(shape.member(/^\d+$/.test(key) && !shape.keys.has(key) ? Number(key) : key)),
    );
  }
  return shapes;
}

/** A label, or a number between two bounds, is the model's own choice. Zod bounds every integer, which does not count. */
function isModelsChoice({ options, schemas }: Shape): boolean {
  const isBound = (...keywords: string[]): boolean =>
    schemas.some((schema) => keywords.some((keyword) => Math.abs(Number(schema[keyword])) < Number.MAX_SAFE_INTEGER));
  return options !== undefined || (isBound('minimum', 'exclusiveMinimum') && isBound('maximum', 'exclusiveMaximum'));
}

/** An issue for each `quote` or `id` field whose value is in no source. */
export function checkCitations(state: RunState, output: unknown): Issue[] {
  const { grounding, sources } = state.prepared?.signals ?? {};
  // The simulated model reads nothing, and we cannot read an image or a file to see what it says.
  if (!grounding || state.model?.simulated || (!sources && state.rendered?.messages.some(hasMedia))) return [];
  const where = sources ? `the sources (${sources.join(', ')})` : 'what you were given';
  const missing = findMissingCitations(output, sourcesOf(state), grounding);
  if (missing.length > 0) requireKnownSources(state);
  return missing.map(({ path, kind }) => ({
    kind: 'ungrounded',
    path: path && `/${path.replaceAll('.', '/')}`,
    message: `This ${kind} is not in ${where}. Copy ${kind === 'id' ? 'an id' : 'a passage'} from there, exactly as it is written.`,
  }));
}

/** No reply could cite a source that does not exist, so the model is not asked again. An adapter's tools are unknown here. */
function requireKnownSources({ prepared, usedVariables, options }: RunState): void {
  if (!prepared || options.connect) return;
  const { variables, toolbox, signals } = prepared;
  const known = new Set([
    ...variables,
    ...Object.keys(usedVariables ?? {}),
    ...(toolbox?.byName.keys() ?? []),
    'input',
  ]);
  const unknown = signals.sources?.find((name) => !known.has(name));
  if (unknown === undefined) return;
  throw new InputError(
    `\`signals.sources\` names "${unknown}", which is neither a variable of the prompt nor a tool. Known: ${[...known].join(', ')}.`,
  );
}

function hasMedia({ content }: Message): boolean {
  return Array.isArray(content) && content.some(({ type }) => type !== 'text');
}

interface Confidence {
  value: number;
  source: ConfidenceSource;
}

/** The application's score; else the probability of the label's tokens; else the output field named for it. */
export function confidenceOf(
  state: RunState,
  { reply, value, json }: { reply: ModelReply; value: unknown; json: unknown },
): Confidence | undefined {
  if (json === undefined) return undefined;
  const { gate, signals } = state.prepared ?? {};
  return (
    asConfidence('application', applicationScore(state, value)) ??
    asConfidence('logprobs', gate && reply.logprobs && labelProbability(reply.logprobs, gate.jsonSchema, json)) ??
    asConfidence('field', signals?.confidence?.split('.').reduce(own, json))
  );
}

function asConfidence(source: ConfidenceSource, value: unknown): Confidence | undefined {
  return typeof value === 'number' && value >= 0 && value <= 1 ? { value, source } : undefined;
}

function applicationScore({ agent, options }: RunState, output: unknown): unknown {
  try {
    return agent?.confidence?.(output, { context: options.context ?? {} });
  } catch (cause) {
    throw new AgentCodeError(`The confidence function of agent '${agent?.name}'`, cause);
  }
}

/** The label is the whole output if that is an enum or a boolean, and otherwise its first such field. */
function labelProbability(
  tokens: NonNullable<ModelReply['logprobs']>,
  schema: JsonSchema,
  json: unknown,
): number | undefined {
  const text = tokens.map(({ token }) => token).join('');
  const key = Object.entries(schema.properties ?? {}).find(([, property]) => isLabel(property))?.[0];
  const label = key === undefined ? (isLabel(schema) ? json : undefined) : own(json, key);
  const from = key === undefined ? 0 : text.indexOf(JSON.stringify(key));
  if (label === undefined || from < 0) return undefined;
  const start = text.indexOf(String(label), key === undefined ? 0 : from + key.length + 2);
  if (start < 0) return undefined;

  const end = start + String(label).length;
  let position = 0;
  let sum = 0;
  for (const { token, logprob } of tokens) {
    if (position < end && position + token.length > start) sum += logprob;
    position += token.length;
  }
  return Math.exp(sum);
}

function isLabel(schema: unknown): boolean {
  return Array.isArray(own(schema, 'enum')) || own(schema, 'type') === 'boolean';
}
