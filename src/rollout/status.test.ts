import { expect, test } from 'vitest';
import { aggregatesOf, constant, planOf, rate } from '../../test/support/rollout-aggregates.js';
import { rolloutStatus } from './status.js';

const statusOf = (plan, arms, record) =>
  rolloutStatus(
    { id: 'r', name: 'grader', plan, state: 'running', aggregates: aggregatesOf(plan, ...arms), ...record },
    0,
  );
const pair = (units, control, challenger, metric = 'valid') =>
  [control, challenger].map((p) => ({ units, [metric]: rate(p) }));

test('figures come in the metrics’ own units', () => {
  const plan = planOf({ guardrails: ['latency', 'cost'] }, { meanCost: 0.01 });
  const arm = (ms, multiple) => ({
    units: 50,
    valid: rate(0.9),
    latency: constant(Math.log(ms)),
    cost: constant(multiple),
  });
  const [control, challenger] = statusOf(plan, [arm(200, 1), arm(220, 0.5)]).arms;
  expect(control).toMatchObject({ role: 'control', share: 0.5, units: 50 });
  expect(control.metrics[0]).toMatchObject({ mean: 0.9, difference: null, verdict: null });
  expect(challenger.metrics).toMatchObject([
    { metric: 'valid', role: 'primary', relative: false, verdict: 'open' },
    { metric: 'latency', mean: expect.closeTo(220), difference: expect.closeTo(0.1), relative: true, verdict: 'safe' },
    { metric: 'cost', mean: 0.005, difference: -0.5, relative: true },
  ]);
});

test('the estimate of units needed is where the same trend does decide', () => {
  const { units, unitsNeeded, summary } = statusOf(planOf(), pair(200, 0.7, 0.75));
  expect(summary).toMatch(/undecided.*about 2,\d00 more units/);
  const at = (factor) => statusOf(planOf(), pair((factor * (units + unitsNeeded)) / 2, 0.7, 0.75)).summary;
  expect(at(1.03)).toMatch(/^A decision is due.*Promoted version 2/);
  expect(at(0.9)).toMatch(/undecided/);
});

test('a gain that still waits for more units is called a lead, whichever way the metric points', () => {
  expect(statusOf(planOf(), pair(60, 0.4, 0.95)).summary).toMatch(/leads version 1 on valid: \+55.0.*not final/);
  expect(statusOf(planOf({ metric: 'failure' }), pair(60, 0.6, 0.05, 'failure')).summary).toMatch(/leads/);
});

test.each([
  [{}, [], null, /too early/],
  [{}, pair(500, 0.5, 0.5), 19_000, /ends inconclusive after 19,000/],
  [{ metric: 'corect' }, pair(500, 0.5, 0.5), null, /No feedback named "corect"/],
  [{ metric: 'correct' }, pair(500, 0.5, 0.8, 'correct'), 0, /feedback window/],
  [{ auto: false }, pair(500, 0.5, 0.8), 0, /Automatic promotion is off/],
  [{ share: 0.1 }, pair(500, 0.5, 0.8), null, /does not match the share/],
])('with %j it says what it waits for', (options, arms, unitsNeeded, summary) => {
  expect(statusOf(planOf(options), arms)).toMatchObject({ unitsNeeded, summary: expect.stringMatching(summary) });
});

test('a rollout that has ended keeps its reason', () => {
  const status = statusOf(planOf(), pair(500, 0.5, 0.8), { state: 'stopped', reason: 'Stopped by hand.', endedAt: 9 });
  expect(status).toMatchObject({ state: 'stopped', summary: 'Stopped by hand.', unitsNeeded: null, endedAt: 9 });
});
