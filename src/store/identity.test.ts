import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { closing } from '../../test/support/closing.js';
import { openForTest } from '../../test/support/engines.js';
import { folderWith } from '../../test/support/folder-with.js';
import { runRecord } from '../../test/support/runs.js';
import { startTestServer } from '../../test/support/server.js';
import { eachSqlStore, eachStore } from '../../test/support/stores.js';
import { migrationSql } from './open-store.js';

eachStore(({ open, freshUrl }) => {
  it('has an id that is its own, and the same for everyone who opens it', async () => {
    const url = await freshUrl({ empty: true });
    const id = await (await open(url)).identity();
    expect(id).toMatch(/^[0-9a-f]{32}$/);
    expect(await (await open(url)).identity()).toBe(id);
    expect(await (await open(await freshUrl({ empty: true }))).identity()).not.toBe(id);
  });
});

const versionsOf = async (store, name: string) =>
  (await store.prompts.get(name)).versions.map(({ version }) => version);
const imported = (name: string, version: number, more = {}) => ({
  imports: [{ prompt: { name, template: 'Imported' }, version, ...more }],
});
const seed = (version: number, text: string) =>
  `INSERT INTO prompt_templates (prompt_template_id, name, version, system_prompt) VALUES ('p${version}', 'p', ${version}, '${text}')`;

eachStore(({ kind, open, freshUrl, execute }) => {
  async function storeWith(...templates: string[]) {
    const url = await freshUrl({ empty: true });
    const store = await open(url);
    for (const template of templates) await store.prompts.save({ name: 'p', template });
    return { store, run: (script: string) => execute(url, script) };
  }

  it("gives a deleted version's number to no import, and keeps that through an export", async () => {
    const { store, run } = await storeWith('One', 'Two', 'Three');
    await store.prompts.promote('p', 2);
    await run('DELETE FROM prompt_templates WHERE version > 1');
    const copy = await open();
    await copy.archive.restore(await store.archive.export());
    expect(await copy.identity()).not.toBe(await store.identity());
    for (const target of [store, copy]) {
      for (const version of [2, 3]) {
        await expect(target.prompts.push(imported('p', version), { force: true })).rejects.toThrow(/never given twice/);
      }
      await target.prompts.push(imported('p', 6));
      await target.prompts.push(imported('p', 5));
      expect(await versionsOf(target, 'p')).toEqual([1, 5, 6]);
    }
  });

  it('finds the deleted versions of an export that does not list them', async () => {
    const { store, run } = await storeWith('One', 'Two', 'Three');
    await run('DELETE FROM prompt_templates WHERE version = 2; DELETE FROM cuecard_deleted_versions');
    const copy = await open();
    await copy.archive.restore(await store.archive.export());
    await expect(copy.prompts.push(imported('p', 2))).rejects.toThrow(/never given twice/);
  });

  it('remembers the numbers of seeded rows that were cleared at once', async () => {
    const { store, run } = await storeWith();
    await run(`${seed(1, 'One')}; ${seed(2, 'Two')}`);
    await run(kind === 'postgres' ? 'TRUNCATE prompt_templates' : 'DELETE FROM prompt_templates');
    await expect(store.prompts.push(imported('p', 1))).rejects.toThrow(/never given twice/);
  });

  it("restores a deleted version from its own export, and refuses another store's", async () => {
    const { store, run } = await storeWith('One');
    const own = await text(Readable.from(await store.archive.export()));
    await run('DELETE FROM prompt_templates');
    const other = await storeWith('Other');
    await expect(store.archive.restore(await other.store.archive.export())).rejects.toThrow(/never given twice/);
    await store.archive.restore(own);
    expect(await store.prompts.get('p')).toMatchObject({ labels: { production: 1 }, versions: [{ template: 'One' }] });
  });

  it('keeps a label for the content that it was given to', async () => {
    const { store, run } = await storeWith();
    const replace = (text: string) => run(`DELETE FROM prompt_templates; ${seed(1, text)}`);
    await replace('Approved');
    await store.prompts.promote('p', 1, { label: 'staging' });
    await replace('Something else');
    expect((await store.prompts.get('p')).labels).toEqual({});
    await replace('Approved');
    expect((await store.prompts.get('p')).labels).toEqual({ staging: 1 });
  });

  it("keeps a version's statistics for the content that earned them", async () => {
    const { store, run } = await storeWith();
    const replace = (text: string) => run(`DELETE FROM prompt_templates; ${seed(1, text)}`);
    async function record(correct: number) {
      const [{ hash }] = (await store.prompts.get('p')).versions;
      const made = runRecord({ prompt: { name: 'p', version: 1, hash, reason: 'type' } });
      const feedback = [{ runId: made.id, metric: 'correct', value: correct, createdAt: Date.now() }];
      await store.runs.write({ runs: [made], feedback: [] });
      await store.runs.write({ runs: [], feedback });
    }
    const scored = (estimate: number) => [{ version: 1, runs: 1, feedback: { correct: { n: 1, estimate } } }];

    await replace('Good');
    await record(1);
    await replace('Bad');
    expect((await store.runs.stats('p')).versions).toEqual([]);
    await record(0);
    expect((await store.runs.stats('p')).versions).toMatchObject(scored(0));
    expect(await store.runs.series('p', { step: 'day' })).toMatchObject(scored(0));
    await replace('Good');
    expect((await store.runs.stats('p')).versions).toMatchObject(scored(1));
  });

  it('always has a number for the next version, or says how to get one', async () => {
    const { store, run } = await storeWith('One');
    const save = (template: string) => store.prompts.save({ name: 'p', template }, { force: true });
    await expect(store.prompts.push(imported('p', 2147483647))).rejects.toThrow(/no numbers for later versions/);
    await store.prompts.push(imported('p', 2025013101));
    expect(await save('Two')).toMatchObject({ version: 2025013102 });
    await run(seed(2147483647, 'Last'));
    await expect(save('Three')).rejects.toThrow(/Delete that row/);
    await run('DELETE FROM prompt_templates WHERE version > 2025013101');
    expect(await save('Three')).toMatchObject({ version: 2025013103 });
  });
});

it("signs an editor's import with the editor's name, and believes an admin's", async () => {
  const { api, cuecard } = await closing(startTestServer());
  for (const role of ['editor', 'admin'] as const) {
    await api(role, 'POST', '/api/prompts/push', { batch: imported(role, 1, { createdBy: 'ada' }) });
  }
  expect((await cuecard.prompts.get('editor')).versions).toMatchObject([
    { createdBy: 'editor', note: expect.stringContaining('ada') },
  ]);
  expect((await cuecard.prompts.get('admin')).versions).toMatchObject([{ createdBy: 'ada' }]);
});

/** Each makes a backup with the database's own tools, and gives a function that restores it under open connections. */
const BACKUPS = {
  async sqlite(path: string, file: string) {
    const copy = async (from: string, to: string) => void (await (await closing(new Sqlite(from))).backup(to));
    await copy(path, file);
    return () => copy(file, path);
  },
  async postgres(url: string, file: string) {
    execFileSync('pg_dump', ['--format=custom', '--file', file, url]);
    return async () => void execFileSync('pg_restore', ['--clean', '--single-transaction', '--dbname', url, file]);
  },
};

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  const backUp = (url: string) => BACKUPS[kind](url, join(folderWith(), 'backup'));

  it.each([0, 1, 3])('follows a restored backup that has had %i saves since', async (saves) => {
    const url = await freshUrl({ empty: true });
    const store = await open(url);
    await store.prompts.save({ name: 'kept', template: 'Hi' });
    const [id, restore] = [await store.identity(), await backUp(url)];
    await store.prompts.save({ name: 'lost', template: 'Hi' });
    // It looks at the store only when asked, like an application that was paused.
    const paused = await openForTest(url, { serverless: true });

    await restore();
    const names = ['a', 'b', 'c'].slice(0, saves);
    for (const name of names) await store.prompts.save({ name, template: 'Hi' });
    await paused.refresh();
    expect([...paused.catalog.prompts.keys()].sort()).toEqual([...names, 'kept']);
    expect(await store.identity()).toBe(id);

    const { revision, stamp } = paused.catalog;
    await store.prompts.save({ name: 'next', template: 'Hi' });
    expect(await store.catalog.changes(revision, stamp)).toMatchObject({
      complete: false,
      prompts: [{ name: 'next' }],
    });
  });

  it('gives a release after a restore a webhook id of its own', async () => {
    const url = await freshUrl({ empty: true });
    const { prompts, outbox } = await open(url);
    const claim = () => outbox.claim('endpoint', { since: 0, leaseMs: 60_000 });
    await claim();
    const restore = await backUp(url);
    await prompts.save({ name: 'p', template: 'Hi' });
    const before = await claim();
    await restore();
    await prompts.save({ name: 'p', template: 'Hi' });
    const after = await claim();
    expect(after.entry.id).toBe(before.entry.id);
    expect(after.id).not.toBe(before.id);
  });

  it.each([false, true])(
    "ties 0.1.0's labels to their content, and remembers what was deleted there (by script: %s)",
    async (byScript) => {
      const url = await freshUrl({ empty: true });
      await execute(
        url,
        readFileSync(join(import.meta.dirname, `../../test/fixtures/stores/0.1.0.${kind}.sql`), 'utf8'),
      );
      await execute(url, "DELETE FROM prompt_templates WHERE name = 'grader' AND version = 1");
      if (byScript) await execute(url, await migrationSql(url));
      const { prompts } = await open(url, { migrate: true });
      await expect(prompts.push(imported('grader', 1))).rejects.toThrow(/never given twice/);
      await execute(
        url,
        `DELETE FROM prompt_templates WHERE name = 'grader' AND version = 3; ${seed(3, 'Other').replace("'p'", "'grader'")}`,
      );
      expect((await prompts.get('grader')).labels).toEqual({ production: 2 });
    },
  );
});
