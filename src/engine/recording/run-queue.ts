import type { EndedRun, FeedbackRecord, RunRecord } from '../../agent/index.js';
import type { RunBatch } from '../../store/index.js';

/** A batch blocks the thread while SQLite writes it, and is one request to a remote store. Both want it small. */
export const BATCH = { records: 250, characters: 2_000_000 } as const;
/** What may wait in memory when neither the store nor the spool takes it. */
export const QUEUE = { records: 50_000, characters: 64_000_000 } as const;

/** Runs and feedback that leave memory together. */
export class Batch {
  readonly openedAt = performance.now();
  length = 0;
  characters = 0;
  #runs: EndedRun[] = [];
  readonly #feedback: FeedbackRecord[] = [];
  #sealed: RunBatch | undefined;

  get full(): boolean {
    return this.length >= BATCH.records || this.characters >= BATCH.characters;
  }

  /** False if the batch is full or sealed. */
  add(record: EndedRun | FeedbackRecord): boolean {
    if (this.full || this.#sealed) return false;
    if ('toRecord' in record) this.#runs.push(record);
    else this.#feedback.push(record);
    this.length += 1;
    this.characters += sizeOf(record);
    return true;
  }

  /** The records as they are stored. They are made here, and once, so that no call pays for its own. */
  seal(describe: (run: EndedRun) => RunRecord): RunBatch {
    this.#sealed ??= { runs: this.#runs.map(describe), feedback: this.#feedback };
    this.#runs = [];
    return this.#sealed;
  }
}

/** Adds a record to a queue's last batch, or to a new one. False if there is no room. An empty queue takes any size. */
export function enqueue(queue: Batch[], record: EndedRun | FeedbackRecord): boolean {
  const characters = queue.reduce((sum, batch) => sum + batch.characters, sizeOf(record));
  if (queue.length > 0 && (recordsIn(queue) >= QUEUE.records || characters > QUEUE.characters)) return false;
  if (queue.at(-1)?.add(record)) return true;
  const batch = new Batch();
  queue.push(batch);
  return batch.add(record);
}

export function recordsIn(queue: readonly Batch[]): number {
  return queue.reduce((sum, batch) => sum + batch.length, 0);
}

function sizeOf(record: EndedRun | FeedbackRecord): number {
  return 'toRecord' in record ? record.size : 0;
}

export function countOf({ runs, feedback }: RunBatch): number {
  return runs.length + feedback.length;
}
