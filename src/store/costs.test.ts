import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { seeded } from '../../test/support/random.js';
import { runRecord } from '../../test/support/runs.js';
import { eachSqlStore } from '../../test/support/stores.js';
import { groupBy } from '../data/index.js';
import { SOURCES } from '../record/index.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
/** The month crosses from one of the longest periods into the next. */
const START = 640 * 768 * HOUR - 12 * DAY;

function month() {
  const random = seeded('costs');
  const pick = (...values) => values[Math.floor(random() * values.length)];
  return Array.from({ length: 900 }, () =>
    runRecord({
      createdAt: START + Math.floor(random() * 31 * 24) * HOUR + pick(0, 1234, HOUR - 1),
      name: pick('grader', 'reply'),
      version: pick(0, 1, 2),
      ...(random() < 0.05 && { prompt: null }),
      source: pick('live', 'live', 'live', ...SOURCES),
      environment: pick('production', 'staging'),
      agentId: pick('a', 'b', null),
      model: pick('openai/x', 'ollama/y', null),
      simulated: random() < 0.1,
      tenant: pick('Ärzte', 'Ärzte', 'Ärzte', 'ÄRZTE', 'acme', null),
      tags: pick({}, { feature: 'export' }, { feature: '', plan: 'pro' }, { feature: 'Export' }),
      unit: pick('ann', 'bob', 'cy'),
      cost: pick(null, 0, random() / 100, random()),
    }),
  );
}

const KEYS = {
  prompt: (run) => ({ prompt: run.prompt?.name ?? null }),
  version: (run) => ({ prompt: run.prompt?.name ?? null, version: run.prompt?.version ?? null }),
  model: ({ model }) => ({ model }),
  agent: ({ agentId }) => ({ agent: agentId }),
  tenant: ({ tenant }) => ({ tenant: tenant && expect.stringMatching(new RegExp(`^${tenant}$`, 'i')) }),
  environment: ({ environment }) => ({ environment }),
  'tag:feature': ({ tags }) => ({ tag: tags.feature ?? null }),
  day: ({ createdAt }) => ({ day: new Date(createdAt).toISOString().slice(0, 10) }),
};

function totalOf(runs) {
  const priced = runs.filter(({ cost }) => cost !== null);
  const cost = priced.reduce((sum, run) => sum + run.cost, 0);
  return {
    runs: runs.length,
    cost: priced.length === 0 && runs.length > 0 ? null : expect.closeTo(cost, 9),
    unpriced: runs.length - priced.length,
    simulated: runs.filter(({ simulated }) => simulated).length,
    inputTokens: 100 * runs.length,
    outputTokens: 20 * runs.length,
  };
}

const QUERIES = [
  {},
  { source: 'judge', prompt: 'grader' },
  { since: START + 2 * DAY + 5 * HOUR, until: START + 25 * DAY + 7 * HOUR },
];

async function expectSums(store, all) {
  for (const query of QUERIES) {
    const { source = 'live', prompt, since = 0, until = Infinity } = query;
    const inScope = all.filter(
      (run) => run.createdAt >= since && run.createdAt < until && (!prompt || run.prompt?.name === prompt),
    );
    const runs = inScope.filter((run) => run.source === source);
    for (const [by, keyOf] of Object.entries(KEYS)) {
      const report = await store.runs.costs({ ...query, by });
      const groups = groupBy(runs, (run) => (by === 'tenant' ? run.tenant?.toLowerCase() : JSON.stringify(keyOf(run))));
      expect(report.rows).toHaveLength(groups.size);
      for (const some of groups.values()) expect(report.rows).toContainEqual({ ...keyOf(some[0]), ...totalOf(some) });
      expect(report).toMatchObject({ total: totalOf(runs), complete: true });
      expect(report.sources).toEqual(
        SOURCES.map((source) => ({ source, ...totalOf(inScope.filter((run) => run.source === source)) })),
      );
    }
  }
}

eachSqlStore(({ open, freshUrl, execute }) => {
  it("equal the sums of a month's runs, sent twice, pruned, erased, exported and restored", {
    timeout: 60_000,
  }, async () => {
    const [store, runs] = [await open(), month()];
    for (let at = 0; at < runs.length; at += 150) await store.runs.write({ runs: runs.slice(at, at + 250) });
    await expectSums(store, runs);

    const backup = await text(store.archive.export({ runs: true }));
    expect((await store.runs.prune({ before: START + 20 * DAY })).runs).toBeGreaterThan(500);
    expect((await store.runs.erase({ unit: 'ann' })).runs).toBeGreaterThan(50);
    const copy = await open();
    await copy.archive.restore(await text(store.archive.export({ runs: true })));
    await expectSums(copy, runs);

    await store.archive.restore(backup);
    await expectSums(store, runs);
  });

  it('count the runs of a store, and of an export, from before they were kept', async () => {
    const [url, runs] = [await freshUrl(), month()];
    const old = await open(url);
    await old.runs.write({ runs });
    await execute(url, 'delete from cuecard_costs; delete from cuecard_tag_costs');
    const oldExport = await text(old.archive.export({ runs: true }));
    await execute(
      url,
      "drop table cuecard_costs; drop table cuecard_tag_costs; delete from cuecard_migrations where name like '%costs'",
    );
    await expectSums(await open(url, { migrate: true }), runs);

    const restored = await open();
    await restored.archive.restore(oldExport);
    await restored.runs.prune({ before: START + 20 * DAY });
    await restored.archive.restore(oldExport);
    await expectSums(restored, runs);
  });

  it('widen a period to whole hours, and say so', async () => {
    const { runs } = await open();
    await runs.write({ runs: [-1, 0, HOUR - 1, HOUR].map((at) => runRecord({ createdAt: START + at, cost: 1 })) });
    const report = await runs.costs({ since: START + 10, until: START + 20 });
    expect(report).toMatchObject({ since: START, until: START + HOUR, total: { runs: 2, cost: 2 } });
    await expect(runs.costs({ by: 'user' })).rejects.toThrow('tag:NAME');
  });

  it('show no error of floating-point sums', async () => {
    const { runs } = await open();
    const records = [0.1, 0.2, 0.3].map((cost) => ({ tenant: `t${cost}`, cost }));
    await runs.write({ runs: [...records, { cost: 0 }].map(runRecord) });
    const { rows, total } = await runs.costs({ by: 'tenant' });
    expect([...rows, total].map(({ cost }) => cost)).toEqual([0.3, 0.2, 0.1, 0, 0.6]);
  });

  it('keep only so many values and names of tags, and say that they did', async () => {
    const url = await freshUrl();
    const { runs } = await open(url);
    const run = (tags) => runRecord({ createdAt: START, cost: 1, tags });
    const users = (from, length) => Array.from({ length }, (_, at) => run({ user: `u${from + at}` }));
    await runs.write({ runs: [...users(0, 900), run({})] });
    await runs.write({ runs: users(899, 301) });
    const { rows, complete } = await runs.costs({ by: 'tag:user' });
    expect([rows.length, complete]).toEqual([1002, false]);
    expect([rows[0], ...rows.slice(-2)]).toMatchObject([
      { tag: 'u899', cost: 2 },
      { tag: null, other: true, cost: 200 },
      { tag: null, cost: 1 },
    ]);

    await runs.write({ runs: Array.from({ length: 150 }, (_, at) => run({ [`name${at}`]: 'x' })) });
    expect((await runs.costs({ by: 'tag:name149' })).complete).toBe(false);
    expect((await runs.costs({ by: 'tenant' })).complete).toBe(true);
    expect(await execute(url, 'select 1 from cuecard_tag_costs where span = 1')).toHaveLength(1000 + 99 + 2);
  });

  it('keep what an erased unit cost, under no tag that named it', async () => {
    const { runs, archive } = await open();
    const run = (unit, createdAt) =>
      runRecord({
        unit,
        createdAt,
        cost: 1,
        tenant: 'acme',
        tags: { user: unit, mail: `${unit}@x.test`, plan: 'pro' },
      });
    await runs.write({ runs: [run('ann-7', START), run('ann-7', START + 20 * DAY), run('bob', START)] });
    await runs.erase({ unit: 'ann-7' });
    expect(await text(archive.export({ runs: true }))).not.toContain('ann-7');
    expect((await runs.costs({ by: 'tag:plan' })).rows).toMatchObject([{ tag: 'pro', cost: 3 }]);
    expect((await runs.costs({ by: 'tag:user' })).rows).toMatchObject([{ tag: 'bob' }, { tag: null, cost: 2 }]);
  });

  it("forget a pruned unit's id, and keep a tenant and a tag that only happen to have the same", async () => {
    const { runs } = await open();
    const others = runRecord({ unit: '5', tenant: '17', tags: { project: '17' } });
    await runs.write({ runs: [runRecord({ unit: '17', createdAt: START, tags: { user: '17' } }), others] });
    await runs.prune({ before: START + DAY });
    await runs.erase({ unit: '17' });
    const names = async (by) => (await runs.costs({ by })).rows.map((row) => row.tenant ?? row.tag ?? null);
    expect(await Promise.all(['tenant', 'tag:project', 'tag:user'].map(names))).toEqual([
      ['17', null],
      ['17', null],
      [null],
    ]);
  });
});
