import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { EndedRun, FeedbackRecord, RunRecord } from '../../agent/index.js';
import { within } from '../../async/index.js';
import { CuecardError, messageOf, StoreError } from '../../core/index.js';
import type { RunBatch } from '../../store/index.js';
import { BATCH, countOf, RunQueue } from './run-queue.js';
import type { Spool } from './spool.js';
import { type RunWriter, type Written, writeBatch } from './write-batch.js';

/** How long a record waits for others to share its batch. */
const LINGER_MS = 100;
const RETRY_MS = 1_000;
/** A record that is still in memory at the second look goes to disk. So a `kill -9` loses at most twice this. */
const LOOK_MS = 1_000;

export interface RecorderOptions {
  store: RunWriter;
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
  /** Written to disk while the store was away. They count as stored too, once they arrive. */
  spooled: number;
  lost: number;
}

/** Writes runs and feedback in batches, so that no caller waits for the database, and keeps them while it is away. */
export class Recorder {
  readonly #options: RecorderOptions;
  readonly #queue: RunQueue;
  readonly #counts = { stored: 0, spooled: 0, lost: 0 };
  #unreportedLosses = 0;
  #spoolHasWork: boolean;
  #trouble: unknown;
  #writing: Promise<void> | undefined;
  #wakeTimer: NodeJS.Timeout | undefined;
  #lookTimer: NodeJS.Timeout | undefined;
  /** Whether the spool failed since the last look. Trying it costs a batch's JSON, too much for every call. */
  #spoolFailed = false;
  #wakingSoon = false;
  #closed = false;

  constructor(options: RecorderOptions) {
    this.#options = options;
    this.#queue = new RunQueue(options.describe);
    this.#spoolHasWork = Boolean(options.spool?.waiting().length);
    if (this.#spoolHasWork) this.#wakeIn(0);
  }

  get counts(): RecordingCounts {
    return { queued: this.#queue.length, ...this.#counts };
  }

  /** Whether anything waits in memory. */
  get pending(): boolean {
    return this.#queue.length > 0;
  }

  /** Whether anything waits in memory or in the spool. */
  get unsent(): boolean {
    return this.pending || this.#spoolHasWork;
  }

  /** Why the last write failed. Undefined while the store is well. */
  get trouble(): unknown {
    return this.#trouble;
  }

  /** Whether records wait in memory because the last write failed. */
  get failing(): boolean {
    return this.pending && this.#trouble !== undefined;
  }

  /** Gives a promise for one turn of the event loop when callers are so quick that they would starve the writer. */
  add(record: EndedRun | FeedbackRecord): Promise<void> | undefined {
    if (!this.#queue.add(record)) {
      // A write that hangs has not failed, so nothing has gone to the spool yet.
      if (!this.#spoolFailed) this.#spill();
      if (!this.#queue.add(record)) this.#lose(1, 'the queue is full');
    }
    this.#lookLater();
    if (this.#closed) this.park();
    else if (this.#queue.batches < 1) this.#wakeIn(LINGER_MS);
    else this.#wakeSoon();
    // A longer queue would outlive the young generation, and collecting it would cost as much as writing it.
    return this.#queue.length >= BATCH.records || this.#queue.batches > 4 ? nextTurn() : undefined;
  }

  /** Makes one attempt to store everything added so far. Never rejects. */
  async settle(): Promise<void> {
    const target = this.#queue.arrived;
    await this.#writing;
    if (this.#queue.departed < target || this.#spoolHasWork) await this.#drain();
  }

  /** Resolves when everything added so far is in the store. Rejects if any is lost, or is still waiting at the deadline. */
  async flush(timeoutMs: number): Promise<void> {
    await this.empty(timeoutMs);
    this.#reportLosses();
  }

  /** Resolves when nothing waits that was added so far, or that another process has spooled. Rejects at the deadline. */
  async empty(timeoutMs: number): Promise<void> {
    this.#spoolHasWork ||= Boolean(this.#options.spool?.waiting().length);
    const target = this.#queue.arrived;
    const deadline = Date.now() + timeoutMs;
    const waiting = (): boolean => this.#queue.departed < target || this.#spoolHasWork;
    while (waiting()) {
      await within(deadline - Date.now(), this.#drain());
      if (!waiting()) break;
      if (Date.now() >= deadline) throw this.#notStored(timeoutMs);
      if (this.#trouble !== undefined) await sleep(Math.min(RETRY_MS / 4, Math.max(deadline - Date.now(), 0)));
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
      clearTimeout(this.#lookTimer);
      this.park();
    }
    this.#reportLosses();
  }

  /** Moves to the spool what it takes, and keeps the rest queued, for a process that may be about to end. */
  shelter(): void {
    this.#spill();
    this.#wakeIn(0);
  }

  /** Moves the queue to the spool at once, for a process that cannot wait for the store. */
  park(): void {
    const failure = this.#spill();
    while (this.pending) {
      const batch = this.#queue.peek();
      this.#queue.shift(batch);
      this.#lose(countOf(batch), `they could not be kept on disk: ${messageOf(failure)}`);
    }
  }

  #wakeIn(delayMs: number): void {
    if (this.#closed || this.#options.serverless) return;
    this.#wakeTimer ??= setTimeout(() => {
      this.#wakeTimer = undefined;
      void this.#drain();
    }, delayMs).unref();
  }

  /** A store that is locked, silent or just slow has not failed, but what waits for it must not stay in memory alone. */
  #lookLater(): void {
    if (this.#lookTimer || this.#closed || this.#options.serverless) return;
    const target = this.#queue.arrived;
    this.#lookTimer = setTimeout(() => {
      this.#lookTimer = undefined;
      this.#spoolFailed = false;
      if (this.#queue.departed < target) this.#spill();
      if (this.pending) this.#lookLater();
    }, LOOK_MS).unref();
  }

  #wakeSoon(): void {
    if (this.#wakingSoon || this.#options.serverless) return;
    this.#wakingSoon = true;
    setImmediate(() => {
      this.#wakingSoon = false;
      // A store that is away is tried by the timer. Meanwhile full batches go to disk, and memory stays small.
      if (this.#trouble === undefined) void this.#drain();
      else if (!this.#writing && !this.#spoolFailed) this.#spill();
    });
  }

  /** One round: what is in the queue now, then what is in the spool. Never rejects. */
  #drain(): Promise<void> {
    this.#writing ??= this.#writeRound().finally(() => {
      this.#writing = undefined;
      if (this.#trouble !== undefined) this.#wakeIn(RETRY_MS);
      else if (this.#queue.batches >= 1) this.#wakeSoon();
      else if (this.pending || this.#spoolHasWork) this.#wakeIn(LINGER_MS);
    });
    return this.#writing;
  }

  async #writeRound(): Promise<void> {
    const storedBefore = this.#counts.stored;
    const target = this.#queue.arrived;
    try {
      while (this.#queue.departed < target && !this.#closed) {
        const place = this.#queue.departed;
        const batch = this.#queue.peek();
        const written = await writeBatch(this.#options.store, batch);
        // A batch that went to the spool meanwhile is counted when it is sent from there.
        if (this.#queue.departed === place) {
          this.#queue.shift(batch);
          this.#count(written);
        }
        // SQLite answers without a turn of the event loop, and callers must not wait behind a long queue.
        if (this.#queue.departed < target) await nextTurn();
      }
      if (this.#spoolHasWork) await this.#replay();
      this.#trouble = undefined;
    } catch (error) {
      if (this.#trouble === undefined && !this.#closed) this.#options.onError(error);
      this.#trouble = error;
      this.#spill();
    }
    if (this.#counts.stored > storedBefore && !this.#closed) this.#options.afterWrite();
  }

  #count({ stored, refusals }: Written): void {
    this.#counts.stored += stored;
    for (const why of refusals) this.#lose(1, why);
  }

  async #replay(): Promise<void> {
    const { spool } = this.#options;
    for (const name of spool?.waiting() ?? []) {
      let batch: RunBatch | undefined;
      try {
        batch = spool?.read(name);
      } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        this.#lose(1, `the spooled file ${name} is damaged`);
      }
      if (batch) this.#count(await writeBatch(this.#options.store, batch));
      spool?.remove(name);
      await nextTurn();
    }
    // More may have been spooled meanwhile.
    this.#spoolHasWork = Boolean(spool?.waiting().length);
  }

  /** Moves as much of the queue to the spool as it takes. Gives the reason if that is not all. */
  #spill(): unknown {
    const { spool } = this.#options;
    if (!spool) return 'this engine has no spool';
    try {
      while (this.pending) {
        const batch = this.#queue.peek();
        spool.keep(batch);
        this.#queue.shift(batch);
        this.#counts.spooled += countOf(batch);
        this.#spoolHasWork = true;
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
    const cause = this.#trouble;
    const where = this.#options.spool ? `in memory or in ${this.#options.spool.directory}` : 'in memory';
    return new StoreError(
      `Some runs were not stored within ${timeoutMs} ms${cause === undefined ? '' : ` (${messageOf(cause)})`}. They wait ${where}, and are sent when the store answers.`,
      { code: 'flush_timeout', retryable: true, cause },
    );
  }
}
