import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../support/folder-with.js';
import { eachStore } from '../support/stores.js';
import { inspect, startApp, storedRuns } from './support/apps.js';
import { lockTable } from './support/lock-table.js';
import { FULL, LONG, report, sized } from './support/size.js';
import { smallDisk } from './support/small-disk.js';

const GREETER = { name: 'greeter', template: 'Greet {{name}}.', variables: { name: 'them' } };

/** Together they are more than the queue may hold and, at the full size, more than the heap. */
const CALLS = sized(800, 8_000);
const LENGTH = 100_000;

test('on a full disk calls go on, and what cannot be kept is counted and reported', LONG, async ({ skip }) => {
  const disk = smallDisk() ?? skip('it takes the right to mount a tmpfs, or prlimit');
  const path = join(disk.folder, 'cuecard.db');
  const app = await startApp(path, { cacheDir: disk.folder, heapMb: 160 });
  await app.ask('save', GREETER);

  disk.fill(app.child.pid);
  await app.ask('burst', CALLS, LENGTH);
  const refused = app.ask('save', { ...GREETER, template: 'Never stored.' });
  await expect(refused).rejects.toMatchObject({ name: 'StoreError', retryable: true });
  const { lost, reported } = await app.ask('recording');
  const { heldMb } = await app.ask('usage');
  expect(lost).toBeGreaterThan(0);
  expect(reported.runs_lost).toBeGreaterThan(0);

  disk.makeRoom(app.child.pid);
  await expect(app.ask('flush')).rejects.toMatchObject({
    code: 'runs_lost',
    message: expect.stringContaining(`${lost} `),
  });
  expect(await app.ask('save', { ...GREETER, template: 'Stored.' })).toMatchObject({ version: 2 });
  expect(await app.ask('recording')).toMatchObject({ queued: 0, lost, stored: CALLS - lost });
  expect(await storedRuns(await inspect(path), 'greeter')).toHaveLength(CALLS - lost);
  report(`A full disk (${disk.kind})`, { calls: CALLS, lost, heldMb });
});

test('while the SQLite file is locked calls go on, and their runs arrive afterwards', LONG, async () => {
  const path = join(folderWith({}), 'cuecard.db');
  const app = await startApp(path, { heapMb: 160 });
  await app.ask('save', GREETER);
  const calls = sized(800, 2_000);

  const unlock = await lockTable(path, 'cuecard_runs');
  await app.ask('burst', calls, LENGTH);
  const { heldMb } = await app.ask('usage');
  expect(await app.ask('recording')).toMatchObject({ stored: 0, lost: 0 });
  const newcomer = await startApp(path);
  const saving = newcomer.ask('save', { ...GREETER, template: 'It waited its turn.' });
  await newcomer.ask('run', 'Hi');

  await unlock();
  expect(await saving).toMatchObject({ version: 2 });
  await Promise.all([app.ask('flush'), newcomer.ask('flush')]);
  expect(await app.ask('recording')).toMatchObject({ queued: 0, lost: 0, stored: calls });
  expect(await storedRuns(await inspect(path), 'greeter')).toHaveLength(calls + 1);
  report('A locked file', { calls, heldMb });
});

// Nothing less than 256 MB shows this, which is too much for the quick size.
if (FULL) {
  test('the spool stops at its limit, and what it holds arrives', LONG, async () => {
    const [path, cacheDir] = [join(folderWith({}), 'cuecard.db'), folderWith({})];
    const app = await startApp(path, { cacheDir, heapMb: 160 });
    await app.ask('save', GREETER);
    const unlock = await lockTable(path, 'cuecard_runs');
    await app.ask('burst', 4_000, LENGTH);
    const files = readdirSync(cacheDir, { recursive: true }).map((name) => statSync(join(cacheDir, name)));
    const spoolMb = files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0) / 2 ** 20;
    expect(spoolMb).toBeLessThanOrEqual(256);

    await unlock();
    await expect(app.ask('flush')).rejects.toMatchObject({ code: 'runs_lost' });
    const { lost } = await app.ask('recording');
    expect(await storedRuns(await inspect(path), 'greeter')).toHaveLength(4_000 - lost);
    report('A full spool', { spoolMb: Math.round(spoolMb), lost });
  });
}

eachStore(({ kind, key, freshUrl, execute }) => {
  const ODD = { nul: 'a\0b', surrogate: 'a\ud800b', huge: 'x'.repeat(sized(3e6, 15e6)) };

  test('an odd run is mended, one that the database refuses is reported, and the others are kept', LONG, async () => {
    const url = await freshUrl();
    const app = await startApp(url, { key });
    await app.ask('save', GREETER);
    await execute(
      url,
      kind === 'postgres'
        ? "alter table cuecard_runs add check (unit <> 'refused')"
        : `create table fussy (unit text check (unit <> 'refused'));
           create trigger fussy after insert on cuecard_runs begin insert into fussy values (new.unit); end`,
    );

    const plain = () => app.ask('run', 'Hi');
    const odd = Object.values(ODD).flatMap((text) => [
      app.ask('run', text),
      app.ask('run', { [text]: [text] }),
      app.ask('run', 'Hi', { context: { name: text } }),
      app.ask('run', 'Hi', { context: { [text]: 1 }, instructions: text }),
      app.ask('run', 'Hi', { unit: text, sessionId: text, domain: text, framework: text }),
      plain(),
    ]);
    const [, ...kept] = await Promise.all([app.ask('run', 'Hi', { unit: 'refused' }), ...odd, plain()]);

    await expect(app.ask('flush')).rejects.toMatchObject({ code: 'runs_lost' });
    expect(await app.ask('recording')).toMatchObject({ queued: 0, lost: 1, reported: { runs_lost: 1 } });
    const cuecard = await inspect(url, { key });
    expect(await storedRuns(cuecard, 'greeter')).toEqual(kept.toSorted());
    expect(await cuecard.runs.get(kept[0])).toMatchObject({
      content: { input: 'a\ufffdb' },
      altered: [expect.any(String)],
    });
  });
});
