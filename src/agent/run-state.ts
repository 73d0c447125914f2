import { randomUUID } from 'node:crypto';
import { performance } from 'node:perf_hooks';
import { PRODUCTION } from '../catalog/index.js';
import type { Message } from '../core/index.js';
import type { Gate } from '../gate/index.js';
import { type Model, type ModelReply, type ModelSettings, NO_USAGE, type Usage } from '../model/index.js';
import type { CompiledPrompt, PromptReference, SignalFields } from '../prompt/index.js';
import type { Attempt, Caller, RunRecord, RunSetup, UsedPrompt } from '../record/index.js';
import type { SomeAgent } from './agent.js';
import type { Origins, RunOptions } from './run.js';
import type { Toolbox } from './tool.js';

/**
 * The state of a run in progress. Each stage fills in its part, so a run that fails at any stage is recorded with
 * everything known by then.
 */
export interface RunState {
  readonly id: string;
  readonly createdAt: number;
  /** By the monotonic clock. */
  readonly startedAt: number;
  readonly options: RunOptions;
  environment: string;
  agentId?: string;
  agent?: SomeAgent;
  reference?: PromptReference;
  prompt?: UsedPrompt;
  arm: RunRecord['rollout'];
  /** Set if a shadow may make this call again. */
  shadow?: RunSetup['shadow'];
  /** The names of the variables sent, used or not. */
  variableNames: string[];
  variableTypes: Caller['variables'];
  /** Absent for a call that takes nothing from the store. */
  caller?: Caller;
  prepared?: PreparedPrompt;
  input?: ParsedInput;
  history?: readonly Message[];
  /** A copy of the values that the template read. */
  usedVariables?: Record<string, unknown>;
  rendered?: RenderedMessages;
  model?: Model;
  /** The models that failed before `model`. */
  fallbacks: string[];
  /** The tokens of each reply, with the model that wrote it. */
  replies: ({ model: string } & Pick<ModelReply, 'usage' | 'billing'>)[];
  attempts: Attempt[];
  usage: Usage;
  retryCount: number;
}

/** The part of a request that does not depend on variables or input. Cached for each version and agent. */
export interface PreparedPrompt {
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

/** A call's input as messages, and the form that it came in. */
export interface ParsedInput {
  form: 'none' | 'text' | 'json' | 'messages';
  messages: readonly Message[];
}

export interface RenderedMessages {
  messages: Message[];
  /** Where the examples begin, and where they end. Everything before their end is the stable prefix. */
  examplesAt: number;
  stable: number;
  origins: Origins;
}

export function startRun(options: RunOptions): RunState {
  const createdAt = Date.now();
  return {
    id: newRunId(createdAt),
    createdAt,
    startedAt: performance.now(),
    options,
    environment: PRODUCTION,
    arm: null,
    variableNames: [],
    variableTypes: {},
    fallbacks: [],
    replies: [],
    attempts: [],
    usage: NO_USAGE,
    retryCount: 0,
  };
}

let millisecond = -1;
let prefix = '';
let sequence = 0;

/** A UUIDv7 for this moment. Ids that sort by time insert several times as fast, and double as the time index. */
export function newRunId(now: number): string {
  if (now !== millisecond) {
    const hex = now.toString(16).padStart(12, '0');
    millisecond = now;
    prefix = `${hex.slice(0, 8)}-${hex.slice(8)}-`;
    sequence = 0;
  }
  // The version digit, then a counter that keeps one millisecond's runs in order.
  const ordinal = (0x7000 | (sequence++ & 0xfff)).toString(16);
  return prefix + ordinal + randomUUID().slice(18);
}
