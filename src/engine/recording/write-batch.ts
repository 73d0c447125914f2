import { CuecardError } from '../../core/index.js';
import { halves, type Rejection, type RunBatch } from '../../store/index.js';
import { countOf } from './run-queue.js';

/** The codes with which a store turns down what it was sent, as opposed to being away. */
const REFUSALS = ['limit_exceeded', 'invalid_input', 'value_refused'];

export interface RunWriter {
  write(batch: RunBatch): Promise<{ rejected: Rejection[] }>;
}

/** What became of a batch: how many records were stored, and why each of the others was not. */
export interface Written {
  stored: number;
  refusals: string[];
}

/** Writes all that the store will take. Throws only if the store itself is in trouble. */
export async function writeBatch(store: RunWriter, batch: RunBatch): Promise<Written> {
  try {
    const { rejected } = await store.write(batch);
    const refusals = rejected.map(({ id, reason }) => `the store refused ${id}: ${reason}`);
    return { stored: countOf(batch) - rejected.length, refusals };
  } catch (error) {
    if (!(error instanceof CuecardError) || !REFUSALS.includes(error.code)) throw error;
    // Sent again as it is, it would hold up everything behind it. Halving it finds the records that are to blame.
    if (countOf(batch) <= 1) return { stored: 0, refusals: [error.message] };
    const [head, tail] = halves(batch);
    const [first, second] = [await writeBatch(store, head), await writeBatch(store, tail)];
    return { stored: first.stored + second.stored, refusals: [...first.refusals, ...second.refusals] };
  }
}
