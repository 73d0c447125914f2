import { describe, expect, test } from 'vitest';
import { aggregatesOf, constant, planOf, rate } from '../../test/support/rollout-aggregates.js';
import { changeShare, dropArms } from './assign.js';
import { decide } from './decide.js';
import { DAY } from './plan.js';

const arm = (units, valid, more) => ({ units, valid: rate(valid), ...more });
const judge = (options, ...arms) => decide(planOf(options), aggregatesOf(planOf(options), ...arms), 0);

test('a clear gain is promoted, with evidence that makes the same decision again', () => {
  const decision = judge({}, arm(1000, 0.9), arm(1000, 0.95));
  expect(decision).toMatchObject({ action: 'end', state: 'promoted', version: 2 });
  expect(decision.reason).toBe(
    'Promoted version 2. Version 2 (1,000 units) is better than version 1 on valid: +5.0 points (+1.4 to +8.6).',
  );
  const { aggregates, at } = JSON.parse(JSON.stringify(decision.evidence));
  expect(decide(planOf(), aggregates, at)).toEqual(decision);
});

test.each([
  ['a gain on under 100 units', arm(99, 0.1), arm(99, 1), 'running'],
  ['harm', arm(50, 1), arm(50, 0.5), 'rolled-back'],
  ['harm on under 10 units', arm(9, 1), arm(9, 0), 'running'],
  ['a narrow interval around zero', arm(8000, 0.9), arm(8000, 0.9), 'no-difference'],
  ['a wide one at the unit limit', arm(10_000, 0.5), arm(10_000, 0.5), 'inconclusive'],
  ['no data', arm(0, 0), arm(0, 0), 'running'],
])('%s', (_, control, challenger, state) => {
  const decision = judge({}, control, challenger);
  expect(decision.state).toBe(state);
  expect(JSON.parse(JSON.stringify(decision))).toEqual(decision);
  expect(decision.reason).not.toMatch(/NaN|undefined|null/);
});

test('the time limit ends a rollout', () => {
  expect(decide(planOf(), aggregatesOf(planOf()), 28 * DAY).state).toBe('inconclusive');
});

test('a constant metric is no difference', () => {
  const steady = { units: 500, latency: constant(Math.log(300)) };
  expect(judge({ metric: 'latency' }, steady, steady).state).toBe('no-difference');
});

describe('guardrails', () => {
  const latency = (ms) => ({ latency: constant(Math.log(ms)) });

  test('a winner that is much slower is rolled back, and one that is a little slower is not', () => {
    const options = { guardrails: ['latency'] };
    const slow = judge(options, arm(1000, 0.8, latency(100)), arm(1000, 0.95, latency(150)));
    expect(slow.state).toBe('rolled-back');
    expect(slow.reason).toContain('latency: +50.0%');
    expect(judge(options, arm(1000, 0.8, latency(100)), arm(1000, 0.95, latency(110))).state).toBe('promoted');
  });

  test('a winner waits until they are shown safe', () => {
    const review = { review: rate(0.3) };
    const decision = judge({ guardrails: ['review'] }, arm(200, 0.5, review), arm(200, 0.95, review));
    expect(decision.state).toBe('running');
    expect(decision.reason).toContain('Not yet shown safe: review');
  });

  test('an unknown cost does not block, but missing feedback does', () => {
    const arms = [arm(1000, 0.8), arm(1000, 0.95)];
    expect(judge({ guardrails: ['cost'] }, ...arms).reason).toMatch(/^Promoted.*cost is unknown/);
    expect(judge({ guardrails: ['polite'] }, ...arms).reason).toMatch(/^Version 2.*No feedback named "polite"/);
  });

  test('cost is guarded even when nothing was known of it at the start', () => {
    const cost = (dollars) => ({ cost: constant(Math.log(dollars)) });
    expect(judge({ guardrails: ['cost'] }, arm(500, 0.8, cost(0.001)), arm(500, 1, cost(0.003))).state).toBe(
      'rolled-back',
    );
  });
});

describe('several challengers', () => {
  const plan = planOf({ versions: [2, 3] });

  test('the highest gain wins, also where lower is better', () => {
    expect(judge({ versions: [2, 3] }, arm(1000, 0.5), arm(1000, 0.7), arm(1000, 0.8)).version).toBe(3);
    const failing = (p) => ({ units: 1000, failure: rate(p) });
    expect(judge({ versions: [2, 3], metric: 'failure' }, failing(0.5), failing(0.1), failing(0.3)).version).toBe(2);
  });

  test('a harmful one is dropped once, and the other goes on', () => {
    const aggregates = aggregatesOf(plan, arm(100, 0.9), arm(100, 0.3), arm(100, 0.9));
    expect(decide(plan, aggregates, 0)).toMatchObject({ action: 'drop', harmful: [2] });
    aggregates.epochs.push(dropArms(aggregates.epochs[0], [2]));
    const decision = decide(plan, aggregates, 0);
    expect(decision).toMatchObject({ action: 'continue', harmful: [], alarm: false });
    expect(decision.evidence.arms.map(({ dropped }) => dropped)).toEqual([false, true, false]);
  });
});

test('the ratio alarm holds a promotion, stays on, and never holds a rollback', () => {
  expect(judge({}, arm(1000, 0.5), arm(600, 0.95))).toMatchObject({ action: 'continue', alarm: true });
  expect(judge({}, arm(1000, 0.95), arm(600, 0.5)).state).toBe('rolled-back');
  const balanced = aggregatesOf(planOf(), arm(1000, 0.5), arm(1000, 0.95));
  expect(decide(planOf(), { ...balanced, alarm: true }, 0)).toMatchObject({ action: 'continue', alarm: true });
});

test('with automation off, decisions are only recommended', () => {
  const [good, bad] = [arm(1000, 0.95), arm(1000, 0.5)];
  expect(judge({ auto: false }, bad, good)).toMatchObject({ action: 'continue', recommended: 'promote', version: 2 });
  expect(judge({ auto: false }, good, bad)).toMatchObject({ action: 'continue', recommended: 'roll-back' });
  expect(judge({ auto: { promote: false } }, good, bad).state).toBe('rolled-back');
});

describe('after a change of share', () => {
  const plan = planOf();
  /** A first epoch, and a second to which these units came back. */
  function returning(first, second) {
    const [before, after] = [first, second].map((arms) => aggregatesOf(plan, ...arms));
    const moved = (counts) => counts.map((count) => ({ ...count, epoch: 1, returned: true }));
    const epochs = [...before.epochs, changeShare(before.epochs[0], 0.51)];
    const tally = { units: [...before.units, ...moved(after.units)], cells: [...before.cells, ...moved(after.cells)] };
    return decide(plan, { epochs, ...tally, alarm: false }, 0);
  }
  const level = [arm(300, 0.8), arm(300, 0.8)];

  test('no unit counts twice, and a restart has a wider interval than a fresh start', () => {
    const few = returning(level, [arm(90, 0.8), arm(90, 0.8)]);
    expect(few.evidence.arms[1].metrics).toEqual(judge({}, ...level).evidence.arms[1].metrics);
    const [, restarted] = returning(level, level).evidence.arms;
    expect(restarted.units).toBe(300);
    expect(restarted.metrics[0].high).toBeGreaterThan(few.evidence.arms[1].metrics[0].high);
  });

  test('harm from before a restart still rolls back', () => {
    expect(returning([arm(300, 0.8), arm(300, 0.5)], level).state).toBe('rolled-back');
  });

  test("the alarm goes off if one version's users do not come back", () => {
    expect(returning(level, [arm(300, 0.5), arm(120, 1)])).toMatchObject({ state: 'running', alarm: true });
  });
});

describe('late feedback', () => {
  const plan = planOf({ metric: 'correct' });
  const rated = (units, p, n) => ({ units, correct: rate(p, n) });

  test('promotion waits for the window, and rollback does not', () => {
    const gain = aggregatesOf(plan, rated(1000, 0.5), rated(1000, 0.8));
    expect(decide(plan, gain, 0).state).toBe('running');
    expect(decide(plan, { ...gain, settled: gain }, DAY).state).toBe('promoted');
    expect(decide({ ...plan, feedbackWindow: 0 }, gain, 0).state).toBe('promoted');
    expect(decide(plan, aggregatesOf(plan, rated(1000, 0.8), rated(1000, 0.5)), 0).state).toBe('rolled-back');
  });

  test('units inside their window do not use up the limit', () => {
    expect(decide(plan, aggregatesOf(plan, rated(50_000, 0.5), rated(50_000, 0.8)), 0).state).toBe('running');
  });

  test('promotion is held when one version gets feedback less often', () => {
    const options = { metric: 'correct', feedbackWindow: 0 };
    expect(judge(options, rated(1000, 0.5, 600), rated(1000, 0.9, 300)).state).toBe('running');
    expect(judge(options, rated(1000, 0.5, 310), rated(1000, 0.9, 300)).state).toBe('promoted');
  });
});
