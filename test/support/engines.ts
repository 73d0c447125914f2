import { onTestFinished } from 'vitest';
import { type Cuecard, type CuecardOptions, openCuecard } from '../../src/index.js';
import { closing } from './closing.js';
import { removeFile, storeFile } from './sqlite.js';

/** An engine that is closed when the test ends. By default it has a new store. */
export async function openForTest(url?: string, options: CuecardOptions = {}): Promise<Cuecard> {
  if (url !== undefined) return closing(openCuecard(url, options));
  const path = await storeFile();
  onTestFinished(() => removeFile(path));
  return closing(openCuecard(path, options));
}

/** The error that a promise rejects with. */
// biome-ignore lint/suspicious/noExplicitAny: tests read whichever fields the error has.
export function failureOf(promise: Promise<unknown>): Promise<any> {
  return promise.then(
    (value) => Promise.reject(new Error(`Expected a failure, but got ${JSON.stringify(value)}`)),
    (error) => error,
  );
}
