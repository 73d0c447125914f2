// Every way out of a process that has runs in its queue. None of these programs calls close().
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openForTest } from '../support/engines.js';
import { folderWith } from '../support/folder-with.js';
import { freshDatabase, hasPostgres } from '../support/postgres.js';
import { eachStore } from '../support/stores.js';

const LIBRARY = new URL('../../dist/index.js', import.meta.url).href;
const SIGNAL_EXIT = import.meta.resolve('signal-exit');
const COUNT = 'SELECT event_id FROM observability_events';

const opening = (url, options) => `
  import { setTimeout as sleep } from 'node:timers/promises';
  import { agent, openCuecard } from ${JSON.stringify(LIBRARY)};
  const cuecard = await openCuecard(${JSON.stringify(url)}, ${JSON.stringify(options)});
  const run = () => cuecard.run(agent({ name: 'A', model: 'simulated' }), 'x');
  const threeRuns = async () => { for (const _ of 'abc') await run(); };
  const alive = setInterval(() => {}, 1000).unref();
  const raise = (signal = 'SIGTERM') => process.kill(process.pid, signal);`;

/** Runs `main.mjs`, and gives the signal or the code that it ended with. */
async function endOf(files) {
  const program = promisify(execFile)(process.execPath, [join(folderWith(files), 'main.mjs')], {
    timeout: 30_000,
    killSignal: 'SIGKILL',
  });
  const { signal, code, stdout } = await program.catch((error) => error);
  return { status: signal ?? code ?? 0, stdout };
}

eachStore(({ freshUrl, execute, key }) => {
  // The store is read with plain SQL, so nothing comes from the spool: these need no volume.
  it.each([
    ['just ends', 'await threeRuns()', 0],
    ['is terminated', 'await threeRuns(); alive.ref(); raise()', 'SIGTERM'],
    ['is interrupted', 'await threeRuns(); alive.ref(); raise("SIGINT")', 'SIGINT'],
    [
      'drains, and raises the signal again with nothing else to do',
      `const drain = async () => { await sleep(20); await threeRuns(); alive.unref(); process.off('SIGTERM', drain); raise(); };
       process.on('SIGTERM', drain); await run(); alive.ref(); raise()`,
      'SIGTERM',
      4,
    ],
    [
      'listened once before its first run, drains and exits',
      `process.once('SIGTERM', async () => { await sleep(300); await threeRuns(); process.exit(7); });
       await run(); alive.ref(); raise()`,
      7,
      4,
    ],
    [
      'has an exit hook of its own',
      `(await import('${SIGNAL_EXIT}?copy')).onExit(() => {}); await threeRuns(); alive.ref(); raise()`,
      'SIGTERM',
    ],
  ])('the store gets the runs of a program that %s', async (_, script, status, runs = 3) => {
    const url = await freshUrl();
    const main = `${opening(url, { key, cacheDir: folderWith() })} ${script}`;
    expect(await endOf({ 'main.mjs': main })).toMatchObject({ status });
    expect(await execute(url, COUNT)).toHaveLength(runs);
  });

  const startWorker = `import { once } from 'node:events'; import { Worker } from 'node:worker_threads';
    const worker = new Worker(new URL('worker.mjs', import.meta.url)); await once(worker, 'message');`;

  it.each([
    ['moves away and calls process.exit', 'await threeRuns(); process.chdir("/"); process.exit(3)', 3],
    ['throws', 'await threeRuns(); throw new Error("bug")', 1],
    [
      'exits in its signal handler',
      'await threeRuns(); process.on("SIGINT", () => process.exit(4)); alive.ref(); raise("SIGINT")',
      4,
    ],
    ['exits while a worker thread lives', `${startWorker} process.exit(5)`, 5],
    ['terminates a worker thread', `${startWorker} await worker.terminate()`, 0],
    ['does not wait for a worker thread', `${startWorker} worker.unref()`, 0],
  ])('another process sends the runs of a program that %s', async (_, script, status) => {
    const [url, options] = [await freshUrl(), { key, cacheDir: folderWith() }];
    const files = {
      'main.mjs': script.startsWith(startWorker) ? script : `${opening(url, options)} ${script}`,
      'worker.mjs': `${opening(url, options)} await threeRuns(); alive.ref();
        (await import('node:worker_threads')).parentPort.postMessage('done');`,
    };
    const running = await openForTest(url, options);
    expect(await endOf(files)).toMatchObject({ status });
    expect((await running.runs.list()).items).toHaveLength(3);
    expect(await execute(url, COUNT)).toHaveLength(3);
  });
});

describe('process.exit', () => {
  function sqliteAt(file) {
    const db = new Sqlite(file);
    onTestFinished(() => void db.close());
    return db;
  }

  it.each([
    ['exits', 'process.chdir("/"); process.exit(3)', 3, {}],
    ['throws', 'throw new Error("bug")', 1, {}],
    ['spools elsewhere and exits', 'process.exit(3)', 3, { cacheDir: 'cache' }],
  ])('leaves in a SQLite file the runs of a program that %s', async (_, ending, status, options) => {
    const folder = folderWith();
    const main = `process.chdir(${JSON.stringify(folder)}); ${opening('runs.db', options)} await threeRuns(); ${ending}`;
    expect(await endOf({ 'main.mjs': main })).toMatchObject({ status });
    expect(sqliteAt(join(folder, 'runs.db')).prepare(COUNT).all()).toHaveLength(3);
  });

  it('leaves the runs of a locked file to a process that is already running, and idle', async () => {
    const file = join(folderWith(), 'runs.db');
    await openForTest(file, { cacheDir: undefined });
    const db = sqliteAt(file).exec('BEGIN IMMEDIATE');
    expect(await endOf({ 'main.mjs': `${opening(file, {})} await threeRuns(); process.exit(3)` })).toMatchObject({
      status: 3,
    });
    db.exec('COMMIT');
    await expect.poll(() => db.prepare(COUNT).all(), { timeout: 20_000 }).toHaveLength(3);
  });
});

/** A simulated network on loopback, on which each packet to the store takes 10 ms. */
async function farAway(storeUrl: string): Promise<string> {
  const url = new URL(storeUrl);
  const store = { host: url.hostname, port: Number(url.port) };
  const proxy = createServer((near) => {
    const far = connect(store).on('error', () => near.destroy());
    near.on('data', (data) => sleep(10).then(() => far.write(data)));
    near.on('error', () => {}).on('close', () => far.destroy());
    far.pipe(near);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');
  url.port = String(proxy.address().port);
  return url.href;
}

describe.skipIf(!hasPostgres())('a signal in the middle of a batch', () => {
  it.each([15, 45, 75])('loses nothing, %i ms after the batch began', async (delayMs) => {
    const url = await freshDatabase();
    const reader = await openForTest(url);
    const main = `${opening(await farAway(url), { cacheDir: folderWith() })}
      await threeRuns(); void cuecard.flush(); await sleep(${delayMs}); await threeRuns(); alive.ref(); raise()`;
    expect(await endOf({ 'main.mjs': main })).toMatchObject({ status: 'SIGTERM' });
    expect((await reader.runs.list()).items).toHaveLength(6);
  });
});
