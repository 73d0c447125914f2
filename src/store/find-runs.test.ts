import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';

eachStore(({ open }) => {
  it("finds runs by part of a prompt's name, and by a short id", async () => {
    const store = await open();
    const runs = ['École/grader', 'support/Grader', 'other'].map((name, at) =>
      runRecord({
        createdAt: Date.now() - 1000 * at,
        unit: 'u',
        tenant: 't',
        prompt: { name, version: 1, hash: 'h', reason: 'reference' },
      }),
    );
    await store.runs.write({ runs, feedback: [] });
    const found = async (filter) =>
      (await store.runs.list(filter)).items.map(({ id }) => runs.findIndex((it) => it.id === id));
    for (const also of [{}, { unit: 'u' }, { tenant: 't' }]) {
      expect(await found({ ...also, promptSearch: 'GRAD' })).toEqual([0, 1]);
      expect(await found({ ...also, promptSearch: 'grader écol' })).toEqual([0]);
      expect(await found({ ...also, promptSearch: '%' })).toEqual([]);
      expect(await found({ ...also, shortId: runs[1].id.slice(-8) })).toEqual([1]);
      expect(await found({ ...also, shortId: runs[1].id.slice(-8), prompt: 'other' })).toEqual([]);
    }
  });
});
