import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { unlessAborted } from '../async/index.js';
import { CuecardError, messageOf } from '../core/index.js';
import { isOutage, ModelError } from '../model/index.js';
import { storableText } from '../record/index.js';
import type { Job, JobResult, Queue, StoreHandlers } from '../store/index.js';
import { type JobKind, type JobRunner, SET_UP_FAULTS, type WorkContext } from './job-kind.js';

/** Each loads with its first job, so that a worker with nothing to do stays small. */
const KINDS: Record<Queue['kind'], () => Promise<JobKind>> = {
  score: async () => (await import('./score.js')).scoreRuns,
  shadow: async () => (await import('./shadow.js')).shadowRuns,
};

/** How much a process's worker may do. */
export interface WorkerLimits {
  /** Jobs at once, in each call of `work`. Default 4. */
  concurrency: number;
  /** Model calls in a UTC day, counted over all of the store's workers. Default CUECARD_DAILY_CALLS, else 10,000. */
  dailyCalls: number;
  /** How soon another worker takes over the jobs of this one, should it die. Default 15,000. */
  leaseMs: number;
}

/** The options of `cuecard.work`. */
export interface WorkOptions {
  /** Stops the work, and gives back the jobs in progress. */
  signal?: AbortSignal;
  /** Wait for more work when none is left, until the signal fires or the engine is closed. */
  forever?: boolean;
}

/** What one call of `cuecard.work` did. */
export interface WorkReport {
  done: number;
  skipped: number;
  failed: number;
  /** US dollars, for the models whose price is known. */
  cost: number;
  /** The work that it had to leave, and why. */
  left: { prompt: string; name: string; problem: string }[];
}

export interface WorkerSetup extends WorkContext, WorkerLimits {
  queues: StoreHandlers['queues'];
  /** Called when a result has been stored. */
  onResult(): void;
}

/** How often it asks for jobs that other workers hold, and for new work when there was none. */
const HELD_MS = 200;
const IDLE_MS = 1_000;
const STORE_FAULT_MS = 5_000;
/** A process that was refused by a provider tries again after this long. */
const REFUSED_MS = 60_000;
const JOB_TIMEOUT_MS = 900_000;
/** A job that has brought down this many workers or calls, while other jobs went well, is given up. */
const MAX_ATTEMPTS = 8;

/** Does the jobs that are due and that this process can do, and resolves when none is left. */
export async function work(setup: WorkerSetup, { signal, forever }: WorkOptions & { signal: AbortSignal }) {
  const worker = new Worker(setup, signal);
  setMaxListeners(setup.concurrency + 1, signal);
  const renewing = setInterval(() => worker.renewLeases().catch(setup.onError), setup.leaseMs / 3);
  try {
    while (!signal.aborted) {
      try {
        await worker.drain();
        if (!forever) break;
        await pause(IDLE_MS, signal);
      } catch (error) {
        if (!forever) throw error;
        setup.onError(error);
        await pause(STORE_FAULT_MS, signal);
      }
    }
    return await worker.report();
  } finally {
    clearInterval(renewing);
  }
}

function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {});
}

interface HeldJob {
  queue: string;
  runId: string;
  lease: number;
}

class Worker {
  readonly #setup: WorkerSetup;
  readonly #signal: AbortSignal;
  readonly #totals = { done: 0, skipped: 0, failed: 0, cost: 0 };
  readonly #running = new Map<HeldJob, Promise<void>>();
  /** By queue, until when this process leaves it alone. */
  readonly #leftUntil = new Map<string, number>();
  #storeFault: unknown;
  #turn = 0;

  constructor(setup: WorkerSetup, signal: AbortSignal) {
    this.#setup = setup;
    this.#signal = signal;
  }

  /** Keeps the slots filled until no queue has a job that it could do now, or that it might have to take over. */
  async drain(): Promise<void> {
    try {
      while (!this.#signal.aborted && !this.#storeFault) {
        const hadJobs = this.#running.size > 0;
        const askAgain = await this.#fillSlots();
        if (!askAgain && !hadJobs && this.#running.size === 0) break;
        const woken = new AbortController();
        await Promise.race([...this.#running.values(), pause(HELD_MS, woken.signal)]);
        woken.abort();
        // SQLite and a function never wait, and the process has live calls to serve.
        await nextTurn();
      }
    } finally {
      await Promise.all(this.#running.values());
    }
    const fault = this.#storeFault;
    this.#storeFault = undefined;
    if (fault) throw fault;
  }

  async renewLeases(): Promise<void> {
    const { queues, leaseMs } = this.#setup;
    if (this.#running.size > 0) await queues.renew({ jobs: [...this.#running.keys()], leaseMs });
  }

  async report(): Promise<WorkReport> {
    const pending = this.#signal.aborted ? [] : await this.#setup.queues.pending({});
    const left = pending.flatMap(({ prompt, name, problem }) => (problem === null ? [] : { prompt, name, problem }));
    return { ...this.#totals, left };
  }

  /** Starts jobs, with the queues taking turns to go first. True if it is worth asking again. */
  async #fillSlots(): Promise<boolean> {
    const { queues, concurrency, dailyCalls, leaseMs } = this.#setup;
    if (this.#running.size >= concurrency) return true;
    const pending = await queues.pending({});
    const first = this.#turn++ % pending.length;
    let askAgain = false;
    for (const queue of [...pending.slice(first), ...pending.slice(0, first)]) {
      const free = concurrency - this.#running.size;
      if (free === 0) return true;
      // One call is enough to learn whether a provider is back.
      const probing = queue.outages > 0;
      if (probing && [...this.#running.keys()].some((job) => job.queue === queue.id)) continue;
      const runner = await this.#runnerFor(queue);
      if (!runner) continue;
      const { id, settings } = queue;
      const limit = probing ? 1 : free;
      const claimed = await queues.claim({ queue: id, settings, limit, leaseMs, calls: runner.calls, dailyCalls });
      for (const job of claimed.jobs) this.#start(queue, runner, job);
      askAgain ||= claimed.askAgain;
    }
    return askAgain;
  }

  async #runnerFor(queue: Queue): Promise<JobRunner | undefined> {
    if (Math.max(queue.pausedUntil, this.#leftUntil.get(queue.id) ?? 0) > Date.now()) return undefined;
    try {
      return await (await KINDS[queue.kind]())(queue, this.#setup);
    } catch (error) {
      await this.#leave(queue, error, IDLE_MS);
      return undefined;
    }
  }

  async #leave(queue: Queue, error: unknown, forMs: number): Promise<void> {
    this.#leftUntil.set(queue.id, Date.now() + forMs);
    // A provider's message may quote the run.
    const why = error instanceof ModelError && error.status ? `${error.model}: ${error.code}.` : messageOf(error);
    const problem = storableText(`A worker left it for another process. ${why}`, 1_000);
    if (problem !== queue.problem) await this.#setup.queues.report({ queue: queue.id, problem });
  }

  #start(queue: Queue, runner: JobRunner, job: Job): void {
    const held = { queue: queue.id, runId: job.run.id, lease: job.lease };
    const ended = this.#attempt(held, { queue, runner, job })
      .catch((error: unknown) => {
        this.#storeFault ??= error;
      })
      .finally(() => this.#running.delete(held));
    this.#running.set(held, ended);
  }

  async #attempt(held: HeldJob, { queue, runner, job }: { queue: Queue; runner: JobRunner; job: Job }): Promise<void> {
    const { queues, onError } = this.#setup;
    const { calls } = runner;
    if (job.attempts > MAX_ATTEMPTS)
      return this.#finish(held, { outcome: 'failed', reason: 'too_many_attempts', unusedCalls: calls });

    let result: JobResult;
    const { signal, end } = jobSignal(this.#signal);
    try {
      result = await unlessAborted(signal, () => runner.run(job.run, signal)).finally(end);
    } catch (error) {
      if (this.#signal.aborted) return queues.release({ ...held, calls: 0 });
      onError(error);
      const outage = outageIn(error);
      if (outage) return queues.release({ ...held, calls, retryAfterMs: outage.retryAfterMs ?? 0 });
      const code = error instanceof CuecardError ? error.code : 'error';
      if (SET_UP_FAULTS.includes(code)) {
        // Claiming the job cleared the queue's problem.
        await this.#leave({ ...queue, problem: null }, error, REFUSED_MS);
        return queues.release({ ...held, calls });
      }
      result = { outcome: 'failed', reason: signal.aborted ? 'timeout' : code };
    }
    await this.#finish(held, result);
  }

  async #finish(held: HeldJob, result: JobResult): Promise<void> {
    const { recorded } = await this.#setup.queues.finish({ ...held, result });
    this.#totals.cost += result.cost ?? 0;
    if (!recorded) return;
    this.#totals[result.outcome] += 1;
    this.#setup.onResult();
  }
}

/** Fires with the worker's signal, or at the job's time limit. `end` lets go of both, since the worker outlives many jobs. */
function jobSignal(worker: AbortSignal): { signal: AbortSignal; end(): void } {
  const job = new AbortController();
  const abort = (): void => job.abort();
  const timer = setTimeout(abort, JOB_TIMEOUT_MS);
  worker.addEventListener('abort', abort);
  if (worker.aborted) abort();
  return {
    signal: job.signal,
    end() {
      clearTimeout(timer);
      worker.removeEventListener('abort', abort);
    },
  };
}

/** A scorer's function may call a model too, and its error is then the cause. */
function outageIn(error: unknown): ModelError | undefined {
  return [error, error instanceof Error && error.cause].find(isOutage);
}
