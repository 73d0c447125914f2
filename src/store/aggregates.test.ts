// The store keeps running totals. Here they are worked out again from the raw runs, by the formulas in the docs.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachSqlStore } from '../../test/support/stores.js';
import { assign } from '../rollout/index.js';

const HOUR = 3_600_000;
const WINDOW = 10.5 * HOUR;
const GUARDRAILS = ['valid', 'retries', 'latency', 'cost'];
const SIGNALS = {
  valid: ({ outcome }) => (outcome === 'clean' || outcome === 'repaired' ? 1 : 0),
  retries: ({ retryCount }) => retryCount,
  latency: ({ latencyMs }) => Math.log(Math.max(latencyMs, 1)),
  cost: ({ cost }) => (cost === null ? null : Math.log(cost)),
};

const oneIn = (n) => fc.noBias(fc.nat(n - 1)).map((draw) => draw === 0);
const score = fc.constantFrom(0, 0.25, 1);
const call = fc.record({
  unit: fc.noBias(fc.nat(59)).map((index) => `user-${index}`),
  outcome: fc.constantFrom('clean', 'repaired', 'reasked', 'failed'),
  retryCount: fc.nat(2),
  latencyMs: fc.nat(3000),
  cost: fc.option(fc.constantFrom(0.001, 0.02, 0.3)),
  aborted: oneIn(10),
  fromEval: oneIn(10),
  /** Made by a process that has not seen the latest split yet. */
  stale: oneIn(6),
  /** Feedback that arrives before the run, soon after it, and once every window has closed. */
  scores: fc.tuple(...Array(3).fill(fc.option(score, { freq: 2 }))),
});
const batch = fc.record({
  calls: fc.array(call, { minLength: 10, maxLength: 30 }),
  share: fc.option(fc.constantFrom(0.4, 0.7), { freq: 2 }),
  sentTwice: oneIn(3),
});

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => (values.length === 0 ? null : sum(values) / values.length);
const known = (values) => values.filter((value) => value != null);
const near = (value) => (value === null ? null : expect.closeTo(value, 6));
const squares = (values) => sum(values.map((value) => (value - mean(values)) ** 2));

/** Sends a history, an hour a batch and a day ago, and returns each run's feedback by id. */
async function play(store, name, batches) {
  const splits = [];
  const feedback = new Map();
  const late = [];
  for (const [hour, { calls, share, sentTwice }] of batches.entries()) {
    if (share) await store.rollouts.share(name, share);
    splits.push((await store.catalog.changes()).prompts.find((entry) => entry.name === name).rollout);
    const createdAt = Date.now() - (14 - hour) * HOUR;
    const runs = calls.map(({ aborted, fromEval, stale, scores, ...facts }) => {
      const split = (stale && splits.at(-2)) || splits.at(-1);
      const version = assign(split, facts.unit);
      const run = runRecord({
        ...{ name, version, createdAt, ...facts, source: fromEval ? 'eval' : 'live' },
        rollout: { id: split.id, epoch: split.epoch, arm: version, unit: facts.unit },
        ...(aborted && { outcome: 'failed', error: { code: 'aborted', fault: 'caller', message: '' } }),
      });
      const at = [createdAt, createdAt + 1, createdAt + WINDOW + 1];
      const records = scores.map((value, turn) => ({ runId: run.id, metric: 'correct', value, createdAt: at[turn] }));
      feedback.set(run.id, records);
      return run;
    });
    const turn = (index) => runs.map(({ id }) => feedback.get(id)[index]).filter(({ value }) => value !== null);
    await store.runs.write({ runs: [], feedback: turn(0) });
    await store.runs.write({ runs, feedback: turn(1) });
    if (sentTwice) await store.runs.write({ runs, feedback: [...turn(1), ...turn(0)] });
    await store.rollouts.status(name);
    late.push(...turn(2));
  }
  await store.runs.write({ runs: [], feedback: late });
  return feedback;
}

/** Each unit in each epoch that it entered, with its runs there. `runs` are oldest first. */
function unitsOf(runs) {
  const units = [];
  for (const run of runs) {
    const { epoch, arm } = run.rollout;
    const own = units.filter(({ name }) => name === run.unit);
    if (own.every((unit) => unit.epoch < epoch)) {
      units.push({ name: run.unit, epoch, arm, returned: own.length > 0, firstSeen: run.createdAt, runs: [run] });
    } else own.find((unit) => unit.epoch === epoch)?.runs.push(run);
  }
  return units;
}

/** The units of each comparison, of which the last is in force. */
function comparisonsOf(units) {
  const comparisons = [[]];
  for (let epoch = 0; epoch <= Math.max(...units.map((unit) => unit.epoch)); epoch++) {
    const entered = units.filter((unit) => unit.epoch === epoch);
    const returned = entered.filter((unit) => unit.returned).length;
    const restarts = returned > 0 && 3 * returned >= comparisons.at(-1).length;
    comparisons.at(-1).push(...entered.filter((unit) => !unit.returned));
    if (restarts) comparisons.push(entered);
  }
  return comparisons;
}

/** What is left of alpha after a comparison of these units. */
function unspent(alpha, units, arm) {
  const weights = [...new Set(units.map(({ epoch }) => epoch))].map((epoch) => {
    const [a, b] = [1, arm].map(
      (version) => units.filter((unit) => unit.arm === version && unit.epoch === epoch).length,
    );
    return (a * b) / (a + b || 1);
  });
  return (alpha * (1 - alpha)) / Math.sqrt(1 + sum(weights) / 25);
}

function valueOn(metric, run) {
  if (metric === 'correct') return run.feedback.correct;
  return run.error?.code === 'aborted' && metric !== 'latency' && run.retryCount === 0 ? null : SIGNALS[metric](run);
}

function valuesOf(units, { metric, arm, epoch }) {
  const chosen = units.filter((unit) => unit.arm === arm && (epoch === undefined || unit.epoch === epoch));
  return known(chosen.map(({ runs }) => mean(known(runs.map((run) => valueOn(metric, run))))));
}

function intervalOf(comparisons, metric, arm) {
  const units = comparisons.at(-1);
  const relative = metric === 'latency' || metric === 'cost';
  const whole = 0.05 / 2 / (metric === 'correct' ? 1 : GUARDRAILS.length);
  const alpha = comparisons.slice(0, -1).reduce((left, ended) => unspent(left, ended, arm), whole);
  const strata = [...new Set(units.map(({ epoch }) => epoch))].flatMap((epoch) => {
    const [a, b] = [1, arm].map((version) => valuesOf(units, { metric, arm: version, epoch }));
    if (a.length < 2 || b.length < 2) return [];
    const h = (a.length * b.length) / (a.length + b.length);
    const d = mean(b) - mean(a);
    const welch = sum([a, b].map((x) => Math.max(squares(x), relative ? 1e-6 : 1) / (x.length * (x.length - 1))));
    const pooled = (squares(a) + squares(b) + h * d * d) / ((a.length + b.length - 1) * h);
    return { h, d, v: Math.max(welch, pooled) };
  });
  if (strata.length === 0) return { low: null, difference: null };
  const H = sum(strata.map(({ h }) => h));
  const D = sum(strata.map(({ h, d }) => h * d)) / H;
  const SE = Math.sqrt(sum(strata.map(({ h, v }) => h * h * v))) / H;
  const c = Math.sqrt((1 + 25 / H) * (Math.log(1 + H / 25) + 2 * Math.log(1 / alpha)));
  const shown = (value) => near(relative ? Math.expm1(value) : value);
  // Two rates cannot differ by more than 1.
  const least = relative || metric === 'retries' ? -Infinity : -1;
  return { low: shown(Math.max(D - c * SE, least)), difference: shown(D) };
}

function expectArms(arms, comparisons) {
  const units = comparisons.at(-1);
  for (const { version: arm, units: count, metrics } of arms) {
    expect(count).toBe(units.filter((unit) => unit.arm === arm).length);
    for (const report of metrics) {
      const values = valuesOf(units, { metric: report.metric, arm });
      const level = values.length > 0 && report.relative ? Math.exp(mean(values)) : mean(values);
      const interval = arm === 1 ? {} : intervalOf(comparisons, report.metric, arm);
      expect(report).toMatchObject({ n: values.length, mean: near(level), ...interval });
    }
  }
}

function expectStats(versions, runs) {
  for (const stats of versions) {
    const all = runs.filter(({ prompt }) => prompt.version === stats.version);
    const ended = all.filter(({ error }) => error?.code !== 'aborted');
    const measure = (values) => ({ n: known(values).length, estimate: near(mean(known(values))) });
    const scores = known(all.map(({ feedback }) => feedback.correct));
    expect(stats).toMatchObject({
      runs: ended.length,
      aborted: all.length - ended.length,
      valid: measure(ended.map(SIGNALS.valid)),
      retries: measure(ended.map(({ retryCount }) => retryCount)),
      latencyMs: measure(ended.map(({ latencyMs }) => latencyMs)),
      cost: measure(ended.map(({ cost }) => cost)),
      feedback: scores.length === 0 ? {} : { correct: measure(scores) },
    });
  }
}

/** The evidence for a promotion: units whose window has closed, by the last feedback that came inside it. */
function expectSettled({ cells }, units, feedback) {
  const values = units
    .filter(({ firstSeen }) => firstSeen < Date.now() - WINDOW)
    .map(({ runs }) => {
      const timely = (run) =>
        feedback.get(run.id).findLast(({ value, createdAt }) => value !== null && createdAt <= run.createdAt + WINDOW);
      return mean(known(runs.map((run) => timely(run)?.value)));
    });
  const total = (column) => sum(cells.filter(({ metric }) => metric === 'correct').map((cell) => cell[column]));
  expect(total('n')).toBe(known(values).length);
  expect(total('sum')).toBeCloseTo(sum(known(values)), 6);
  expect(total('sumSq')).toBeCloseTo(sum(known(values).map((value) => value ** 2)), 6);
}

eachSqlStore(({ open, freshUrl, execute }) => {
  it('agrees with the raw runs on every figure, whatever the history', async () => {
    const name = 'grader';
    const agrees = async (batches) => {
      // A store takes no earlier runs of a unit that it has erased.
      const url = await freshUrl();
      const store = await open(url);
      for (const template of ['One', 'Two', 'Three']) await store.prompts.save({ name, template });
      const plan = { versions: [2, 3], share: 0.6, metric: 'correct', guardrails: GUARDRAILS, feedbackWindow: WINDOW };
      const { id } = await store.rollouts.start(name, plan);
      const feedback = await play(store, name, batches);
      const stored = async () => (await store.runs.list({ prompt: name, source: 'live', limit: 1000 })).items.reverse();

      expectStats((await store.runs.stats(name)).versions, await stored());
      await store.runs.erase({ unit: batches[0].calls[0].unit });
      const units = unitsOf(await stored());
      expectArms((await store.rollouts.status(name)).arms, comparisonsOf(units));
      await store.rollouts.stop(name);
      const [{ evidence }] = await execute(url, `select evidence from cuecard_rollouts where id = '${id}'`);
      expectSettled(JSON.parse(evidence).settled, units, feedback);
    };
    const histories = fc.array(batch, { minLength: 3, maxLength: 7 });
    await fc.assert(fc.asyncProperty(histories, agrees), { seed: 6, numRuns: 8, endOnFailure: true });
  });
});
