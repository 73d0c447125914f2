import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { folderWith } from '../support/folder-with.js';
import { seeded } from '../support/random.js';
import { eachSqlStore } from '../support/stores.js';
import { inspect, moreCalls, startApp, storedRuns } from './support/apps.js';
import { lockTable } from './support/lock-table.js';
import { startProgram } from './support/program.js';
import { EVENTUALLY, LONG, report, SEED, sized } from './support/size.js';

/** For each of four kinds of change, on each of two databases. */
const KILLS = sized(2, 25);
/** The bound that docs/server.md states. */
const LOSS_MS = 2_000;

const APPLICATIONS_TABLE = `
  create table prompt_templates (
    prompt_template_id text primary key, agent_type text, agent_definition_id text, domain_id text, framework_id text,
    system_prompt text not null, few_shot_json jsonb, variables_json jsonb, version int not null default 1,
    is_active boolean not null default true, created_at timestamptz not null default current_timestamp,
    updated_at timestamptz not null default current_timestamp);
  insert into prompt_templates (prompt_template_id, system_prompt) values ('seeded', 'From the application.');`;

eachSqlStore(({ kind, freshUrl, open, execute }) => {
  const count = async (url, rows) => Number((await execute(url, `select count(*) as n from ${rows}`))[0].n);

  /** Postgres may still be carrying out a dead client's commit. */
  async function settled(url) {
    const busy = "pg_stat_activity where datname = current_database() and state <> 'idle' and pid <> pg_backend_pid()";
    if (kind === 'postgres') await expect.poll(() => count(url, busy), EVENTUALLY).toBe(0);
  }

  /** Kills a writer somewhere in the next two changes after its second. */
  async function killWriter(random, ...request) {
    const writer = startProgram('writer');
    const acknowledged = () => writer.notes.filter((note) => note.acknowledged);
    await Promise.race([writer.ask(...request), writer.noted(() => acknowledged().length >= 2)]);
    await sleep(random() * 2 * acknowledged()[1].ms);
    expect(await writer.kill()).toBe('SIGKILL');
    const last = writer.notes.at(-1);
    return { acknowledged: acknowledged(), interrupted: last.acknowledged ? undefined : last.id };
  }

  /** After each kill the store is opened, and `check` gets its prompts with all that was ever acknowledged. */
  async function killDuring(change, check) {
    const [url, random] = [await freshUrl({ empty: true }), seeded(SEED, kind, change)];
    const figures = { kills: KILLS, interrupted: 0, acknowledged: 0 };
    const acknowledged = [];
    for (let round = 0; round < KILLS; round++) {
      const life = await killWriter(random, 'change', url, change, round);
      acknowledged.push(...life.acknowledged);
      await settled(url);
      const store = await open(url);
      const { prompts } = await store.catalog.changes();
      await expectLogToAgree(store, prompts);
      check(prompts, acknowledged, life.interrupted);
      await store.close();
      figures.acknowledged = acknowledged.length;
      if (life.interrupted) figures.interrupted++;
    }
    if (kind === 'sqlite') {
      expect(await execute(url, 'select * from pragma_integrity_check')).toEqual([{ integrity_check: 'ok' }]);
    }
    report(`Kills during ${change} on ${kind}`, figures);
  }

  test('kill -9 during saves', LONG, () =>
    killDuring('save', ([{ versions }], acknowledged) => {
      for (const { id, result } of acknowledged) {
        expect(versions[result.version - 1]).toMatchObject({ ...result, template: id });
      }
      expect(versions.filter(({ examples }) => examples.length !== 20)).toEqual([]);
    }),
  );

  test('kill -9 during promotions', LONG, () =>
    killDuring('promotion', (prompts, acknowledged, interrupted) => {
      const textAt = ({ versions, labels }, label) => versions[labels[label] - 1].template;
      const live = prompts.map((entry) => textAt(entry, 'production'));
      const first = prompts.find(({ name }) => name === 'released/0');
      expect(live).toEqual(Array(5).fill(live[0]));
      expect([acknowledged.at(-1).id, interrupted]).toContain(live[0]);
      expect([acknowledged.at(-1).id, live[0]]).toContain(textAt(first, 'staging'));
    }),
  );

  test('kill -9 during imports', LONG, () =>
    killDuring('import', (prompts, acknowledged) => {
      const files = new Map(acknowledged.map(({ id }) => [id, 0]));
      for (const { name, labels } of prompts) {
        const [id] = name.split('-file-');
        files.set(id, (files.get(id) ?? 0) + Number(labels.production === 1));
      }
      expect([...files].filter(([, live]) => live !== 25)).toEqual([]);
    }),
  );

  /** Stores that hold only an application's own table. On Postgres they are schemas, which are quick to make. */
  async function unmigrated(database, round) {
    const stores = [];
    for (let at = 0; at < 6; at++) {
      const schema = `round_${round}_store_${at}`;
      const url = kind === 'sqlite' ? await freshUrl({ empty: true }) : `${database}?options=-csearch_path%3D${schema}`;
      await execute(url, (kind === 'sqlite' ? '' : `create schema ${schema};`) + APPLICATIONS_TABLE);
      stores.push(url);
    }
    return stores;
  }

  test('kill -9 during migrations', LONG, async () => {
    const [database, random] = [await freshUrl({ empty: true }), seeded(SEED, kind)];
    const columns = {
      sqlite: "sqlite_master as t, pragma_table_info(t.name) where t.type = 'table'",
      postgres: 'information_schema.columns where table_schema = current_schema()',
    }[kind];
    const figures = { kills: KILLS, interrupted: 0, undone: 0 };
    for (let round = 0; round < KILLS; round++) {
      const urls = await unmigrated(database, round);
      const before = await count(urls[0], columns);
      const { acknowledged, interrupted } = await killWriter(random, 'migrate', urls);
      await settled(database);
      const after = await count(urls[0], columns);
      expect(await count(acknowledged.at(-1).id, columns)).toBe(after);
      if (!interrupted) continue;

      const left = await count(interrupted, columns);
      expect([before, after]).toContain(left);
      const store = await open(interrupted);
      expect((await store.prompts.get('seeded')).versions).toMatchObject([{ template: 'From the application.' }]);
      expect(await store.prompts.save({ name: 'new', template: 'It works.' })).toMatchObject({ version: 1 });
      await store.close();
      figures.interrupted++;
      if (left === before) figures.undone++;
    }
    report(`Kills during migration on ${kind}`, figures);
  });

  test.for(['well', 'locked'])('kill -9 loses only the latest runs, while the store is %s', LONG, async (state) => {
    const [url, cacheDir] = [await freshUrl({ empty: true }), folderWith({})];
    const app = await startApp(url, { cacheDir });
    await app.ask('save', { name: 'greeter', template: 'Greet.' });
    const unlock = state === 'locked' ? await lockTable(url, 'cuecard_runs') : undefined;
    await app.ask('startTraffic');
    await moreCalls([app], 1);
    await app.noted(() => app.notes.at(-1).clockMs > app.notes[0].clockMs + LOSS_MS + 500);
    await sleep(seeded(SEED, kind, state)() * sized(100, 2_000));
    await app.kill();
    await unlock?.();
    await settled(url);

    const next = await inspect(url, { cacheDir });
    await next.flush();
    const stored = new Set(await storedRuns(next, 'greeter'));
    const lost = app.notes.filter(({ id }) => !stored.has(id));
    const oldestMs = app.notes.at(-1).clockMs - (lost[0] ?? app.notes.at(-1)).clockMs;
    // The program's clock ticks ten times a second, and a write takes a moment.
    expect(oldestMs).toBeLessThanOrEqual(LOSS_MS + 200);
    report(`Runs at a kill on ${kind}, ${state}`, { made: app.notes.length, lost: lost.length, oldestMs });
  });
});

/** No version or label may lack its entry in the log, nor an entry its change. */
async function expectLogToAgree(store, prompts) {
  const logged = new Map(prompts.map(({ name }) => [name, { versions: [], labels: {} }]));
  let cursor: string | undefined;
  do {
    const page = await store.prompts.log({ limit: 1000, cursor });
    for (const { action, name, label, version } of page.items) {
      if (action === 'save') logged.get(name).versions.unshift(version);
      else logged.get(name).labels[label] ??= version;
    }
    cursor = page.next;
  } while (cursor);
  expect([...logged.values()]).toEqual(
    prompts.map(({ versions, labels }) => ({ versions: versions.map((_, at) => at + 1), labels })),
  );
}
