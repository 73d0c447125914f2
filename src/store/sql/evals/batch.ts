import { InputError, LimitError } from '../../../core/index.js';

const MAX_BATCH = 1000;

export function checkBatch<T>(items: readonly T[], what: string): readonly T[] {
  if (!Array.isArray(items)) throw new InputError(`${what} must be a list.`);
  if (items.length > MAX_BATCH) throw new LimitError(`${what} may hold ${MAX_BATCH} items at most.`);
  return items;
}
