import { execFileSync } from 'node:child_process';
import { chownSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { closing } from '../../../../test/support/closing.js';
import { hasPgBouncer, throughPgBouncer } from '../../../../test/support/pgbouncer.js';
import {
  dropDatabase,
  executeOnPostgres as execute,
  freshDatabase,
  hasPostgres,
  startPostgres,
} from '../../../../test/support/postgres.js';
import { serverUser } from '../../../../test/support/postgres-server.js';
import { runRecord } from '../../../../test/support/runs.js';
import { migrationSql, openStore } from '../../index.js';

const open = (url: string) => closing(openStore(url));
const names = async (store) => (await store.prompts.list()).items.map(({ name }) => name);
const PUBLIC_TABLES = "select tablename from pg_tables where schemaname = 'public'";

async function database(script = 'create schema a; create schema "B b"') {
  const url = await freshDatabase();
  onTestFinished(() => dropDatabase(url));
  await execute(url, script.replaceAll('THIS', new URL(url).pathname.slice(1)));
  return url;
}

const ROUTES = {
  directly: async (url: string) => url,
  'through PgBouncer': (url: string) => throughPgBouncer(url, { ignore_startup_parameters: 'options' }),
};

for (const [route, reach] of Object.entries(ROUTES)) {
  describe.skipIf(!hasPostgres() || (route !== 'directly' && !hasPgBouncer()))(`Postgres, ${route}`, () => {
    it.each([
      ['schema=a', 'schema=B%20b'],
      ['schema=a&options=-c%20statement_timeout%3D50000', 'options=-c%20search_path%3Dpublic&schema=B%20b'],
      ['options=-csearch_path%3Da', `options=${encodeURIComponent('--search-path="B\\ b" -c work_mem=8MB')}`],
    ])('keeps ?%s apart from ?%s', async (first, second) => {
      const direct = await database();
      const url = await reach(direct);
      const [a, b] = await Promise.all([open(`${url}?${first}`), open(`${url}?${second}`)]);
      await Promise.all([a.prompts.save({ name: 'a', template: 'A' }), b.prompts.save({ name: 'b', template: 'B' })]);
      await a.runs.write({ runs: [runRecord()], feedback: [] });
      await a.keys.create({ name: 'key', role: 'app' });

      expect([await names(a), await names(b)]).toEqual([['a'], ['b']]);
      expect([(await a.runs.list()).items.length, (await b.runs.list()).items.length]).toEqual([1, 0]);
      expect([(await a.keys.list()).items.length, (await b.keys.list()).items.length]).toEqual([1, 0]);
      expect(await execute(direct, PUBLIC_TABLES)).toEqual([]);
      expect(await execute(url, 'show search_path')).toEqual([{ search_path: '"$user", public' }]);
    });

    it('refuses a schema that is missing, and makes nothing elsewhere', async () => {
      const url = await reach(await database());
      await expect(openStore(`${url}?schema=typo`)).rejects.toThrow(/no schema "typo"/);
      expect(await execute(url, PUBLIC_TABLES)).toEqual([]);
    });

    it.each(['SQL, DMY', 'German', 'Postgres, MDY'])('reads its times back with DateStyle %s', async (style) => {
      const script = `alter database THIS set datestyle = '${style}'; alter database THIS set timezone = 'Asia/Kathmandu'`;
      const store = await open(await reach(await database(script)));
      for (const day of ['2025-03-05T23:30:00.123Z', '2025-03-20T10:00:00.000Z']) {
        const createdAt = Date.parse(day);
        const run = runRecord({ createdAt });
        await store.runs.write({ runs: [run], feedback: [] });
        const feedback = [{ runId: run.id, metric: 'correct', value: 1, createdAt }];
        expect(await store.runs.write({ runs: [], feedback })).toEqual({ rejected: [] });
        expect(await store.runs.get(run.id)).toMatchObject({ createdAt, feedback: { correct: 1 } });
      }
      const { createdAt } = await store.prompts.save({ name: 'p', template: 'Hi' });
      expect((await store.prompts.get('p')).versions).toMatchObject([{ createdAt }]);
    });
  });
}

describe.skipIf(!hasPostgres() || !hasPgBouncer())('a PgBouncer with its default settings', () => {
  it("takes Prisma's URL, and carries an export and a restore", async () => {
    const url = await throughPgBouncer(await database());
    const [source, target] = [await open(`${url}?schema=public&pgbouncer=true`), await open(`${url}?schema=a`)];
    await source.prompts.save({ name: 'p', template: 'Hi' });
    await target.archive.restore(await source.archive.export({ runs: true }));
    expect(await names(target)).toEqual(['p']);
  });

  it('tells of changes, and leaves no session listening', async () => {
    const direct = await database();
    const url = await throughPgBouncer(direct, { default_pool_size: 1 });
    const listener = vi.fn();
    (await open(url)).catalog.watch(listener);
    await vi.waitFor(() => expect(listener).toHaveBeenCalled(), { timeout: 4000 });
    listener.mockClear();
    await (await open(direct)).prompts.save({ name: 'p', template: 'Hi' });
    await vi.waitFor(() => expect(listener).toHaveBeenCalled(), { timeout: 4000 });
    expect(await execute(url, 'select pg_listening_channels()')).toEqual([]);
  });
});

it.skipIf(!hasPostgres())("writes a migration script that runs in the URL's schema, or not at all", async () => {
  const url = await database();
  const script = await migrationSql(`${url}?schema=B%20b`);
  await execute(url, script);
  expect(await execute(url, PUBLIC_TABLES)).toEqual([]);
  expect(await migrationSql(`${url}?schema=B%20b`)).toBe('');
  await expect(execute(await database('select'), script)).rejects.toThrow(/schema "B b" does not exist/);
});

it.skipIf(!hasPostgres({ own: true }))('verifies a certificate, and names cures that work', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'cuecard-pg-'));
  const server = await startPostgres(folder);
  onTestFinished(() => server.remove());
  const { url } = server;
  await expect(openStore(`${url}?sslmode=require`)).rejects.toThrow(/does not support SSL.*sslmode=disable/);

  const request =
    'req -x509 -newkey rsa:2048 -nodes -keyout - -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  const file = join(folder, 'server.pem');
  writeFileSync(file, execFileSync('openssl', request.split(' '), { stdio: 'pipe' }), { mode: 0o600 });
  const { uid = -1, gid = -1 } = serverUser();
  chownSync(file, uid, gid);
  for (const setting of [`ssl_cert_file = '${file}'`, `ssl_key_file = '${file}'`, 'ssl = on']) {
    await execute(url, `alter system set ${setting}`);
  }
  await server.stop();
  await server.start();

  await expect(openStore(`${url}?sslmode=require`)).rejects.toThrow(/self.signed.*sslrootcert=FILE.*no-verify/);
  await expect(openStore(`${url}?sslmode=require&sslrootcert=${file}.gone`)).rejects.toMatchObject({
    name: 'StoreError',
    message: expect.stringContaining('server.pem.gone'),
  });
  expect(
    await names(await open(`${url.replace('127.0.0.1', 'localhost')}?sslmode=require&sslrootcert=${file}`)),
  ).toEqual([]);
  expect(await names(await open(`${url}?sslmode=no-verify`))).toEqual([]);
});
