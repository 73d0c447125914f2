import type { EvalEngine, Scorer } from '../evals/index.js';
import type { JobResult, Queue, StoredRun } from '../store/index.js';

/** What a process brings to the work. Its engine records no run, so nothing of a job outlives an `erase`. */
export interface WorkContext {
  engine: EvalEngine;
  scorers: Readonly<Record<string, Scorer>>;
  onError(error: unknown): void;
}

/** Does the jobs of one queue. */
export interface JobRunner {
  /** The model calls that a job counts towards the daily cap. */
  calls: number;
  /**
   * What it throws decides what becomes of the job. An outage pauses the queue, and the job waits. A fault of this
   * process's set-up, such as a wrong key, leaves it for another. Anything else fails it.
   */
  run(run: StoredRun, signal: AbortSignal): Promise<JobResult>;
}

/** One kind of work. It throws if this process lacks what the queue needs, and the status then shows the message. */
export type JobKind = (queue: Queue, context: WorkContext) => Promise<JobRunner>;

/** Errors that say nothing of the job, and that a process with other keys or models may not get. */
export const SET_UP_FAULTS = [
  'model_unauthorized',
  'model_not_found',
  'model_call_invalid',
  'no_model',
  'model_simulated',
];
