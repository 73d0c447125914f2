import { performance } from 'node:perf_hooks';
import type { Message } from '../core/index.js';
import { type Model, NO_USAGE, type Usage } from '../model/index.js';
import type { PromptReference } from '../prompt/index.js';
import type { SomeAgent } from './agent.js';
import type { Assembly, Input } from './assemble.js';
import type { Frame } from './frame.js';
import type { RunOptions } from './run.js';
import { newRunId } from './run-id.js';
import type { Attempt, RunRecord, UsedPrompt } from './run-record.js';

/**
 * One call on its way down the path. Each stage fills in its part, so that whichever stage fails,
 * the run is recorded with all that was known by then.
 */
export interface Call {
  readonly id: string;
  readonly createdAt: number;
  /** By the monotonic clock. */
  readonly startedAt: number;
  readonly options: RunOptions;
  agentId?: string;
  agent?: SomeAgent;
  reference?: PromptReference;
  prompt?: UsedPrompt;
  arm: RunRecord['rollout'];
  /** The names of the variables sent, used or not. */
  sent: string[];
  frame?: Frame;
  input?: Input;
  history?: readonly Message[];
  /** A copy of what the template read. */
  used?: Record<string, unknown>;
  assembly?: Assembly;
  model?: Model;
  attempts: Attempt[];
  usage: Usage;
  retryCount: number;
}

export function startCall(options: RunOptions): Call {
  const createdAt = Date.now();
  return {
    id: newRunId(createdAt),
    createdAt,
    startedAt: performance.now(),
    options,
    arm: null,
    sent: [],
    attempts: [],
    usage: NO_USAGE,
    retryCount: 0,
  };
}

/** Untyped callers pass numbers as ids, and an empty string for none. */
export function idOf(value: string | number | null | undefined): string | undefined {
  return value == null || value === '' ? undefined : String(value);
}
