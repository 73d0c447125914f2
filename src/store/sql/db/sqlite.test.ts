import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished } from 'vitest';
import { openStore } from '../../index.js';

function freshPath(): string {
  const folder = mkdtempSync(join(tmpdir(), 'cuecard-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return join(folder, 'cuecard.db');
}

async function open(path: string) {
  const store = await openStore(path);
  onTestFinished(() => store.close());
  return store;
}

it('makes its folder, and files that only their owner can read', async () => {
  const path = join(freshPath(), 'nested', 'cuecard.db');
  await (await open(path)).prompts.save({ name: 'a', template: 'Hi' });
  const modes = readdirSync(dirname(path)).map((file) => statSync(join(dirname(path), file)).mode & 0o777);
  expect(modes).toEqual([0o600, 0o600, 0o600]);
});

it("closes another program's file to others once, and then leaves its permissions to the operator", async () => {
  const path = freshPath();
  new Sqlite(path).exec('create table orders (id)').close();
  chmodSync(path, 0o644);
  await open(path);
  expect(['', '-wal', '-shm'].map((suffix) => statSync(path + suffix).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  chmodSync(path, 0o640);
  await open(path);
  expect(statSync(path).mode & 0o777).toBe(0o640);
});

it('keeps stores in memory apart', async () => {
  const [a, b] = [await open(':memory:'), await open(':memory:')];
  await a.prompts.save({ name: 'a', template: 'Hi' });
  expect([(await a.prompts.list()).total, (await b.prompts.list()).total]).toEqual([1, 0]);
});

it('waits for a lock without blocking the thread or its own reads', async () => {
  const path = freshPath();
  const store = await open(path);
  const other = new Sqlite(path).exec('begin immediate');
  const saving = store.prompts.save({ name: 'a', template: 'Hi' });
  await sleep(50);
  expect((await store.prompts.list()).total).toBe(0);
  other.exec('commit').close();
  expect(await saving).toMatchObject({ version: 1 });
});

it('leaves a file that is not a database alone, and names it', async () => {
  const path = freshPath();
  writeFileSync(path, 'Notes that are not a database.');
  await expect(openStore(path)).rejects.toThrow(`${path} failed: file is not a database`);
  expect(readFileSync(path, 'utf8')).toBe('Notes that are not a database.');
});

it.skipIf(spawnSync('sqlite3', ['-version']).error)('takes a seed from the sqlite3 shell', async () => {
  const path = freshPath();
  const store = await open(path);
  const { revision } = await store.catalog.changes();
  execFileSync('sqlite3', [
    path,
    "INSERT INTO prompt_templates (prompt_template_id, system_prompt) VALUES ('a', 'Hi')",
  ]);
  expect((await store.catalog.changes(revision)).prompts).toMatchObject([{ name: 'a' }]);
});

it.each([
  '',
  'file:./dev.db',
  'mysql://me:hunter2@127.0.0.1/db',
  'postgres:/me:hunter2@127.0.0.1/db',
  'host=127.0.0.1 password=hunter2',
])('does not take "%s" for a file', async (address) => {
  await expect(openStore(address)).rejects.toMatchObject({
    code: 'invalid_input',
    message: expect.not.stringContaining('hunter2'),
  });
});
