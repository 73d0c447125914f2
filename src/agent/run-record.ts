import type { ResolutionReason } from '../catalog/index.js';
import type { Fault, Message, ToolCall } from '../core/index.js';
import type { Issue, JsonSchema, Repair } from '../gate/index.js';
import type { Usage } from '../model/index.js';
import type { PromptContent } from '../prompt/index.js';

/** `reasked`: valid in the end, but not at the first try. */
export type Outcome = 'clean' | 'repaired' | 'reasked' | 'failed';

/** Only live runs enter statistics, rollouts and the review queue. */
export type RunSource = 'live' | 'eval' | 'playground';

export type ConfidenceSource = 'application' | 'logprobs' | 'field';

export type ReviewReason = 'confidence' | 'failed' | 'ungrounded' | 'sample' | 'custom';

/** Which prompt a run used, and which step of resolution chose it. */
export interface UsedPrompt {
  name: string;
  /** 0 for what is not stored here: the generic fallback, an unsaved draft, a hosted prompt of unknown version. */
  version: number;
  hash: string;
  reason: ResolutionReason;
}

/** One reply of the model, and what became of it. */
export interface Attempt {
  text: string;
  /** Why the reply was turned down. */
  issues?: Issue[];
  toolCalls?: ToolUse[];
}

/** A tool call. It has a result if the run executed it. */
export interface ToolUse extends ToolCall {
  result?: string;
  isError?: boolean;
  /** What the gate repaired in the arguments. */
  repairs?: Repair[];
}

/**
 * What shaped a run's messages besides its stored version, variables and input. Messages are not stored, since these
 * render to the same bytes again. Runs of one agent share one such object, so a store can keep it once.
 */
export interface RunSetup {
  instructions?: string;
  output?: JsonSchema | null;
  /** The prompt itself, when it is not a stored version. */
  draft?: PromptContent;
}

/** A row of `observability_events`. Plain JSON; null is "unknown" or "none". */
export interface RunRecord {
  /** Ordered by time. */
  id: string;
  /** Milliseconds since the epoch. */
  createdAt: number;
  source: RunSource;
  agentId: string | null;
  /** Null when the run failed before a prompt was found. */
  prompt: UsedPrompt | null;
  sessionId: string | null;
  unit: string | null;
  /** The arm is the version assigned. `unit` is the key that was hashed: the run's unit, else its session, else its id. */
  rollout: { id: string; epoch: number; arm: number; unit: string } | null;
  model: string | null;
  simulated: boolean;
  usage: Usage;
  /** US dollars. */
  cost: number | null;
  latencyMs: number;
  outcome: Outcome;
  repairs: Repair[];
  /** How often the model was asked again because the gate or a check said no. */
  retryCount: number;
  confidence: number | null;
  confidenceSource: ConfidenceSource | null;
  /** 1 if any specific in the output is missing from the sources, else 0. */
  hallucinationRisk: 0 | 1 | null;
  /** How many specifics the output holds. */
  specifics: number | null;
  manualReviewRequired: boolean;
  reviewReasons: ReviewReason[];
  error: { code: string; fault: Fault; message: string } | null;
  /** The name of every variable that the call sent, used or not. */
  variableNames: string[];
  /** Null under `capture: 'metrics'`. */
  content: RunContent | null;
}

export interface RunContent {
  /** Text or an object; absent when the input was `messages`, or nothing. */
  input?: unknown;
  /** The input, when it was a list of messages. */
  messages?: Message[];
  history?: Message[];
  /** Only those that the template used: a context can hold secrets. */
  variables: Record<string, unknown>;
  /** The accepted text or JSON. */
  output?: unknown;
  /** Every reply. Absent when there was one and it needed no repair. */
  attempts?: Attempt[];
  ungrounded?: { path: string; text: string; kind: string }[];
  setup?: RunSetup;
}

/** One score for one run, from 0 to 1; higher is better. A later one for the same run and metric replaces it. */
export interface FeedbackRecord {
  runId: string;
  metric: string;
  value: number;
  createdAt: number;
}
