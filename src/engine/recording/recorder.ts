import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';
import type { EndedRun, FeedbackRecord, RunRecord } from '../../agent/index.js';
import { inRounds, within } from '../../async/index.js';
import { type CuecardError, messageOf, StoreError } from '../../core/index.js';
import { type RejectedRecord, type RunBatch, writeInHalves } from '../../store/index.js';
import { BATCH, type Batch, countOf, enqueue, recordsIn } from './run-queue.js';
import type { Spool } from './spool.js';

/** How long a record waits for others to share its batch. */
const LINGER_MS = 100;
const FLUSH_RETRY_MS = 250;
/** Each check moves to disk what has waited longer than this. So a `kill -9` loses at most twice this. */
const CHECK_MS = 1_000;
/** The longest that a call waits for its run to be stored, once the process has been told to end. */
const ENDING_WAIT_MS = 500;

/** Whether a store turned down what it was sent, as opposed to being unreachable. */
const isRefusal = ({ code }: CuecardError): boolean =>
  ['limit_exceeded', 'invalid_input', 'value_refused'].includes(code);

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

/**
 * Where a record is when its call returns: in `memory`, as a rule; on `disk`, if the thread can stop with no warning;
 * or in the `store`, if the disk may be about to go too. Once `closed`, it is on disk or counted as lost.
 */
type Mode = 'memory' | 'disk' | 'store' | 'closed';

/** Writes runs and feedback in batches, so that no caller waits for the database, and spools what it cannot write. */
export class Recorder {
  readonly #options: RecorderOptions;
  /** Oldest first. A batch stays here while it is written, so that an exit can still save it. */
  readonly #queue: Batch[] = [];
  readonly #rounds = inRounds(() => this.#writeRound());
  readonly #counts = { stored: 0, spooled: 0, lost: 0 };
  #unreportedLosses = 0;
  #mode: Mode = isMainThread ? 'memory' : 'disk';
  /** While one is set, adding a record does not try that way again, since an attempt costs too much for every call. */
  #storeError: unknown;
  #spoolError: unknown;
  #lingerTimer: NodeJS.Timeout | undefined;
  readonly #checkTimer: NodeJS.Timeout | undefined;

  constructor(options: RecorderOptions) {
    this.#options = options;
    if (!options.serverless) this.#checkTimer = setInterval(() => this.#check(), CHECK_MS).unref();
  }

  get counts(): RecordingCounts {
    return { queued: recordsIn(this.#queue), ...this.#counts };
  }

  /** Whether anything waits in memory, or in the spool that all processes on this store share. */
  get unsent(): boolean {
    return this.#queue.length > 0 || Boolean(this.#options.spool?.hasFiles);
  }

  /** Whether records wait because the last write failed. */
  get failing(): boolean {
    return this.#storeError !== undefined && this.unsent;
  }

  /** Gives a promise when the caller must not go on yet: the process is ending, or callers would starve the writer. */
  add(record: EndedRun | FeedbackRecord): Promise<void> | undefined {
    if (!enqueue(this.#queue, record)) {
      this.#spill();
      if (!enqueue(this.#queue, record)) this.#lose(1, 'the queue is full');
    }
    if (this.#mode === 'closed') return void this.park();
    if (this.#mode !== 'memory') this.#spill();
    if (this.#mode === 'store' && this.#storeError === undefined) return this.#waitForStore();
    if (!this.#options.serverless) this.#schedule();
    // A longer queue would outlive the young generation, and collecting it would cost as much as writing it.
    return recordsIn(this.#queue) >= BATCH.records || this.#queue.length > 4 ? nextTurn() : undefined;
  }

  /** Makes one attempt to store everything added so far. Never rejects. */
  async settle(): Promise<void> {
    if (this.unsent) await this.#rounds.next();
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

  /** Like `empty`, but also rejects if any record was lost since the last flush. */
  async flush(timeoutMs: number): Promise<void> {
    await this.empty(timeoutMs);
    this.#reportLosses();
  }

  /** Stores what it can in time, and parks the rest. Rejects only if something is lost. */
  async close(timeoutMs: number): Promise<void> {
    await this.empty(timeoutMs).catch(this.#options.onError);
    this.#mode = 'closed';
    clearInterval(this.#checkTimer);
    this.park();
    this.#reportLosses();
  }

  /** For a process that may end at any moment, and its disk with it. Resolves like `settle`. */
  expectExit(): Promise<void> {
    if (this.#mode !== 'closed') this.#mode = 'store';
    this.#spill();
    return this.settle();
  }

  /** Empties the queue at once, for a process that cannot wait for the store. What the spool does not take is lost. */
  park(): void {
    this.#spoolError = undefined;
    this.#spill();
    const count = recordsIn(this.#queue.splice(0));
    const why = this.#spoolError ?? 'this engine has no spool';
    if (count > 0) this.#lose(count, `they could not be kept on disk: ${messageOf(why)}`);
  }

  /** A store that was too slow once is not waited for again. */
  async #waitForStore(): Promise<void> {
    const inTime = await within(ENDING_WAIT_MS, this.settle());
    if (!inTime && this.#mode === 'store') this.#mode = 'disk';
  }

  /** A full batch leaves memory at the next turn, and any other lingers. */
  #schedule(): void {
    if (this.#queue.at(-1)?.full) setImmediate(() => (this.#storeError === undefined ? this.settle() : this.#spill()));
    this.#lingerTimer ??= setTimeout(() => {
      this.#lingerTimer = undefined;
      if (this.#storeError === undefined) void this.settle();
    }, LINGER_MS).unref();
  }

  /** Tries again what has failed, and sends what other processes have spooled. */
  #check(): void {
    this.#spoolError = undefined;
    // A store that is locked, silent or just slow has not failed, but what waits for it must not stay in memory alone.
    if (this.#queue.some(({ openedAt }) => performance.now() - openedAt > CHECK_MS)) this.#spill();
    void this.settle();
  }

  /** Writes what is in the queue now, then what is in the spool. Never rejects. */
  async #writeRound(): Promise<void> {
    const { spool, describe, afterWrite, onError } = this.#options;
    const storedBefore = this.#counts.stored;
    try {
      for (let left = this.#queue.length; left > 0 && this.#queue[0]; left--) {
        const batch = this.#queue[0];
        const rejected = await this.#write(batch.seal(describe));
        // A batch that went to the spool meanwhile is counted when it is sent from there.
        if (this.#queue[0] !== batch) continue;
        this.#queue.shift();
        this.#count(batch.length, rejected);
        // SQLite answers without a turn of the event loop, and callers must not wait behind a long queue.
        if (left > 1) await nextTurn();
      }
      if (this.#mode === 'closed') return;
      await spool?.send(async (batch, damaged) => {
        this.#count(countOf(batch), await this.#write(batch));
        for (const file of damaged) this.#lose(1, `the spooled file ${file} is damaged`);
      });
      this.#storeError = undefined;
    } catch (error) {
      if (this.#storeError === undefined && this.#mode !== 'closed') onError(error);
      this.#storeError = error;
      this.#spill();
    }
    if (this.#counts.stored > storedBefore) afterWrite();
  }

  /** Sent again whole, a refused batch would hold up everything behind it. */
  #write(batch: RunBatch): Promise<RejectedRecord[]> {
    return writeInHalves(batch, (part) => this.#options.store.write(part), isRefusal);
  }

  /** Moves as much of the queue to the spool as it takes. */
  #spill(): void {
    const { spool, describe } = this.#options;
    if (!spool || this.#spoolError !== undefined) return;
    try {
      for (const batch of [...this.#queue]) {
        spool.keep(batch.seal(describe));
        this.#queue.shift();
        this.#counts.spooled += batch.length;
      }
    } catch (error) {
      this.#spoolError = error;
    }
  }

  #count(sent: number, rejected: readonly RejectedRecord[]): void {
    this.#counts.stored += sent - rejected.length;
    for (const { id, reason } of rejected) this.#lose(1, `the store refused ${id}: ${reason}`);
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
    const cause = this.#storeError;
    const where = this.#options.spool ? `in memory or in ${this.#options.spool.directory}` : 'in memory';
    return new StoreError(
      `Some runs were not stored within ${timeoutMs} ms${cause === undefined ? '' : ` (${messageOf(cause)})`}. They wait ${where}, and are sent when the store answers.`,
      { code: 'flush_timeout', retryable: true, cause },
    );
  }
}
