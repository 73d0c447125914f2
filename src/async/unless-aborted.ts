import { AbortedError } from '../core/index.js';

/** Rejects as soon as the signal fires, whether or not the work heeds it. */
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
