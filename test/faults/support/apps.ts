import { expect, onTestFinished } from 'vitest';
import { openCuecard } from '../../../src/index.js';
import { folderWith } from '../../support/folder-with.js';
import { type Program, startProgram } from './program.js';
import { EVENTUALLY } from './size.js';

export const KEY = 'the-admin-key-of-the-fault-tests';

/** A process that has the store open. */
export async function startApp(url: string, { heapMb, cacheDir, ...options } = {}): Promise<Program> {
  const app = startProgram('app', { heapMb, cacheDir });
  await app.ask('open', url, { key: KEY, model: 'simulated', ...options });
  return app;
}

/** A process that also serves it. */
export async function startReplica(store: string, { port = 0, limits, ...options } = {}) {
  const app = await startApp(store, options);
  const url: string = await app.ask('serve', { port, limits, adminKey: KEY });

  const headers = { authorization: `Bearer ${KEY}` };

  /** A body that is not an object is sent as it is. */
  function post(path: string, body: object | string, init?: RequestInit): Promise<Response> {
    const sent = body.constructor === Object ? JSON.stringify(body) : body;
    return fetch(url + path, { method: 'POST', headers, body: sent, duplex: 'half', ...init });
  }

  async function api(path: string, body: object | string) {
    const response = await post(path, body);
    return { status: response.status, body: response.status === 204 ? undefined : await response.json() };
  }
  return { ...app, url, headers, post, api };
}

/** The test's own view of a store. */
export async function inspect(url: string, options = {}) {
  const cuecard = await openCuecard(url, { key: KEY, cacheDir: folderWith({}), onError: () => {}, ...options });
  onTestFinished(() => cuecard.close());
  return cuecard;
}

/** The ids of a prompt's stored runs, once its statistics are seen to count each of them once. */
export async function storedRuns(cuecard, prompt: string): Promise<string[]> {
  const ids = [];
  let cursor: string | undefined;
  do {
    const page = await cuecard.runs.list({ prompt, content: false, limit: 1000, cursor });
    ids.push(...page.items.map(({ id }) => id));
    cursor = page.next;
  } while (cursor);
  const { versions } = await cuecard.runs.stats(prompt);
  expect(versions.reduce((sum, { runs }) => sum + runs, 0)).toBe(ids.length);
  return ids.sort();
}

/** Waits until each app's traffic has had this many more answers. */
export async function moreCalls(apps: Program[], count: number): Promise<void> {
  const targets = apps.map(({ notes }) => notes.length + count);
  await expect.poll(() => apps.every(({ notes }, at) => notes.length >= targets[at]), EVENTUALLY).toBe(true);
}
