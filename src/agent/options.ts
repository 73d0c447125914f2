import { InputError } from '../core/index.js';
import { isObject } from '../data/index.js';
import type { CallPolicy } from '../model/index.js';
import { kindOf, likelyMeant } from '../prompt/index.js';
import { areTags, SOURCES, TAGS_RULE } from '../record/index.js';
import type { RunLimits } from './agent.js';
import type { RunOptions } from './run.js';
import type { RunState } from './run-state.js';

// Checked by hand, so that a plain run does not load a schema library.

type Rule = [expected: string, accepts: (value: unknown) => boolean];

const TEXT: Rule = ['text', (value) => typeof value === 'string'];
const NUMBER: Rule = ['a number', (value) => typeof value === 'number'];
const BOOLEAN: Rule = ['true or false', (value) => typeof value === 'boolean'];
const FUNCTION: Rule = ['a function', (value) => typeof value === 'function'];
const ID: Rule = ['an id as text or a number, such as `user.id`', isId];

/** Null marks an option that is checked where it is used. */
const RULES: Record<keyof RunOptions, Rule | null> = {
  context: ['an object that holds values by name', isObject],
  tenant: ID,
  domain: TEXT,
  framework: TEXT,
  unit: ID,
  sessionId: ID,
  tags: [TAGS_RULE, areTags],
  continues: TEXT,
  inputKey: TEXT,
  history: null,
  signal: ['an AbortSignal, such as `controller.signal`', (value) => isObject(value) && 'aborted' in value],
  model: null,
  output: null,
  instructions: TEXT,
  settings: ['an object such as { temperature: 0 }', isObject],
  executeTools: BOOLEAN,
  waitUntil: FUNCTION,
  source: [`one of ${SOURCES.join(', ')}`, (value) => SOURCES.some((source) => source === value)],
  connect: FUNCTION,
  maxReasks: NUMBER,
  maxToolRounds: NUMBER,
  prose: null,
  timeoutMs: NUMBER,
  maxRetries: NUMBER,
};

/** Names that other libraries use, and what to write here. */
const HINTS: [names: RegExp, hint: string][] = [
  [/^(tenant|org|organi[sz]ation|workspace)(_?id)?$/i, 'Did you mean `tenant`?'],
  [/^(environment|env)$/, 'It is the `label` that the engine is opened with.'],
  [/^(user|customer|account|distinct|unit)(_?id)?$/i, 'Did you mean `unit`?'],
  [/^(session|thread|conversation|chat)(_?id)?$/i, 'Did you mean `sessionId`?'],
  [/^(variables|vars|values|params)$/, 'Did you mean `context`?'],
  [/^(schema|response_?format)$/i, 'Did you mean `output`?'],
  [/^system(_?prompt)?$/i, 'Did you mean `instructions`?'],
  [/^messages$/, 'Pass messages as the input, or earlier turns as `history`.'],
  [/^abortSignal$/, 'Did you mean `signal`?'],
  [/^timeout$/, 'Did you mean `timeoutMs`?'],
  [/^(temperature|top_?[pk]|seed|max\w*tokens|tool_?choice|providerOptions)$/i, 'Model settings go under `settings`.'],
  [/^(version|label)$/, 'It belongs in the reference: { prompt: { id, version } } or { prompt: { id, label } }.'],
  [/^(tools|checks)$/, 'It belongs to the agent: agent({ name, tools, checks }).'],
];

/** Throws for an unknown option or a value of the wrong type, either of which would otherwise be lost silently. */
export function checkOptions(options: unknown): void {
  if (!isObject(options)) throw new InputError(`A call's options must be an object, not ${kindOf(options)}.`);
  for (const name of Object.keys(options)) {
    const value = options[name];
    if (value == null) continue;
    if (!Object.hasOwn(RULES, name)) throw new InputError(`\`${name}\` is not an option of a call. ${hintFor(name)}`);
    const rule = RULES[name as keyof RunOptions];
    if (rule && !rule[1](value)) throw new InputError(`\`${name}\` must be ${rule[0]}, not ${describe(value)}.`);
  }
}

function hintFor(name: string): string {
  const hint = HINTS.find(([names]) => names.test(name))?.[1];
  if (hint) return hint;
  const meant = likelyMeant(name, Object.keys(RULES));
  return meant ? `Did you mean \`${meant}\`?` : "If it is one of the prompt's variables, put it in `context`.";
}

function describe(value: unknown): string {
  return typeof value === 'string' ? JSON.stringify(value.slice(0, 40)) : kindOf(value);
}

function isId(value: unknown): boolean {
  return typeof value === 'string' || typeof value === 'bigint' || Number.isFinite(value);
}

/** A unit, session or tenant as text. An empty string means none. */
export function idOf(value: unknown): string | undefined {
  return isId(value) && value !== '' ? String(value) : undefined;
}

export interface ResolvedLimits extends CallPolicy {
  maxReasks: number;
  maxToolRounds: number;
  prose: RunLimits['prose'];
}

/** The call's own limits, else its agent's, else the engine's. */
export function limitsFor({ options, agent }: RunState, engine: RunLimits): ResolvedLimits {
  return {
    maxReasks: checkLimit('maxReasks', options.maxReasks ?? agent?.maxReasks ?? engine.maxReasks ?? 2),
    maxToolRounds: checkLimit(
      'maxToolRounds',
      options.maxToolRounds ?? agent?.maxToolRounds ?? engine.maxToolRounds ?? 10,
    ),
    prose: checkProse(options.prose ?? agent?.prose ?? engine.prose ?? 'confirm'),
    timeoutMs: options.timeoutMs ?? agent?.timeoutMs ?? engine.timeoutMs,
    maxRetries: options.maxRetries ?? agent?.maxRetries ?? engine.maxRetries,
  };
}

/** A limit of NaN, as from an unset environment variable, would never be reached, so the run would never stop. */
function checkLimit(name: keyof RunLimits, count: number): number {
  if (count >= 0) return count;
  throw new InputError(`\`${name}\` must be a number, 0 or more, not ${count}.`);
}

function checkProse(prose: unknown): RunLimits['prose'] {
  if (prose === 'confirm' || prose === 'accept' || prose === 'reject') return prose;
  throw new InputError(`\`prose\` must be 'confirm', 'accept' or 'reject', not ${describe(prose)}.`);
}
