// What a call takes and what it gives.
import { didYouMean, InputError, type Message, type ToolCall, unknownOption } from '../core/index.js';
import { isObject } from '../data/index.js';
import type { DeepPartial, Issue, Repair, Schema } from '../gate/index.js';
import {
  type CallPolicy,
  checkSettingNames,
  type Model,
  type ModelChoice,
  type ModelSettings,
  type OneModel,
  type Usage,
} from '../model/index.js';
import { kindOf, type PromptReference, type PromptVersion } from '../prompt/index.js';
import {
  type Attempt,
  areTags,
  type ConfidenceSource,
  type Outcome,
  type RunSource,
  SOURCES,
  type Span,
  TAGS_RULE,
  type Tags,
  type ToolUse,
  type UsedPrompt,
} from '../record/index.js';
import type { Agent, Context, RunLimits, SomeAgent } from './agent.js';

/** What to run: an agent, a stored agent's id, or a prompt, with or without an agent around it. */
export type RunTarget = SomeAgent | string | PromptTarget;

export interface PromptTarget {
  prompt?: PromptReference;
  /** An unsaved version, from `cuecard.prompts.draft`. */
  draft?: PromptVersion;
  /** Lends its schema, model, tools and instructions. `prompt` or `draft` replaces the prompt that it would get. */
  agent?: SomeAgent | string;
}

/** Text; a list of messages or a `PromptValue`; any other object, sent as JSON; or nothing, when the template asks. */
export type RunInput = string | object | undefined;

/** A serverless platform's way to keep the process running until work is done, though the response has gone out. */
export type WaitUntil = (work: Promise<unknown>) => void;

/** The options of `run`, `stream`, `render`, `resolve` and `explain`. An unknown option is an error. */
export interface RunOptions<C = Context> extends RunLimits {
  context?: C;
  /** The customer that the call is for. It chooses prompts and sorts runs; it is not access control. */
  tenant?: string;
  domain?: string;
  framework?: string;
  /** Who the call is for, such as a user's id. A rollout always gives one unit the same version. */
  unit?: string;
  sessionId?: string;
  /** Stored with the run, which can then be found by them: `{ feature: 'export' }`. */
  tags?: Tags;
  /** The id of the run that began this tool loop. With no unit or session, a rollout keeps to that run's version. */
  continues?: string;
  /** With no input given, this key of the context is the input, unless the template prints it. */
  inputKey?: string;
  /** Earlier turns. They go at the template's `{{history}}` tag, or else just before the input. */
  history?: readonly unknown[];
  signal?: AbortSignal;
  /** These four win over the agent's and the prompt's. Settings are merged key by key. */
  model?: ModelChoice;
  /** Null asks for text, whatever schema the agent or the prompt has. */
  output?: Schema | null;
  instructions?: string;
  settings?: ModelSettings;
  /** With `false`, a reply that calls tools ends the run: `toolCalls` holds them, and there is no output. */
  executeTools?: boolean;
  /** On a serverless engine: this request's own, in place of the engine's. */
  waitUntil?: WaitUntil;
  /** Default `live`. */
  source?: RunSource;
  /** Makes the adapter for the model that was chosen, for callers that speak to it in their own way. */
  connect?: {
    (choice: OneModel | undefined, version: PromptVersion, origins: Origins): Model | Promise<Model>;
    /** Names the model that it uses whatever was chosen, so that the safety check knows that the choice does not matter. */
    model?: string;
    /** What it adds to each request, so that a shadow can do the same, or skip a call with `unrecorded` tools or files. */
    adds?(): { settings?: ModelSettings; unrecorded?: boolean };
  };
}

/** Where a request's messages came from, for an adapter that sends the caller's own in the form they arrived in. */
export interface Origins {
  /** The system text, without that of the input's leading system messages. */
  system: string;
  /** The input. Apart from its leading system messages, these same objects are among the request's messages. */
  input: readonly Message[];
  /** All of the request's messages. */
  messages: readonly Message[];
}

/** The result of a run that succeeded. */
export interface Run<Output = string> {
  id: string;
  output: Output;
  /** The accepted reply as the model wrote it. */
  text: string;
  /** The output as plain JSON: repaired, but before the schema's transforms. */
  json: unknown;
  prompt: UsedPrompt;
  /** The model that answered. */
  model: string;
  /** The models that were down, out of quota or too slow before it. */
  fallbacks: string[];
  simulated: boolean;
  outcome: Exclude<Outcome, 'failed'>;
  repairs: Repair[];
  retryCount: number;
  attempts: Attempt[];
  /** The messages that the model was first sent. */
  messages: Message[];
  /** What the run added to the conversation: tool calls, their results and the answer, but no rejected reply. */
  turns: Message[];
  /** The whole conversation: the call's history, its input and `turns`. Pass it as the next call's `history`. */
  history: Message[];
  /** Calls left for the caller to execute. Empty unless `executeTools` is false. */
  toolCalls: ToolCall[];
  /** Summed over every attempt. */
  usage: Usage;
  /** US dollars, or null if the model has no known price. */
  cost: number | null;
  latencyMs: number;
  confidence: number | null;
  confidenceSource: ConfidenceSource | null;
  /** The names, figures, ids and quotations in the output that are in no source. Found when it is first read. */
  readonly ungrounded: Span[];
}

/** A stream opens with `start` and ends with `done`, or throws. Only `done` holds a validated output. */
export type RunEvent<Output = string> =
  | { type: 'start'; id: string; prompt: UsedPrompt; model: string; messages: Message[] }
  | { type: 'text'; text: string }
  /** One object that grows in place. Copy it to keep a stage. */
  | { type: 'partial'; partial: DeepPartial<Output> }
  /** The text and partials since the last request are void, and a new reply follows. */
  | { type: 'reask'; issues: Issue[] }
  | { type: 'tool-call'; call: ToolCall }
  | { type: 'tool-result'; call: ToolUse }
  /** A frame of the provider's own protocol, from an adapter that relays them. */
  | { type: 'raw'; frame: unknown }
  | { type: 'done'; run: Run<Output> };

/** The arguments of one call. */
export interface RunRequest {
  target: RunTarget;
  input: RunInput;
  options: RunOptions;
}

/** Every `Agent` is one of these, whatever its output and context. */
export type AnyAgent = Pick<Agent, 'id' | 'name'> & {
  getPrompt(context?: never): Promise<PromptReference | undefined>;
};

export type AnyTarget = AnyAgent | string | (Omit<PromptTarget, 'agent'> & { agent?: AnyAgent | string });

// Options are checked by hand, so that a plain run does not load a schema library.

type OptionRule = [expected: string, accepts: (value: unknown) => boolean];

const TEXT: OptionRule = ['text', (value) => typeof value === 'string'];
const NUMBER: OptionRule = ['a number', (value) => typeof value === 'number'];
const BOOLEAN: OptionRule = ['true or false', (value) => typeof value === 'boolean'];
const FUNCTION: OptionRule = ['a function', (value) => typeof value === 'function'];
const ID: OptionRule = ['an id as text or a number, such as `user.id`', isId];

/** Null marks an option that is checked where it is used. */
const RULES: Record<keyof RunOptions, OptionRule | null> = {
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

/** Options that belong elsewhere. */
const HINTS: [names: RegExp, hint: string][] = [
  [/^(environment|env)$/, 'It is the `label` that the engine is opened with.'],
  [/^messages$/, 'Pass messages as the input, or earlier turns as `history`.'],
  [/^(temperature|top_?[pk]|seed|max\w*tokens|tool_?choice|providerOptions)$/i, 'Model settings go under `settings`.'],
  [/^(version|label)$/, 'It belongs in the reference: { prompt: { id, version } } or { prompt: { id, label } }.'],
  [/^(tools|checks)$/, 'It belongs to the agent: agent({ name, tools, checks }).'],
];

/** Throws for an unknown option or a value of the wrong type, either of which would otherwise be lost silently. */
export function checkCallOptions(options: unknown): void {
  if (!isObject(options)) throw new InputError(`A call's options must be an object, not ${kindOf(options)}.`);
  for (const name of Object.keys(options)) {
    const value = options[name];
    if (value == null) continue;
    if (!Object.hasOwn(RULES, name)) throw unknownOption(name, 'a call', hintFor(name));
    const rule = RULES[name as keyof RunOptions];
    if (rule && !rule[1](value)) throw new InputError(`\`${name}\` must be ${rule[0]}, not ${describe(value)}.`);
  }
  if (options.settings) checkSettingNames(options.settings);
}

function hintFor(name: string): string {
  return (
    HINTS.find(([names]) => names.test(name))?.[1] ??
    didYouMean(name, Object.keys(RULES)) ??
    "If it is one of the prompt's variables, put it in `context`."
  );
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
export function limitsFor(options: RunLimits, agent: RunLimits | undefined, engine: RunLimits): ResolvedLimits {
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
