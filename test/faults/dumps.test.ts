import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { version } from '../../package.json';
import { startServer } from '../../src/server/index.js';
import { eachSqlStore } from '../support/stores.js';
import { inspect, KEY } from './support/apps.js';
import { fillStore, GRADER, OPTIONS, PASS, VERDICT } from './support/fill-store.js';
import { findShop, goOnWithShop } from './support/find-shop.js';

/** A dump for each release and database. A released one never changes: it is what later migrations are held to. */
const FOLDER = join(import.meta.dirname, '../fixtures/stores');
/** `npm run dump-fixtures` first makes this version's dumps afresh. It needs `sqlite3` and `pg_dump`. */
const DUMPING = import.meta.env.MODE === 'dump';

const DATABASES = {
  sqlite: {
    dump: (path) => execFileSync('sqlite3', [path, '.dump'], { encoding: 'utf8' }),
    tables: "select name from sqlite_master where type = 'table'",
    schema: `select t.type, t.name, c.name as field, c.type as holds
      from sqlite_master as t left join pragma_table_info(t.name) as c order by 1, 2, 3`,
  },
  postgres: {
    // Comments go, and so do the commands that only psql knows.
    dump: (url) =>
      execFileSync('pg_dump', ['--inserts', '--no-owner', '--no-privileges', url], {
        encoding: 'utf8',
      }).replace(/^(--.*|\\(un)?restrict .*|)\n/gm, ''),
    tables: "select tablename as name from pg_tables where schemaname = 'public'",
    schema: `select table_name || ' ' || column_name || ' ' || data_type from information_schema.columns
        where table_schema = 'public'
      union select indexdef from pg_indexes where schemaname = 'public'
      union select pg_get_triggerdef(oid) from pg_trigger where not tgisinternal order by 1`,
  },
};

eachSqlStore(({ kind, freshUrl, open, execute }) => {
  const { dump, tables, schema } = DATABASES[kind];
  const current = `${version}.${kind}.sql`;

  async function writeDump() {
    const url = await freshUrl({ empty: true });
    await fillStore(url, execute);
    for (const { name } of await execute(url, tables)) {
      // That one is a trigger's scratch space.
      if (name !== 'cuecard_displaced') expect(await execute(url, `select 1 from ${name}`), name).not.toEqual([]);
    }
    const sql = dump(url);
    for (const name of [userInfo().username, hostname()]) expect(sql).not.toMatch(RegExp(`['"]${name}\\\\?['"]`));
    for (const path of [tmpdir(), process.cwd()]) expect(sql).not.toContain(path);
    mkdirSync(FOLDER, { recursive: true });
    writeFileSync(join(FOLDER, current), sql);
  }
  if (DUMPING) beforeAll(writeDump);

  const files = DUMPING ? [current] : readdirSync(FOLDER).filter((file) => file.endsWith(`.${kind}.sql`));
  describe.for(files)('the store in %s', (file) => {
    async function load() {
      const url = await freshUrl({ empty: true });
      await execute(url, readFileSync(join(FOLDER, file), 'utf8'));
      return { url, cuecard: await inspect(url, { ...OPTIONS, migrate: true }) };
    }

    test('migrates to the schema of a new one', async () => {
      const [{ url }, fresh] = [await load(), await freshUrl({ empty: true })];
      await open(fresh);
      expect(await execute(url, schema)).toEqual(await execute(fresh, schema));
    });

    test('still has everything', async () => {
      const { cuecard } = await load();
      for (const find of [findPrompts, findRuns, findRollouts, findEvals, findKeys]) await find(cuecard);
    });

    test('goes on from where it was', async () => {
      const { url, cuecard } = await load();
      await goOn(cuecard);
      await expect(execute(url, "update prompt_templates set system_prompt = 'Changed.'")).rejects.toThrow(/immutable/);
      await execute(url, "insert into prompt_templates (prompt_template_id, system_prompt) values ('late', 'Hello.')");
      await expect.poll(() => cuecard.catalog.prompts.has('late'), { timeout: 30_000 }).toBe(true);
    });

    if (file.startsWith('0.1.0.')) return;

    test('still has what came with 0.2.0, and goes on with it', async () => {
      const { cuecard } = await load();
      // Callers expire, so the clock is put back to just after the dump was made.
      const [newest] = (await cuecard.runs.list({ limit: 1 })).items;
      vi.useFakeTimers({ toFake: ['Date'], now: newest.createdAt + 60_000, shouldAdvanceTime: true });
      onTestFinished(() => void vi.useRealTimers());
      await findShop(cuecard);
      await goOnWithShop(cuecard);
    });
  });
});

/** What every release's dump has. */
const withoutShop = ({ items }) => items.filter(({ name }) => !name.startsWith('shop/'));

async function findPrompts(cuecard) {
  const { prompts, agents } = cuecard;
  expect(withoutShop(await prompts.list())).toMatchObject([
    { name: '_tone', live: 1 },
    { name: 'grader', live: 2, latest: 4, labels: { production: 2, staging: 3 } },
    { name: 'greeter', live: 2, latest: 2 },
  ]);
  const { versions } = await prompts.get('grader');
  expect(versions).toMatchObject([true, true, true, false].map((active) => ({ ...GRADER, active })));
  expect((await agents.list()).items).toMatchObject([{ id: 'host' }, { id: 'reply-grader', output: VERDICT }]);
  expect((await prompts.releaseRequests()).items).toMatchObject([{ version: 3, state: 'open', note: 'It is kinder' }]);

  const texts = async (id, version) =>
    (await cuecard.render({ prompt: { id, version } })).messages.map(({ content }) => content);
  expect(await texts('greeter', 1)).toEqual(['Greet them.', 'Hi', 'Grüß dich 👋']);
  expect((await texts('grader', 1))[0]).toContain('Grade the reply. Be fair.');

  const log = (await prompts.log({ name: 'grader' })).items.reverse();
  expect(log[0]).toMatchObject({ actor: 'fixture', note: 'The first try' });
  expect(log.map(({ action }) => action).join(' ')).toBe(
    'save promote save promote save save promote deactivate request-release rollout-start',
  );
}

async function findRuns({ runs }) {
  const only = async (filter) => (await runs.list(filter)).items;
  expect(await only({ session: 'chat' })).toMatchObject(
    Array(4).fill({
      agentId: 'reply-grader',
      outcome: 'repaired',
      fallbacks: [],
      feedback: { correct: 0.75 },
      content: { input: 'Fixed!', variables: { subject: 'a note' }, output: PASS, setup: { output: VERDICT } },
    }),
  );
  expect(await only({ review: 'corrected' })).toMatchObject([
    { unit: 'user-1', review: { correction: { verdict: 'fail' } } },
  ]);
  expect(await only({ outcome: 'failed' })).toMatchObject([{ unit: 'rambler', error: { code: 'invalid_output' } }]);

  const [first, ...rolledOut] = (await runs.stats('grader')).versions;
  expect(first).toMatchObject({ version: 1, runs: 1, failure: { estimate: 1 } });
  expect(rolledOut.reduce((sum, { feedback }) => sum + feedback.correct.n, 0)).toBe(4);
}

async function findRollouts({ rollouts }) {
  expect(withoutShop(await rollouts.list())).toMatchObject([
    { name: 'grader', state: 'running', control: 2, share: 0.5, metric: 'correct', units: 4 },
    { name: 'greeter', state: 'stopped', control: 2, units: 1 },
  ]);
}

async function findEvals({ evals }) {
  const { items } = await evals.list({ prompt: 'grader' });
  expect(items).toMatchObject([{ rowCount: 2, versions: [{ score: 0.5 }, { score: 0.5 }] }]);
  expect((await evals.rows(items[0].id)).items).toMatchObject([{ input: 'Thanks!' }, { input: 'Go away.' }]);
}

async function findKeys(cuecard) {
  const server = await startServer({ cuecard, port: 0, logLevel: 'silent' });
  onTestFinished(server.close);
  const remote = await inspect(server.url, { key: KEY });
  expect((await remote.keys.list()).items).toMatchObject([
    { name: 'leaked', revokedBy: 'fixture' },
    { name: 'shop', role: 'app' },
    { role: 'admin' },
  ]);
  expect(await cuecard.store.upstreamIds.find(['resp_1'])).toHaveLength(1);
}

async function goOn(cuecard) {
  const { prompts, runs, rollouts } = cuecard;
  const save = (template) => prompts.save({ ...GRADER, template });
  // The hash of stored content has not changed.
  expect(await save('Grade {{subject}} kindly.')).toMatchObject({ version: 3, created: false });
  expect(await save('Grade {{subject}} anew.')).toMatchObject({ version: 5, created: true });

  // A unit keeps its arm, and a new one adds to the sums.
  for (const { unit, prompt } of (await runs.list({ session: 'chat' })).items) {
    expect((await cuecard.run('reply-grader', 'Again', { unit })).prompt.version).toBe(prompt.version);
  }
  const run = await cuecard.run('reply-grader', 'New', { unit: 'user-5' });
  await cuecard.feedback(run.id, { correct: 1 });
  expect(await rollouts.status('grader')).toMatchObject({ state: 'running', units: 5 });
  expect(await runs.erase({ unit: 'user-1' })).toEqual({ runs: 2 });

  const [request] = (await prompts.releaseRequests()).items;
  await prompts.approveRelease(request.id);
  expect(await prompts.rollback('grader')).toMatchObject({ version: 2 });
  const { release } = (await prompts.log({ agent: 'reply-grader' })).items[0];
  expect(await prompts.rollbackRelease(release)).toMatchObject({ labels: [{ version: 1 }], agents: ['reply-grader'] });

  expect(await rollouts.start('grader', { version: 5 })).toMatchObject({ state: 'running', control: 1 });
  expect(await cuecard.keys.create({ name: 'leaked', role: 'app' })).toHaveProperty('secret');
}
