import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { describe, expect, it, vi } from 'vitest';
import { closing } from '../../../test/support/closing.js';
import { openForTest } from '../../../test/support/engines.js';
import { folderWith } from '../../../test/support/folder-with.js';
import { executeOnPostgres, freshDatabase, hasPostgres } from '../../../test/support/postgres.js';
import { startTestServer } from '../../../test/support/server.js';
import { StoreError } from '../../core/index.js';
import { agent } from '../../index.js';

const judge = agent({ name: 'Judge', model: 'simulated' });
const spooled = (folder) => readdirSync(folder, { recursive: true }).filter((name) => /-[\da-f]{12}\.json$/.test(name));

async function runsOf(cuecard) {
  await cuecard.flush();
  return (await cuecard.runs.list()).items;
}

/** Makes runs during a simulated outage, and ends. */
async function leaveRuns(url, options, inputs = ['x']) {
  const cuecard = await openForTest(url, { ...options, onError: () => {} });
  vi.spyOn(cuecard.store.handlers.runs, 'write').mockRejectedValue(new StoreError('Down.', { retryable: true }));
  for (const input of inputs) await cuecard.run(judge, input, { unit: 'ada' });
  await cuecard.close({ timeoutMs: 200 });
}

describe('the spool', () => {
  it('reaches its server under another key', async () => {
    const [server, cacheDir] = [await closing(startTestServer()), folderWith()];
    await leaveRuns(server.url, { cacheDir, key: server.keys.app });
    expect(await runsOf(await openForTest(server.url, { cacheDir, key: server.keys.admin }))).toHaveLength(1);
  });

  it('is not sent by the key of another environment', async () => {
    const [server, cacheDir] = [await closing(startTestServer()), folderWith()];
    const { secret } = await server.cuecard.keys.create({ name: 'staging', role: 'app', environment: 'staging' });
    await leaveRuns(server.url, { cacheDir, key: server.keys.app });
    await (await openForTest(server.url, { cacheDir, key: secret })).flush();
    const production = await openForTest(server.url, { cacheDir, key: server.keys.admin });
    expect(await runsOf(production)).toMatchObject([{ environment: 'production' }]);
  });

  it.skipIf(!hasPostgres())('reaches its database under another user', async () => {
    const [url, cacheDir] = [new URL(await freshDatabase()), folderWith()];
    await leaveRuns(url.href, { cacheDir });
    const user = `other_${url.pathname.slice(1)}`;
    await executeOnPostgres(url.href, `CREATE ROLE ${user} LOGIN SUPERUSER PASSWORD 'other'`);
    Object.assign(url, { username: user, password: 'other' });
    expect(await runsOf(await openForTest(url.href, { cacheDir }))).toHaveLength(1);
  });

  it('never reaches another store at the same address, and says so', async () => {
    const [first, cacheDir, onError] = [await startTestServer(), folderWith(), vi.fn()];
    const options = { cacheDir, key: first.keys.admin, onError };
    const running = await openForTest(first.url, options);
    await leaveRuns(first.url, options);
    await first.close();
    await closing(startTestServer({ port: Number(new URL(first.url).port) }));
    expect(await runsOf(await openForTest(first.url, options))).toEqual([]);
    expect(await runsOf(running)).toEqual([]);
    expect(onError).toHaveBeenCalledWith(expect.objectContaining({ code: 'store_replaced' }));
    expect(spooled(cacheDir)).toHaveLength(1);
  });

  it('sends the files that 0.1.0 left, beside a file and in the cache', async () => {
    const elsewhere = await openForTest();
    const { environment, tenant, tags, fallbacks, ...run } = await elsewhere.runs.get(
      (await elsewhere.run(judge, 'x')).id,
    );
    const [server, cacheDir, file] = [await closing(startTestServer()), folderWith(), join(folderWith(), 'a.db')];
    const key = server.keys.admin;
    const hash = createHash('sha256').update(`${server.url}\n${key}`).digest('hex').slice(0, 32);
    for (const folder of [`${file}-spool/runs`, join(cacheDir, hash, 'runs')]) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `${run.id}.json`), JSON.stringify({ runs: [run], feedback: [] }));
    }
    vi.stubEnv('CUECARD_CACHE_DIR', '');
    expect(await runsOf(await openForTest(file))).toMatchObject([{ id: run.id }]);
    vi.unstubAllEnvs();
    expect(await runsOf(await openForTest(server.url, { cacheDir, key }))).toMatchObject([{ id: run.id }]);
  });

  it('is sent before the command line reads runs', async () => {
    const [url, cacheDir] = [join(folderWith(), 'a.db'), folderWith()];
    await leaveRuns(url, { cacheDir });
    const program = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));
    const env = { CUECARD_URL: url, CUECARD_CACHE_DIR: cacheDir };
    const { stdout } = await promisify(execFile)(process.execPath, [program, 'runs', 'export'], { env });
    expect(JSON.parse(stdout)).toMatchObject({ unit: 'ada' });
  });

  it('is emptied by an erase, though another process filled it', async () => {
    const [url, cacheDir] = [join(folderWith(), 'a.db'), folderWith()];
    const cuecard = await openForTest(url, { cacheDir });
    await leaveRuns(url, { cacheDir });
    expect([await cuecard.runs.erase({ unit: 'ada' }), spooled(cacheDir)]).toEqual([{ runs: 1 }, []]);
  });

  it.each([1, 4])('keeps 60 runs with 5 MB in %i images, as the store would', { timeout: 120_000 }, async (count) => {
    const [url, cacheDir] = [join(folderWith(), 'a.db'), folderWith()];
    const image = { type: 'image', url: `data:image/png;base64,${'A'.repeat(5e6 / count)}` };
    const input = [{ role: 'user', content: Array(count).fill(image) }];
    await leaveRuns(url, { cacheDir }, Array(60).fill(input));
    const cuecard = await openForTest(url, { cacheDir });
    await cuecard.flush();
    const { content, altered } = await cuecard.runs.get((await cuecard.run(judge, input)).id);
    const { items } = await cuecard.runs.list({ limit: 100 });
    expect(items).toMatchObject(Array(61).fill({ content, altered }));
  });
});
