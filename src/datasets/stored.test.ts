import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { evalEngine } from '../../test/support/evals.js';
import { eachStore } from '../../test/support/stores.js';
import { evaluate } from '../index.js';

const row = (input) => ({ input, expected: input.toUpperCase() });
const inputsOf = async (cuecard, ref) => (await cuecard.datasets.rows(ref)).items.map(({ input }) => input);

/** Three runs by three users. The model echoes, and the first two runs are corrected to capitals. */
async function recorded(options = {}) {
  const { cuecard, server } = await evalEngine([{ template: 'On {{topic}}' }], (_, last) => last, options);
  const ids = [];
  for (const input of ['ann', 'bob', 'cy']) {
    ids.push((await cuecard.run({ prompt: { id: 'p' } }, input, { context: { topic: 'tea' }, unit: input })).id);
  }
  await cuecard.runs.review(ids[0], { verdict: 'corrected', correction: 'ANN' });
  await cuecard.runs.review(ids[1], { verdict: 'corrected', correction: 'BOB' });
  return { cuecard, server, ids };
}

eachStore(({ freshUrl, key, execute }) => {
  const open = async () => openForTest(await freshUrl(), { key });

  it('makes a revision for each change, keeps the old ones, and stores each row once', async () => {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { key });
    const { datasets } = cuecard;
    const first = await datasets.add('a/b', { rows: [row('a'), row('b'), row('a')], note: 'start' });
    expect(first).toMatchObject({ revision: 1, rowCount: 2, added: 2, duplicates: 1 });
    expect(await datasets.add('a/b', { rows: [{ expected: 'A', input: 'a' }] })).toMatchObject({
      revision: 1,
      added: 0,
    });
    await datasets.add('a/b', { file: { text: 'input,expected\nb,B\nc,C\n' } });
    await datasets.removeRows('a/b', [(await datasets.rows('a/b')).items[0].id]);
    await datasets.add('a/b', { rows: [row('c'), row('d')], replace: true });

    const held = await Promise.all([1, 2, 3, 4].map((revision) => inputsOf(cuecard, `a/b@${revision}`)));
    expect(held.map((inputs) => inputs.join(''))).toEqual(['ab', 'abc', 'bc', 'cd']);
    expect(await execute(url, 'select id from cuecard_dataset_rows')).toHaveLength(4);
    expect((await datasets.list()).items).toMatchObject([{ name: 'a/b', revision: 4, rowCount: 2, missing: 0 }]);
    expect((await datasets.revisions('a/b', { cursor: '2' })).items).toMatchObject([{ revision: 1, note: 'start' }]);
    expect((await failureOf(datasets.removeRows('a/b', ['none']))).code).toBe('row_not_found');

    await datasets.remove('a/b');
    expect((await datasets.list()).items).toEqual([]);
    expect((await datasets.add('a/b', { rows: [row('z')] })).revision).toBe(5);
    expect((await failureOf(datasets.get('a/b@1'))).code).toBe('dataset_not_found');
  });

  it('searches values and not keys, pages from either end, and lists by a prefix', async () => {
    const { datasets } = await open();
    const rows = Array.from({ length: 1200 }, (_, at) => ({ input: `${at}`, topic: at % 500 ? 'tea' : ['CAFÉ'] }));
    for (const name of ['a_/d', 'ab/d']) await datasets.add(name, { rows });
    const query = { search: 'café', newestFirst: true, limit: 2 };
    const first = await datasets.rows('ab/d', query);
    expect(first.items).toMatchObject([{ input: '1000' }, { input: '500' }]);
    const second = await datasets.rows('ab/d', { ...query, cursor: first.next });
    expect(second).toMatchObject({ items: [{ input: '0' }], next: null });
    expect((await datasets.rows('ab/d', { search: 'topic' })).items).toEqual([]);
    expect((await datasets.list({ prefix: 'a_/' })).items).toMatchObject([{ name: 'a_/d' }]);
  });

  it('edits a row and takes a change back, unless those rows have changed since', async () => {
    const cuecard = await open();
    const { datasets } = cuecard;
    await datasets.add('d', { rows: [row('a'), row('b')] });
    const [a, b] = (await datasets.rows('d')).items;
    const edit = () => datasets.addRows('d', [{ input: 'c', variables: {} }], { insteadOf: [a.id] });
    expect(await edit()).toMatchObject({ revision: 2, added: 1, removed: 1 });
    expect((await failureOf(edit())).code).toBe('row_not_found');
    await datasets.removeRows('d', [b.id]);
    expect((await failureOf(datasets.revert('d', { revision: 1 }))).code).toBe('conflict');
    await datasets.revert('d', { revision: 2 });
    expect(await inputsOf(cuecard, 'd')).toEqual(['a']);
    await datasets.revert('d', { revision: 3 });
    expect(await inputsOf(cuecard, 'd')).toEqual(['a', 'b']);
    expect((await failureOf(datasets.revert('d', { revision: 3 }))).code).toBe('conflict');
    expect((await failureOf(datasets.remove('d', { expectedRevision: 4 }))).code).toBe('conflict');
  });

  it('neither brings back an erased row, nor adds a run whose review was not seen', async () => {
    const { cuecard, ids } = await recorded({ url: await freshUrl(), key });
    const { datasets } = cuecard;
    expect((await failureOf(datasets.add('d', { run: ids[0], expectedReviewedAt: 0 }))).code).toBe('conflict');
    await datasets.add('d', { run: ids[2], expectedReviewedAt: 0 });
    await datasets.add('d', { rows: [row('a')], replace: true });
    await cuecard.runs.erase({ unit: 'cy' });
    await datasets.revert('d', { revision: 2 });
    expect(await inputsOf(cuecard, 'd')).toEqual([]);
  });

  it('gives changes that come together a revision each', async () => {
    const { datasets } = await open();
    const changes = await Promise.all([...'abcd'].map((input) => datasets.add('d', { rows: [row(input), row('x')] })));
    expect(changes.map(({ revision }) => revision).sort()).toEqual([1, 2, 3, 4]);
    expect((await datasets.get('d')).rowCount).toBe(5);
  });

  it('keeps copies of runs through pruning, and erases them from every revision and eval', async () => {
    const { cuecard, ids } = await recorded({ url: await freshUrl(), key });
    await cuecard.datasets.add('d', { runs: { prompt: 'p', review: 'corrected' } });
    await cuecard.runs.review(ids[0], { verdict: 'corrected', correction: 'ann' });
    expect(await cuecard.datasets.add('d', { run: ids[0] })).toMatchObject({ rowCount: 2, added: 1, removed: 1 });
    await cuecard.runs.prune({ before: Date.now() + 60_000 });

    const { id } = await evaluate(cuecard, { versions: ['p'], dataset: 'd' });
    expect(await cuecard.evals.get(id)).toMatchObject({
      dataset: { name: 'd', revision: 2 },
      versions: [{ score: 0.5 }],
    });
    expect((await cuecard.evals.rows(id)).items).toHaveLength(2);

    await cuecard.runs.erase({ unit: 'ann' });
    expect([await inputsOf(cuecard, 'd@1'), await inputsOf(cuecard, 'd@2')]).toEqual([['bob'], ['bob']]);
    expect((await cuecard.evals.rows(id)).items).toMatchObject([{ input: 'bob' }]);
    const again = await evaluate(cuecard, { versions: ['p'], dataset: 'd@1' });
    expect(again.warnings.join()).toContain('d@1 has lost 1 row');
  });

  it('travels in an export, with its copies of runs only if runs do', async () => {
    const { cuecard } = await recorded({ url: await freshUrl(), key });
    await cuecard.datasets.add('d', { rows: [row('a')] });
    await cuecard.datasets.add('d', { runs: { unit: 'bob' } });
    const [plain, full] = [await text(cuecard.export()), await text(cuecard.export({ runs: true }))];
    expect(plain).not.toContain('bob');

    const other = await open();
    await other.restore(plain);
    expect(await other.datasets.get('d')).toMatchObject({ revision: 2, rowCount: 1, missing: 1 });
    await other.restore(full);
    expect(await other.datasets.rows('d')).toEqual(await cuecard.datasets.rows('d'));
    await other.datasets.add('d', { rows: [row('z')], replace: true });
    await other.restore(full);
    expect(await inputsOf(other, 'd')).toEqual(['z']);
  });
});

describe('an eval of a dataset', () => {
  it("types a spreadsheet's cells, and leaves JSON's and a run's as they are", async () => {
    const template = '{{#if vip}}vip{{else}}plain{{/if}}';
    const { cuecard } = await evalEngine([{ template }], (system) => system);
    const { id } = await cuecard.run({ prompt: { id: 'p' } }, 'd', { context: { vip: 'FALSE' } });
    await cuecard.runs.review(id, { verdict: 'approved' });
    await cuecard.datasets.add('d', { file: { text: 'input;VIP;expected\na;FALSE;plain\n' } });
    await cuecard.datasets.add('d', { file: { text: 'input,Vip,expected\nb,TRUE,vip\n' } });
    await cuecard.datasets.add('d', { rows: [{ input: 'c', vip: 'FALSE', expected: 'vip' }] });
    await cuecard.datasets.add('d', { run: id });

    const file = await cuecard.datasets.export('d', { format: 'csv' });
    for (const source of [{ dataset: 'd' }, { data: file }]) {
      const { rows } = await evaluate(cuecard, { versions: ['p'], ...source });
      expect(rows.map(({ results }) => results[0].score)).toEqual([1, 1, 1, 1]);
    }
  });

  it('matches only reviewed runs, or else says that it measures agreement', async () => {
    const { cuecard, ids } = await recorded();
    await cuecard.datasets.add('d', { run: ids[2] });
    await cuecard.datasets.add('d', { runs: {} });
    const unreviewed = await evaluate(cuecard, { versions: ['p'], dataset: 'd@1' });
    expect([unreviewed.versions[0].score, unreviewed.warnings[0]]).toEqual([
      1,
      expect.stringContaining('not accuracy'),
    ]);
    const mixed = await evaluate(cuecard, { versions: ['p'], dataset: 'd' });
    expect(mixed.warnings).toContain('Only 2 of its 3 rows have an expected value.');
    // The evals' own runs are not live.
    expect((await cuecard.datasets.add('d', { runs: { prompt: 'p' } })).added).toBe(0);
  });

  it('stores no row of a unit that is erased while it runs', async () => {
    const { cuecard } = await recorded();
    await cuecard.datasets.add('d', { runs: {} });
    const scorer = async ({ input }) => Boolean(input === 'cy' && (await cuecard.runs.erase({ unit: 'ann' })));
    const { id } = await evaluate(cuecard, { versions: ['p'], dataset: 'd', scorer, concurrency: 1 });
    expect((await cuecard.evals.rows(id)).items.map(({ input }) => input)).toEqual(['bob', 'cy']);
  });
});

describe('adding', () => {
  it('leaves out a run that was erased after it was read', async () => {
    const { cuecard } = await recorded();
    await cuecard.datasets.add('d', { runs: {} });
    const { items } = await cuecard.datasets.rows('d');
    await cuecard.runs.erase({ unit: 'ann' });
    await cuecard.datasets.addRows('d', items, { fromRuns: true });
    expect(await inputsOf(cuecard, 'd')).toEqual(['bob', 'cy']);
  });

  it('takes an export of runs, whose rows an erasure still reaches', async () => {
    const { cuecard } = await recorded();
    const other = await openForTest();
    await other.datasets.add('d', { rows: (await cuecard.runs.list()).items });
    await other.runs.erase({ unit: 'ann' });
    expect((await other.datasets.rows('d')).items).toMatchObject([{ input: 'cy' }, { input: 'bob', expected: 'BOB' }]);
  });

  it('warns of a row with no expected value among others, such as a total', async () => {
    const file = { name: 'cases.csv', text: 'input,expected\na,A\nTotal,\n' };
    const { warnings } = await (await openForTest()).datasets.add('d', { file });
    expect(warnings).toEqual(['cases.csv has 1 row with no expected value. The first is line 3.']);
  });

  it('redacts every part of a row, and stores nothing if the hook throws or content is off', async () => {
    const redact = (value, path) => {
      if (value === 'boom') throw new Error('no');
      return ['variables.email', 'output.name'].includes(path) ? '[hidden]' : value;
    };
    const { datasets } = await openForTest(':memory:', { redact, onError() {} });
    const rows = [
      { input: 'I am Ada Byron, ada@example.com', email: 'ada@example.com', expected: { name: 'Ada Byron' } },
    ];
    await datasets.add('d', { rows });
    expect(JSON.stringify((await datasets.rows('d')).items)).not.toMatch(/ada@|Byron/);
    await expect(datasets.add('d', { rows: [row('a'), row('boom')] })).rejects.toThrow('hook threw');
    expect((await datasets.get('d')).rowCount).toBe(1);

    const metrics = await openForTest(':memory:', { capture: 'metrics' });
    await expect(metrics.datasets.add('d', { rows })).rejects.toThrow("capture: 'metrics'");
  });

  it.each([
    ['d', {}, 'Give one of'],
    ['d', { rows: [row('a')], runs: {} }, 'Give one of'],
    ['d', { rows: [] }, 'has no rows'],
    ['d', { runs: { promt: 'p' } }, 'cannot have "promt"'],
    ['d', { runs: { prompt: 'none' } }, 'No runs match'],
    ['d', { rows: [row('a')], replaced: true }, 'cannot have "replaced"'],
    ['d', { file: { text: '{"input": 12345678901234567890}' } }, 'too many digits'],
    ['d', { file: { text: 'input,_cuecard\na,{\n' } }, 'line 2: "_cuecard" is damaged'],
    ['d@2', { rows: [row('a')] }, 'no "@"'],
  ])('to %s refuses %j', async (name, options, message) => {
    await expect((await openForTest()).datasets.add(name, options)).rejects.toThrow(message);
  });
});
