import { chmodSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { folderWith } from '../../../test/support/folder-with.js';
import { StoreError } from '../../core/index.js';
import { Recorder } from './recorder.js';
import { QUEUE } from './run-queue.js';
import { Spool } from './spool.js';

const ended = (id, size = 10) => ({ size, toRecord: () => ({ id }) });

/** The folder of a spool that holds these files. */
function spoolWith(files = {}) {
  const folder = join(folderWith(), 'a.db-spool', 'runs');
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

/** A recorder over a simulated store, which can be down, hang or reject a run. */
function recorderOn(folder?: string) {
  const store = {
    state: 'up',
    batches: [],
    async write({ runs }) {
      if (store.state === 'hanging') await new Promise(() => {});
      if (store.state === 'down') throw new StoreError('No connection.', { retryable: true });
      if (runs.some(({ id }) => id === 'poison')) throw new StoreError('Out of range.', { code: 'value_refused' });
      store.batches.push(runs.map(({ id }) => id));
      return { rejected: runs.filter(({ id }) => id === 'bad').map(({ id }) => ({ id, reason: 'too odd' })) };
    },
  };
  const errors = [];
  const recorder = new Recorder({
    store,
    spool: folder && new Spool({ folder: dirname(folder), identity: async () => 'store' }),
    describe: (run) => run.toRecord(),
    afterWrite: () => {},
    onError: (error) => errors.push(error),
  });
  return { store, recorder, errors };
}

describe('the recorder', () => {
  it('writes by itself, in order and in batches, after its callers have gone on', async () => {
    const { store, recorder } = recorderOn();
    const ids = Array.from({ length: 600 }, (_, id) => id);
    for (const id of ids) recorder.add(ended(id));
    expect(store.batches).toEqual([]);
    await vi.waitFor(() => expect(store.batches.flat()).toEqual(ids));
    expect(store.batches).toHaveLength(3);
  });

  it('keeps up with callers that never let the event loop turn', async () => {
    const { recorder } = recorderOn();
    for (let id = 0; id < 2 * QUEUE.records; id++) await recorder.add(ended(id));
    await recorder.flush(5000);
    expect(recorder.counts).toMatchObject({ stored: 2 * QUEUE.records, lost: 0 });
  });

  it('gives flush a deadline, and still has the runs afterwards', async () => {
    const { store, recorder } = recorderOn();
    store.state = 'down';
    recorder.add(ended('a'));
    await expect(recorder.flush(20)).rejects.toMatchObject({
      code: 'flush_timeout',
      message: expect.stringContaining('No connection'),
    });
    store.state = 'up';
    await recorder.flush(5000);
    expect(store.batches).toEqual([['a']]);
  });

  it.each(['down', 'hanging'])(
    'leaves runs in private files for the next process when the store is %s',
    async (state) => {
      const folder = spoolWith();
      const first = recorderOn(folder);
      first.store.state = state;
      first.recorder.add(ended('a'));
      await first.recorder.close(20);
      expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);

      const next = recorderOn(folder);
      await next.recorder.flush(5000);
      expect([next.store.batches, readdirSync(folder)]).toEqual([[['a']], []]);
    },
  );

  it('sends many small files of the spool in few batches', async () => {
    const files = Array.from({ length: 300 }, (_, id) => [
      `${1000 + id}.json`,
      `{"runs":[{"id":${id}}],"feedback":[]}`,
    ]);
    const { store, recorder } = recorderOn(spoolWith(Object.fromEntries(files)));
    await recorder.flush(5000);
    expect(store.batches.map(({ length }) => length)).toEqual([250, 50]);
  });

  it('loses only the record that makes the store refuse a batch', async () => {
    const folder = spoolWith({ 'other.json': 'null' });
    const { store, recorder } = recorderOn(folder);
    for (const id of ['a', 'b', 'poison', 'c', 'd']) recorder.add(ended(id));
    await expect(recorder.flush(5000)).rejects.toThrow('2 records');
    expect([store.batches.flat(), readdirSync(folder)]).toEqual([['a', 'b', 'c', 'd'], []]);
  });

  it('records though the folder of its spool is closed to it', async () => {
    const folder = folderWith();
    const isRoot = process.geteuid() === 0;
    if (isRoot) process.seteuid(65534);
    else chmodSync(folder, 0);
    onTestFinished(() => (isRoot ? process.seteuid(0) : chmodSync(folder, 0o700)));
    const { store, recorder } = recorderOn(join(folder, 'a.db-spool', 'runs'));
    recorder.add(ended('a'));
    await recorder.flush(5000);
    expect(store.batches).toEqual([['a']]);
  });

  it('spools what no longer fits in memory while a write hangs', async () => {
    const { store, recorder } = recorderOn(spoolWith());
    store.state = 'hanging';
    recorder.add(ended(0));
    void recorder.settle();
    await nextTurn();
    for (const id of [1, 2, 3]) recorder.add(ended(id, QUEUE.characters / 2));
    expect(recorder.counts).toMatchObject({ spooled: 2, queued: 2, lost: 0 });
  });

  it('reports each loss once: a refused run, a damaged file, a full queue, nowhere to park', async () => {
    const folder = spoolWith({ 'torn.json': '{"runs": [' });
    const spooling = recorderOn(folder);
    for (const id of ['bad', 'good']) spooling.recorder.add(ended(id));
    await expect(spooling.recorder.flush(5000)).rejects.toThrow('2 records');
    await spooling.recorder.flush(5000);
    expect(spooling.recorder.counts).toMatchObject({ stored: 1, lost: 2 });

    const { store, recorder, errors } = recorderOn();
    store.state = 'down';
    for (const id of [1, 2, 3]) recorder.add(ended(id, QUEUE.characters / 2));
    expect([recorder.counts.queued, errors[0].code]).toEqual([2, 'runs_lost']);
    await expect(recorder.close(20)).rejects.toThrow('3 records');
  });
});
