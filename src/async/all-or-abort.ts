/** Works on every item at once. Each gets a signal that fires when `signal` does, or when another item fails. */
export async function allOrAbort<Item, Result>(
  items: readonly Item[],
  signal: AbortSignal | undefined,
  work: (item: Item, signal: AbortSignal) => Promise<Result>,
): Promise<Result[]> {
  const failure = new AbortController();
  const causes = signal ? [signal, failure.signal] : [failure.signal];
  try {
    // A signal for each item: Node warns when more than ten calls listen to one.
    return await Promise.all(items.map((item) => work(item, AbortSignal.any(causes))));
  } catch (error) {
    failure.abort(error);
    throw error;
  }
}
