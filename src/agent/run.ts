import type { Message, ToolCall } from '../core/index.js';
import type { DeepPartial, Issue, Repair, Schema } from '../gate/index.js';
import type { Model, ModelChoice, ModelSettings, OneModel, Usage } from '../model/index.js';
import type { PromptReference, PromptVersion } from '../prompt/index.js';
import type {
  Attempt,
  ConfidenceSource,
  Outcome,
  RunSource,
  Span,
  Tags,
  ToolUse,
  UsedPrompt,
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
