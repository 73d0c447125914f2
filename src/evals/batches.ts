const MOST_ITEMS = 1000;
/** In characters of JSON, so that a batch fits in one request to a server. */
const MOST_TEXT = 1_000_000;

/** Splits a list into batches that any store takes. */
export function* batches<T>(items: readonly T[]): Generator<T[]> {
  let batch: T[] = [];
  let size = 0;
  for (const item of items) {
    const length = JSON.stringify(item).length;
    if (batch.length === MOST_ITEMS || (batch.length > 0 && size + length > MOST_TEXT)) {
      yield batch;
      [batch, size] = [[], 0];
    }
    batch.push(item);
    size += length;
  }
  if (batch.length > 0) yield batch;
}
