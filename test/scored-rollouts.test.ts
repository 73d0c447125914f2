import { expect, it } from 'vitest';
import { failureOf, openForTest } from './support/engines.js';
import { seeded } from './support/random.js';
import { advanceClock, JUDGE, judgeModel, outage, rolloutTraffic, seedGrader } from './support/scorers.js';
import { eachSqlStore } from './support/stores.js';

const isGood = ({ output }) => output === 'good';

/** A rollout of grader@2 on the scorer `quality`. */
async function start({ url = undefined, judge = undefined, rates, rollout = {}, ...options }) {
  const cuecard = await seedGrader(await openForTest(url, { scorers: { quality: isGood }, onError() {}, ...options }));
  await cuecard.scorers.save({ name: 'quality', prompt: 'grader', judge, sample: 1 });
  await cuecard.rollouts.start('grader', { version: 2, share: 0.5, metric: 'quality', guardrails: [], ...rollout });
  return { cuecard, traffic: rolloutTraffic(cuecard, rates), status: () => cuecard.rollouts.status('grader') };
}

eachSqlStore(({ freshUrl }) => {
  it('promotes on a function as soon as its scores are in, with no feedback window', async () => {
    const { cuecard, traffic, status } = await start({ url: await freshUrl(), rates: [0.5, 0.9] });
    await traffic(210);
    expect(await status()).toMatchObject({ waiting: { for: 'worker' }, summary: expect.stringMatching(/210 scores/) });
    expect((await failureOf(cuecard.scorers.remove('quality'))).code).toBe('rollout_running');
    await cuecard.work();
    expect(cuecard.catalog.prompts.get('grader').labels.production).toBe(2);
    expect((await status()).state).toBe('promoted');
  });
});

it('waits for the scores that were due when it could have decided, and not for later ones', async () => {
  const worker = { dailyCalls: 210 };
  const { cuecard, traffic, status } = await start({
    judge: JUDGE.name,
    model: judgeModel(),
    worker,
    rates: [0.5, 0.9],
  });
  await traffic(260);
  await cuecard.work();
  expect(await status()).toMatchObject({ recommended: null, summary: expect.stringMatching(/50 scores.*cap of 210/) });
  await traffic(200);
  advanceClock(86_400_000);
  await cuecard.work();
  expect((await cuecard.scorers.get('quality')).waiting).toBe(40);
  expect((await status()).recommended).toBe('promote');
});

it('only recommends until the judge is shown better than chance', async () => {
  const { cuecard, traffic, status } = await start({
    judge: JUDGE.name,
    model: judgeModel(),
    rates: [0.4, 0.8],
    rollout: { auto: true },
  });
  const runs = await traffic(210, { manualReviewRequired: true, reviewReasons: ['sample'] });
  await cuecard.work();
  const held = { state: 'running', recommended: 'promote', summary: expect.stringMatching(/better than chance/) };
  expect(await status()).toMatchObject(held);

  const review = (id, approved) =>
    cuecard.runs.review(id, approved ? { verdict: 'approved' } : { verdict: 'corrected', correction: 'good' });
  const coin = seeded(2);
  for (const { id } of runs.slice(0, 80)) await review(id, coin() < 0.5);
  expect(await status()).toMatchObject(held);
  for (const { id, content } of runs.slice(0, 80)) await review(id, isGood(content));
  expect(await status()).toMatchObject({ state: 'promoted', winner: 2 });
});

it('rolls back on any judge', async () => {
  const { cuecard, traffic, status } = await start({ judge: JUDGE.name, model: judgeModel(), rates: [0.95, 0.2] });
  await traffic(80);
  await cuecard.work();
  expect((await status()).state).toBe('rolled-back');
});

it('reads scores that are all low as scores, and not as complaints', async () => {
  const { cuecard, traffic, status } = await start({ rates: [0.05, 0.05] });
  await traffic(60);
  await cuecard.work();
  expect((await status()).arms[1].metrics[0].kind).toBe('scores');
});

it("reaches the same verdict on the same figures through a provider's outage", async () => {
  const endings = [];
  for (const downAfter of [Number.POSITIVE_INFINITY, 0, 205]) {
    let down = true;
    const model = judgeModel(() => (down && model.calls.length > downAfter ? outage() : undefined));
    const { cuecard, traffic, status } = await start({
      judge: JUDGE.name,
      model,
      rates: [0.5, 0.9],
      rollout: { maxUnits: 200 },
    });
    await traffic(240);
    await cuecard.work();
    if (downAfter < 240)
      expect(await status()).toMatchObject({ state: 'running', recommended: null, waiting: { for: 'worker' } });
    down = false;
    advanceClock(3_600_000);
    await cuecard.work();
    const { state, recommended, arms } = await status();
    endings.push({ state, recommended, arms });
  }
  expect(endings[0].recommended).toBe('promote');
  expect(endings).toEqual(Array(3).fill(endings[0]));
});
