import { type Cuecard, type CuecardOptions, openCuecard } from '../../src/index.js';
import { closing } from './closing.js';

/** An engine that is closed when the test ends. By default its store is in memory. */
export function openForTest(url = ':memory:', options: CuecardOptions = {}): Promise<Cuecard> {
  return closing(openCuecard(url, options));
}

/** The error that a promise rejects with. */
// biome-ignore lint/suspicious/noExplicitAny: tests read whichever fields the error has.
export function failureOf(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}
