import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';
import { newRunId } from '../agent/index.js';

const spending = { cost: null, inputTokens: null, outputTokens: null };
const answer = { output: 'a\0b \ud800', latencyMs: 1, ...spending };
const row = (number, more = {}) => ({
  number,
  variables: {},
  flipped: number % 2 === 0,
  results: [{ score: 1, calls: [{ ...answer, score: 1 }] }],
  ...more,
});

function report(name, createdAt = Date.now()) {
  const figures = { score: 1, low: null, high: null, calls: 1, failed: 0, errors: {}, latencyMs: null, ...spending };
  const version = { ref: name, name, version: 1, hash: 'h', model: 'm', simulated: false, ...figures };
  const counts = { durationMs: 1, rowCount: 1, itemCount: 1, repeats: 1, resumed: 0 };
  return {
    id: newRunId(createdAt),
    createdAt,
    data: 'a.csv',
    scorer: 'match',
    ...counts,
    versions: [version],
    comparisons: [],
    warnings: [],
  };
}

eachStore(({ open }) => {
  it('lists evals, newest first and by prompt', async () => {
    const { evals } = await open();
    const saved = [];
    for (const [at, name] of ['a', 'b', 'a'].entries()) saved.push(await evals.save(report(name, 1000 + at)));
    const first = await evals.list({ limit: 2 });
    expect([...first.items, ...(await evals.list({ cursor: first.next })).items]).toEqual(saved.toReversed());
    expect((await evals.list({ prompt: 'a' })).items).toEqual([saved[2], saved[0]]);
  });

  it('shows rows once their report is saved, and then never changes them', async () => {
    const { evals } = await open();
    const finished = report('a');
    const { id } = finished;
    await evals.addRows(
      id,
      [1, 2, 3, 4, 5].map((number) => row(number)),
    );
    await expect(evals.rows(id)).rejects.toMatchObject({ code: 'eval_not_found' });
    await evals.save(finished);

    expect(await evals.rows(id, { flipped: true, limit: 1 })).toEqual({ items: [row(2)], next: '2' });
    expect(await evals.rows(id, { flipped: true, cursor: '2' })).toEqual({ items: [row(4)], next: null });
    await expect(evals.addRows(id, [row(6)])).rejects.toMatchObject({ code: 'conflict' });
    await expect(evals.save(finished)).rejects.toMatchObject({ code: 'conflict' });
    await evals.remove(id);
    await expect(evals.get(id)).rejects.toMatchObject({ code: 'eval_not_found' });
  });

  it('keeps answers exactly until they are dropped', async () => {
    const { evals } = await open();
    await evals.keepAnswers([
      { key: 'a', answer: { ...answer, output: 'earlier' } },
      { key: 'b', answer },
    ]);
    await evals.keepAnswers([{ key: 'a', answer }]);
    await evals.dropAnswers(['b']);
    expect(await evals.findAnswers(['a', 'b', 'c'])).toEqual([{ key: 'a', answer }]);
  });

  it('deletes the copies of runs that are erased or pruned', async () => {
    const { evals, runs } = await open();
    const records = [1000, 2000, 3000].map((createdAt, at) =>
      runRecord({ id: newRunId(createdAt), createdAt, unit: `user-${at}` }),
    );
    await runs.write({ runs: records, feedback: [] });
    const finished = report('a');
    await evals.addRows(finished.id, [...records.map(({ id, unit }, at) => row(at + 1, { run: id, unit })), row(4)]);
    await evals.save(finished);
    await evals.keepAnswers([{ key: 'k', unit: 'user-1', answer }]);

    await runs.erase({ unit: 'user-1' });
    await runs.prune({ before: 1500 });
    expect((await evals.rows(finished.id)).items.map(({ number }) => number)).toEqual([3, 4]);
    expect(await evals.findAnswers(['k'])).toEqual([]);
  });
});
