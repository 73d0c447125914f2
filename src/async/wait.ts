import { AbortedError } from '../core/index.js';

/** Waits for `work`, but no longer than `ms`. The work itself goes on. True if it ended in time. */
export async function within(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<boolean>((resolve) => {
    timer = setTimeout(resolve, Math.min(Math.max(ms, 0), 2 ** 31 - 1), false);
  });
  return Promise.race([work.then(() => true), deadline]).finally(() => clearTimeout(timer));
}

/** Rejects as soon as the signal fires, even if the work ignores it. */
export function unlessAborted<Result>(signal: AbortSignal | undefined, work: () => Promise<Result>): Promise<Result> {
  if (!signal) return work();
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new AbortedError(signal.reason));
    if (signal.aborted) return abort();
    signal.addEventListener('abort', abort, { once: true });
    work()
      .finally(() => signal.removeEventListener('abort', abort))
      .then(resolve, reject);
  });
}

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
