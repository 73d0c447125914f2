import type { EndedRun, FeedbackRecord, RunRecord } from '../../agent/index.js';
import type { RunBatch } from '../../store/index.js';

/** A batch blocks the thread while SQLite writes it, and is one request to a remote store. Both want it small. */
export const BATCH = { records: 250, characters: 2_000_000 } as const;
/** What may wait in memory when neither the store nor the spool takes it. */
export const QUEUE = { records: 50_000, characters: 64_000_000 } as const;

type Item = { size: number } & ({ ended: EndedRun } | { run: RunRecord } | { feedback: FeedbackRecord });

/** Runs and feedback that wait for the store, in order, within a bound. */
export class RunQueue {
  #items: Item[] = [];
  #characters = 0;
  /** How many records have ever left the queue. */
  departed = 0;
  readonly #describe: (run: EndedRun) => RunRecord;

  constructor(describe: (run: EndedRun) => RunRecord) {
    this.#describe = describe;
  }

  get length(): number {
    return this.#items.length;
  }

  /** How many records have ever entered the queue. All so far have left once `departed` reaches this. */
  get arrived(): number {
    return this.departed + this.length;
  }

  get batches(): number {
    return Math.max(this.#items.length / BATCH.records, this.#characters / BATCH.characters);
  }

  /** False if there is no room. An empty queue takes a record of any size. */
  add(record: EndedRun | FeedbackRecord): boolean {
    const item = 'toRecord' in record ? { size: record.size, ended: record } : { size: 0, feedback: record };
    const full = this.length >= QUEUE.records || this.#characters + item.size > QUEUE.characters;
    if (full && this.length > 0) return false;
    this.#items.push(item);
    this.#characters += item.size;
    return true;
  }

  /** The oldest records, as one batch. They stay in the queue until `shift`, so that an exit can still save them. */
  peek(): RunBatch {
    const runs: RunRecord[] = [];
    const feedback: FeedbackRecord[] = [];
    let characters = 0;
    for (let index = 0; index < BATCH.records; index++) {
      let item = this.#items[index];
      if (!item || (index > 0 && characters + item.size > BATCH.characters)) break;
      characters += item.size;
      if ('ended' in item) {
        item = { size: item.size, run: this.#describe(item.ended) };
        this.#items[index] = item;
      }
      if ('run' in item) runs.push(item.run);
      else feedback.push(item.feedback);
    }
    return { runs, feedback };
  }

  shift(batch: RunBatch): void {
    const gone = this.#items.splice(0, countOf(batch));
    this.departed += gone.length;
    for (const { size } of gone) this.#characters -= size;
  }
}

export function countOf({ runs, feedback }: RunBatch): number {
  return runs.length + feedback.length;
}
