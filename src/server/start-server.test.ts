import { EventEmitter, once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { closing } from '../../test/support/closing.js';
import { eventually } from '../../test/support/eventually.js';
import { folderWith } from '../../test/support/folder-with.js';
import { dropDatabase, freshDatabase, hasPostgres, startPostgres } from '../../test/support/postgres.js';
import { startOpenAi } from '../../test/support/providers/index.js';
import { startTestServer } from '../../test/support/server.js';
import { openCuecard } from '../engine/index.js';
import { startServer } from './index.js';

it('closes by finishing requests, ending event streams and storing runs', async () => {
  const model = new EventEmitter();
  const provider = await closing(startOpenAi(async () => (await once(model, 'answer'))[0]));
  const url = join(folderWith(), 'cuecard.db');
  const server = await startTestServer({ url, providers: { openai: provider.config } });
  await server.cuecard.prompts.save({ name: 'p', template: 'Hi', model: 'openai/gpt-5.6' });
  const headers = { authorization: `Bearer ${server.keys.app}` };
  const events = await fetch(`${server.url}/api/catalog/events`, { headers });
  // Browsers open connections ahead of need, and may never use them.
  await once(
    connect(Number(new URL(server.url).port), '127.0.0.1').on('error', () => {}),
    'connect',
  );
  const running = server.api('app', 'POST', '/api/run', { prompt: 'p', input: 'x' });
  await eventually(() => expect(provider.calls.length).toBe(1));

  const closed = server.close();
  expect(await events.text()).toContain('event: change');
  model.emit('answer', 'Done.');
  expect((await running).body.output).toBe('Done.');
  await closed;
  expect((await (await closing(openCuecard(url))).runs.list()).items).toHaveLength(1);
}, 10_000);

it('does not use up the first key when its port is taken', async () => {
  const url = join(folderWith(), 'cuecard.db');
  const port = Number(new URL((await closing(startTestServer())).url).port);
  await expect(startServer({ url, port, logLevel: 'silent' })).rejects.toMatchObject({ code: 'cannot_listen' });
  expect((await closing(startServer({ url, port: 0, logLevel: 'silent' }))).firstKey.secret).toMatch(/^cue_/);
});

it('logs and counts requests by route, with no key, name or content', async () => {
  const lines = [];
  const logStream = { write: (line) => lines.push(line) };
  const server = await closing(startTestServer({ logLevel: 'debug', logStream, adminKey: 'hunter2' }));
  await server.api('admin', 'POST', '/api/prompts/save', { prompt: { name: 'p', template: 'private {{' } });
  await server.api('app', 'GET', '/api/prompts/get?name=private');
  await server.api(undefined, 'POST', '/api/session', { key: server.keys.editor });
  await server.api('app', 'GET', '/api/private');
  const { body: metrics } = await server.api('app', 'GET', '/metrics');
  expect(metrics).toContain('cuecard_http_requests_total{route="/api/prompts/get",status="404"} 1\n');
  expect(metrics).toContain('cuecard_http_request_duration_seconds_bucket{le="+Inf",route="/api/*"} 1\n');
  expect(metrics).toContain('cuecard_records_lost_total 0\n');
  const entries = lines.map((line) => JSON.parse(line));
  expect(entries).toContainEqual(expect.objectContaining({ route: '/api/prompts/get', status: 404, key: 'app' }));
  expect(entries).toContainEqual(expect.objectContaining({ msg: expect.stringContaining('short enough to guess') }));
  for (const secret of [...Object.values(server.keys), 'private']) expect(lines.join() + metrics).not.toContain(secret);
});

it("serves the console's files, and its page for any view", async () => {
  const root = folderWith();
  const consoleDir = join(root, 'console');
  mkdirSync(join(consoleDir, 'assets'), { recursive: true });
  writeFileSync(join(consoleDir, 'index.html'), '<meta nonce="__CSP_NONCE__">');
  const script = 'export {};'.repeat(2_000);
  writeFileSync(join(consoleDir, 'assets/app-1a2b.js'), script);
  writeFileSync(join(root, 'outside.txt'), 'outside');
  const server = await closing(startTestServer({ consoleDir }));
  const get = (path) => server.api(undefined, 'GET', path);

  for (const path of ['/', '/index.html', '/prompts/a.b/history', '/..%2Foutside.txt', '/%E0']) {
    const { body, headers } = await get(path);
    const [, nonce] = body.match(/^<meta nonce="(.{24})">$/);
    expect(headers.get('content-security-policy')).toContain(`script-src 'self'; style-src 'self' 'nonce-${nonce}'`);
  }
  const asset = await get('/assets/app-1a2b.js');
  expect(asset.body).toBe(script);
  expect(Object.fromEntries(asset.headers)).toMatchObject({
    'cache-control': expect.stringContaining('immutable'),
    'content-encoding': 'gzip',
    'x-content-type-options': 'nosniff',
  });
  expect((await get('/assets/old.js')).status).toBe(404);
});

describe.skipIf(!hasPostgres())('two servers on one Postgres', () => {
  it("carry a promotion through one to the other's clients, and show that it has arrived", async () => {
    const url = await freshDatabase();
    onTestFinished(() => dropDatabase(url));
    const a = await closing(startTestServer({ url, cacheDir: folderWith() }));
    const b = await closing(startServer({ url, port: 0, logLevel: 'silent', cacheDir: folderWith() }));
    for (const template of ['One', 'Two']) await a.cuecard.prompts.save({ name: 'p', template });
    const client = await closing(openCuecard(b.url, { key: a.keys.app, cacheDir: folderWith() }));
    const served = async () => (await client.resolve({ prompt: { id: 'p' } })).version;
    expect(await served()).toBe(1);

    await a.api('admin', 'POST', '/api/prompts/promote', { name: 'p', version: 2 });
    await vi.waitUntil(async () => (await served()) === 2, 3_000);
    const processes = async () => {
      const { items } = (await a.api('editor', 'GET', '/api/processes')).body;
      return items.map(({ kind, key, current, connected }) => [kind, key, current && connected]).sort();
    };
    const servers = Array(2).fill(['server', undefined, true]);
    await expect.poll(processes).toEqual([['client', 'app', true], ...servers]);
    await client.close();
    expect(await processes()).toEqual(servers);
  });
});

it.skipIf(!hasPostgres({ own: true }))('goes on serving known keys while Postgres is down', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.remove());
  const server = await closing(startTestServer({ url: postgres.url, cacheDir: folderWith() }));
  await server.cuecard.prompts.save({ name: 'p', template: 'Hi', model: 'simulated' });
  const run = async (role) => (await server.api(role, 'POST', '/api/run', { prompt: 'p', input: 'x' })).status;
  const probe = async (path) => (await server.api(undefined, 'GET', path)).status;
  expect([await run('app'), await probe('/readyz')]).toEqual([200, 200]);

  await postgres.stop();
  expect([await run('app'), await run('editor')]).toEqual([200, 503]);
  expect([await probe('/healthz'), await probe('/readyz')]).toEqual([200, 503]);
  await postgres.start();
  expect([await run('editor'), await probe('/readyz')]).toEqual([200, 200]);
  expect((await server.cuecard.runs.list()).items).toHaveLength(3);
});

it('takes a limit that is undefined as not given', async () => {
  const server = await closing(startTestServer({ limits: { requestsPerSecond: undefined, bodyBytes: undefined } }));
  expect((await server.api('app', 'GET', '/api/me')).status).toBe(200);
});

it('sends security headers with every response, and compresses only large ones', async () => {
  const server = await closing(startTestServer());
  await server.cuecard.prompts.save({ name: 'long', template: 'Hello. '.repeat(5_000) });
  const encodings = { '/api/me': null, '/api/nothing': null, '/api/prompts/get?name=long': 'gzip' };
  for (const [path, encoding] of Object.entries(encodings)) {
    const { headers } = await server.api('app', 'GET', path);
    expect(headers.get('content-encoding'), path).toBe(encoding);
    expect(Object.fromEntries(headers), path).toMatchObject({
      'cache-control': 'no-store',
      'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
      'x-content-type-options': 'nosniff',
      'x-frame-options': 'DENY',
    });
  }
});
