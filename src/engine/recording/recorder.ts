import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import type { EndedRun, FeedbackRecord, RunRecord } from '../../agent/index.js';
import { inRounds, within } from '../../async/index.js';
import { CuecardError, messageOf, StoreError } from '../../core/index.js';
import { type RejectedRecord, type RunBatch, writeInHalves } from '../../store/index.js';
import { BATCH, countOf, RunQueue } from './run-queue.js';
import type { Spool } from './spool.js';

/** How long a record waits for others to share its batch. */
const LINGER_MS = 100;
const FLUSH_RETRY_MS = 250;
/** A record that is still in memory at the second check goes to disk. So a `kill -9` loses at most twice this. */
const CHECK_MS = 1_000;
/** The longest that a call waits for its run to be stored, once the process has been told to end. */
const ENDING_WAIT_MS = 500;

/** The codes with which a store turns down what it was sent, as opposed to being unreachable. */
const REFUSALS = ['limit_exceeded', 'invalid_input', 'value_refused'];

export interface RecorderOptions {
  store: { write(batch: RunBatch): Promise<{ rejected: RejectedRecord[] }> };
  spool?: Spool;
  describe(run: EndedRun): RunRecord;
  /** No timer may run: records wait until `settle` or `flush`. */
  serverless?: boolean;
  /** Called after each round of writing that stored something. Must not throw. */
  afterWrite(): void;
  onError(error: unknown): void;
}

/** Counts of runs and feedback since the engine opened. */
export interface RecordingCounts {
  queued: number;
  stored: number;
  /** Written to disk before the store had them. They count as stored too, once they arrive. */
  spooled: number;
  lost: number;
}

/** Writes runs and feedback in batches, so that no caller waits for the database, and keeps them while it is unreachable. */
export class Recorder {
  readonly #options: RecorderOptions;
  readonly #queue: RunQueue;
  readonly #counts = { stored: 0, spooled: 0, lost: 0 };
  #unreportedLosses = 0;
  #lastError: unknown;
  readonly #rounds = inRounds(() => this.#writeRound());
  #wakeTimer: NodeJS.Timeout | undefined;
  readonly #checkTimer: NodeJS.Timeout | undefined;
  #arrivedAtLastCheck = 0;
  /** Whether the spool failed since the last check. Trying it costs a batch's JSON, too much for every call. */
  #spoolFailed = false;
  #wakingSoon = false;
  /** Whether each record goes to disk at once. A worker thread can be stopped with no warning, and runs no exit hook. */
  #diskFirst = !isMainThread;
  #callsWait = false;
  #closed = false;

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#queue = new RunQueue(options.describe);
    if (!options.serverless) this.#checkTimer = setInterval(() => this.#check(), CHECK_MS).unref();
    if (this.unsent) this.#wakeSoon();
  }

  get counts(): RecordingCounts {
    return { queued: this.#queue.length, ...this.#counts };
  }

  /** Whether anything waits in memory, or in the spool that all processes on this store share. */
  get unsent(): boolean {
    return this.#queue.length > 0 || Boolean(this.#options.spool?.hasFiles);
  }

  /** Whether records wait because the last write failed. */
  get failing(): boolean {
    return this.#lastError !== undefined && this.unsent;
  }

  /** Gives a promise when the caller must not go on yet: the process is ending, or callers would starve the writer. */
  add(record: EndedRun | FeedbackRecord): Promise<void> | undefined {
    if (!this.#queue.add(record)) {
      // A write that hangs has not failed, so nothing has gone to the spool yet.
      if (!this.#spoolFailed) this.#spill();
      if (!this.#queue.add(record)) this.#lose(1, 'the queue is full');
    }
    if (this.#closed) return void this.park();
    if (this.#diskFirst && !this.#spoolFailed) this.#spill();
    if (this.#callsWait && this.#lastError === undefined) return this.#waitForStore();
    if (this.#queue.batches < 1) this.#wakeLater();
    else this.#wakeSoon();
    // A longer queue would outlive the young generation, and collecting it would cost as much as writing it.
    return this.#queue.length >= BATCH.records || this.#queue.batches > 4 ? nextTurn() : undefined;
  }

  /** Makes one attempt to store everything added so far. Never rejects. */
  async settle(): Promise<void> {
    if (this.unsent) await this.#rounds.next();
  }

  /** Resolves when everything added so far is in the store. Rejects if any is lost, or is still waiting at the deadline. */
  async flush(timeoutMs: number): Promise<void> {
    await this.empty(timeoutMs);
    this.#reportLosses();
  }

  /** Resolves when nothing waits that was added so far, or that another process has spooled. Rejects at the deadline. */
  async empty(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    const left = (): number => Math.max(deadline - performance.now(), 0);
    while (!(await within(left(), this.settle())) || this.failing) {
      if (left() === 0) throw this.#notStored(timeoutMs);
      await sleep(Math.min(FLUSH_RETRY_MS, left()));
    }
  }

  /** Stores what it can in time, and parks the rest. Rejects only if something is lost. */
  async close(timeoutMs: number): Promise<void> {
    try {
      await this.flush(timeoutMs);
    } catch (error) {
      if (!(error instanceof CuecardError) || error.code !== 'flush_timeout') throw error;
      this.#options.onError(error);
    } finally {
      this.#closed = true;
      clearTimeout(this.#wakeTimer);
      clearInterval(this.#checkTimer);
      this.park();
    }
    this.#reportLosses();
  }

  /**
   * For a process that may end at any moment, and its disk with it. From now on each record goes to disk at once, and
   * each call waits until the store has its run.
   */
  expectExit(): void {
    this.#diskFirst = this.#callsWait = true;
    this.#spill();
    void this.settle();
  }

  /** Moves the queue to the spool at once, for a process that cannot wait for the store. */
  park(): void {
    const failure = this.#spill();
    while (this.#queue.length > 0) {
      const batch = this.#queue.peek();
      this.#queue.shift(batch);
      this.#lose(countOf(batch), `they could not be kept on disk: ${messageOf(failure)}`);
    }
  }

  /** A store that was too slow once is not waited for again. */
  async #waitForStore(): Promise<void> {
    if (!(await within(ENDING_WAIT_MS, this.settle()))) this.#callsWait = false;
  }

  /** Tries the store again, and sends what other processes have spooled. */
  #check(): void {
    this.#spoolFailed = false;
    // A store that is locked, silent or just slow has not failed, but what waits for it must not stay in memory alone.
    if (this.#queue.departed < this.#arrivedAtLastCheck) this.#spill();
    this.#arrivedAtLastCheck = this.#queue.arrived;
    void this.settle();
  }

  #wakeLater(): void {
    if (this.#closed || this.#options.serverless || this.#lastError !== undefined) return;
    this.#wakeTimer ??= setTimeout(() => {
      this.#wakeTimer = undefined;
      void this.settle();
    }, LINGER_MS).unref();
  }

  #wakeSoon(): void {
    if (this.#wakingSoon || this.#options.serverless) return;
    this.#wakingSoon = true;
    setImmediate(() => {
      this.#wakingSoon = false;
      // A store that is unreachable is tried at each check. Meanwhile full batches go to disk, and memory stays small.
      if (this.#lastError === undefined) void this.settle();
      else if (!this.#spoolFailed) this.#spill();
    });
  }

  /** Writes what is in the queue now, then what is in the spool. Never rejects. */
  async #writeRound(): Promise<void> {
    const storedBefore = this.#counts.stored;
    try {
      await this.#writeQueue();
      await this.#writeSpool();
      this.#lastError = undefined;
    } catch (error) {
      if (this.#lastError === undefined && !this.#closed) this.#options.onError(error);
      this.#lastError = error;
      this.#spill();
    }
    if (this.#counts.stored > storedBefore && !this.#closed) this.#options.afterWrite();
    if (this.#queue.batches >= 1) this.#wakeSoon();
    else if (this.#queue.length > 0) this.#wakeLater();
  }

  async #writeQueue(): Promise<void> {
    const target = this.#queue.arrived;
    while (this.#queue.departed < target && !this.#closed) {
      const place = this.#queue.departed;
      const batch = this.#queue.peek();
      const rejected = await this.#write(batch);
      // A batch that went to the spool meanwhile is counted when it is sent from there.
      if (this.#queue.departed === place) {
        this.#queue.shift(batch);
        this.#count(batch, rejected);
      }
      // SQLite answers without a turn of the event loop, and callers must not wait behind a long queue.
      if (this.#queue.departed < target) await nextTurn();
    }
  }

  async #writeSpool(): Promise<void> {
    const { spool } = this.#options;
    if (!spool || this.#closed || !(spool.stale || spool.hasFiles)) return;
    await spool.identify();
    for (const { files, damaged, ...batch } of spool.batches()) {
      this.#count(batch, await this.#write(batch));
      for (const file of damaged) this.#lose(1, `the spooled file ${file} is damaged`);
      spool.remove(files);
      await nextTurn();
    }
  }

  /** Sent again whole, a refused batch would hold up everything behind it. */
  #write(batch: RunBatch): Promise<RejectedRecord[]> {
    const { store } = this.#options;
    return writeInHalves(
      batch,
      (part) => store.write(part),
      ({ code }) => REFUSALS.includes(code),
    );
  }

  #count(batch: RunBatch, rejected: readonly RejectedRecord[]): void {
    this.#counts.stored += countOf(batch) - rejected.length;
    for (const { id, reason } of rejected) this.#lose(1, `the store refused ${id}: ${reason}`);
  }

  /** Moves as much of the queue to the spool as it takes. Gives the reason if that is not all. */
  #spill(): unknown {
    const { spool } = this.#options;
    if (!spool) return 'this engine has no spool';
    try {
      while (this.#queue.length > 0) {
        const batch = this.#queue.peek();
        spool.keep(batch);
        this.#queue.shift(batch);
        this.#counts.spooled += countOf(batch);
      }
    } catch (error) {
      this.#spoolFailed = true;
      return error;
    }
    return undefined;
  }

  #lose(count: number, why: string): void {
    this.#counts.lost += count;
    this.#unreportedLosses += count;
    this.#options.onError(new StoreError(`Records of runs were lost, because ${why}.`, { code: 'runs_lost' }));
  }

  #reportLosses(): void {
    const count = this.#unreportedLosses;
    this.#unreportedLosses = 0;
    if (count > 0) throw new StoreError(`${count} records of runs or feedback were lost.`, { code: 'runs_lost' });
  }

  #notStored(timeoutMs: number): StoreError {
    const cause = this.#lastError;
    const where = this.#options.spool ? `in memory or in ${this.#options.spool.directory}` : 'in memory';
    return new StoreError(
      `Some runs were not stored within ${timeoutMs} ms${cause === undefined ? '' : ` (${messageOf(cause)})`}. They wait ${where}, and are sent when the store answers.`,
      { code: 'flush_timeout', retryable: true, cause },
    );
  }
}
