import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it, onTestFinished } from 'vitest';
import { z } from 'zod';
import { closing } from '../../../test/support/closing.js';
import { eventually } from '../../../test/support/eventually.js';
import { folderWith } from '../../../test/support/folder-with.js';
import { runRecord } from '../../../test/support/runs.js';
import { startTestServer } from '../../../test/support/server.js';
import { AccessError, ConflictError, NotFoundError, openCuecard } from '../../index.js';
import { startServer } from '../../server/index.js';

const KEY = 'the-admin-key-of-this-test-server';
const hello = { name: 'hello', template: 'One', model: 'simulated' };
const target = { prompt: { id: 'hello' } };

/** With `formerly`, it takes that closed server's address. */
const serve = (url, formerly?, options = {}) =>
  closing(
    startServer({
      url,
      port: Number(formerly ? new URL(formerly.url).port : 0),
      adminKey: KEY,
      logLevel: 'silent',
      ...options,
    }),
  );
const connect = ({ url }, options = {}) =>
  closing(openCuecard(url, { key: KEY, cacheDir: folderWith(), onError() {}, ...options }));
const textOf = async (client) => (await client.render(target)).messages[0].content;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
const catalogsIn = (folder) => filesIn(folder).filter((path) => path.endsWith('catalog.json'));

it('round-trips names that a URL would mangle, and schemas that JSON would', async () => {
  const client = await connect(await serve(':memory:'));
  for (const name of ['..', '.', 'a/../b', '/a//b/', '%2e%2e', 'a+b &c=d#e', '%', 'a\\b']) {
    await client.prompts.save({ name, template: 'Hi', output: z.object({ ok: z.boolean() }) });
    expect(await client.prompts.get(name)).toMatchObject({ name, versions: [{ output: { required: ['ok'] } }] });
    await client.agents.save({ name });
    expect((await client.agents.get(name)).id).toBe(name);
  }
});

it("throws the server's errors as their own classes, with their fields", async () => {
  const server = await closing(startTestServer({ adminKey: KEY }));
  const client = await connect(server);
  await client.prompts.save(hello);
  const local = await server.cuecard.prompts.promote('hello', 1, { label: 'v2' }).catch((error) => error);
  const remote = await client.prompts.promote('hello', 1, { label: 'v2' }).catch((error) => error);
  expect(remote).toBeInstanceOf(local.constructor);
  expect({ ...remote, message: remote.message }).toEqual({ ...local, message: local.message, path: ['label'] });
  await expect(client.prompts.get('nothing')).rejects.toBeInstanceOf(NotFoundError);
  await expect(client.prompts.save(hello, { expectedVersion: 0 })).rejects.toBeInstanceOf(ConflictError);
  await expect(client.prompts.save(hello, { expectedVersion: Number.NaN })).rejects.toThrow('whole number');
  await expect((await connect(server, { key: server.keys.app })).runs.list()).rejects.toBeInstanceOf(AccessError);
  await expect(connect(server, { key: '' })).rejects.toThrow('CUECARD_KEY');
});

it('starts and runs while the server is down, then catches up and delivers each run once', async () => {
  const [file, cacheDir] = [join(folderWith(), 'cuecard.db'), folderWith()];
  const first = await serve(file);
  await first.cuecard.prompts.save(hello);
  const { secret: key } = await first.cuecard.keys.create({ name: 'app', role: 'app' });
  await (await connect(first, { key, cacheDir })).close();
  expect(catalogsIn(cacheDir).map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
  await first.close();

  await expect(connect(first)).rejects.toMatchObject({ code: 'store_unreachable', retryable: true });
  const ended = await connect(first, { key, cacheDir });
  const ids = [(await ended.run(target, 'x')).id];
  await ended.close({ timeoutMs: 50 });
  const client = await connect(first, { key, cacheDir });
  ids.push((await client.run(target, 'y')).id);

  const local = await closing(openCuecard(file));
  await local.prompts.push({ prompts: [{ ...hello, template: 'Two' }] }, { label: 'production' });
  await serve(file, first);
  await expect.poll(() => textOf(client)).toBe('Two');
  await client.flush();
  expect((await local.runs.list()).items.map(({ id }) => id).sort()).toEqual(ids);
});

it('never turns to the catalog on disk for a key that the server has refused', async () => {
  const cacheDir = folderWith();
  const server = await serve(':memory:');
  await (await connect(server, { cacheDir })).close();
  await server.cuecard.keys.revoke('admin', { force: true });
  await expect(connect(server, { cacheDir })).rejects.toMatchObject({ code: 'unauthorized' });
  await server.close();
  await expect(connect(server, { cacheDir })).rejects.toMatchObject({ code: 'store_unreachable' });
});

it('passes over a damaged catalog on disk, and keeps none when serverless', async () => {
  const [cacheDir, unused] = [folderWith(), folderWith()];
  const server = await serve(':memory:');
  await server.cuecard.prompts.save(hello);
  await (await connect(server, { cacheDir })).close();
  writeFileSync(catalogsIn(cacheDir)[0], '{"revision":');
  expect(await textOf(await connect(server, { cacheDir }))).toBe('One');
  await (await connect(server, { cacheDir: unused, serverless: true })).close();
  expect(filesIn(unused)).toEqual([]);
});

it.each([
  ['fewer', ['hello']],
  ['as many', ['hello', 'new']],
  ['more', ['hello', 'new', 'newer']],
])('follows a store that was replaced by one with %s changes', async (_, names) => {
  const old = await serve(':memory:');
  for (const name of ['hello', 'old']) await old.cuecard.prompts.save({ ...hello, name });
  const cacheDir = folderWith();
  await (await connect(old, { cacheDir })).close();
  const running = await connect(old);
  await old.close();

  const cuecard = await closing(openCuecard(':memory:'));
  for (const name of names) await cuecard.prompts.save({ name, template: 'Other' });
  await serve(undefined, old, { cuecard });
  expect(await textOf(await connect(old, { cacheDir }))).toBe('Other');
  await expect.poll(() => [...running.catalog.prompts.keys()].sort()).toEqual(names);
});

it('halves a batch of runs that is too large, and rejects only the record that cannot go', async () => {
  const server = await serve(':memory:', undefined, { limits: { batchBytes: 5_000 } });
  const { store } = await connect(server);
  const huge = runRecord({ content: { variables: {}, input: 'x'.repeat(3_000_000) } });
  const runs = [...Array.from({ length: 20 }, () => runRecord()), huge];
  expect(await store.runs.write({ runs, feedback: [] })).toMatchObject({ rejected: [{ id: huge.id }] });
  expect((await store.runs.list()).items).toHaveLength(20);
});

it('pushes 2,000 prompts at a time, and opens a catalog of 10,000', async () => {
  const server = await serve(':memory:');
  const writer = await connect(server);
  for (let set = 0; set < 5; set++) {
    const prompts = Array.from({ length: 2_000 }, (_, index) => ({
      name: `${set}/${index}`,
      template: `Be ${index}. `.repeat(50),
    }));
    await writer.prompts.push({ prompts });
  }
  expect(writer.catalog.prompts.size).toBe(10_000);
  expect((await connect(server)).catalog.prompts.size).toBe(10_000);
});

it.each([
  [502, {}, { code: 'store_unreachable', retryable: true }],
  [200, {}, { retryable: false, message: expect.stringContaining('not as a Cuecard server') }],
  [301, { location: '/elsewhere' }, { retryable: false, message: expect.stringContaining('/elsewhere') }],
])("explains a %i that is not Cuecard's", async (status, headers, error) => {
  const other = createServer((_, response) => response.writeHead(status, headers).end('<html>')).listen(0, '127.0.0.1');
  onTestFinished(() => other.close());
  await once(other, 'listening');
  await expect(connect({ url: `http://127.0.0.1:${other.address().port}` })).rejects.toMatchObject(error);
});

it('lets a script end without close(), with its run stored', async () => {
  const server = await serve(':memory:');
  await server.cuecard.prompts.save(hello);
  const script = `import { openCuecard } from 'cuecard';
    await (await openCuecard()).run({ prompt: { id: 'hello' } }, 'x');
    await new Promise((resolve) => setTimeout(resolve, 50));`;
  const env = { ...process.env, CUECARD_URL: server.url, CUECARD_KEY: KEY, CUECARD_CACHE_DIR: folderWith() };
  await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env, timeout: 50_000 });
  await eventually(async () => expect((await server.cuecard.runs.list()).items).toHaveLength(1));
});
