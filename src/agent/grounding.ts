import { type Message, textOf } from '../core/index.js';
import { own } from '../data/index.js';
import type { Issue } from '../gate/index.js';
import { alternatives, type Shape, shapesOf } from '../gate/internal.js';
import { findMissingCitations, findUngrounded, type Grounding } from '../stats/index.js';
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
  return findMissingCitations(output, sourcesOf(state), grounding).map(({ path, kind }) => ({
    kind: 'ungrounded',
    path: path && `/${path.replaceAll('.', '/')}`,
    message: `This ${kind} is not in ${where}. Copy ${kind === 'id' ? 'an id' : 'a passage'} from there, exactly as it is written.`,
  }));
}

function hasMedia({ content }: Message): boolean {
  return Array.isArray(content) && content.some(({ type }) => type !== 'text');
}
