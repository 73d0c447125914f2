import { expect, test } from 'vitest';
import { signalValues } from './metrics.js';
import { planRollout } from './plan.js';

const plan = (options, facts) =>
  planRollout({ version: 2, ...options }, { control: 1, hasSchema: true, now: 5, ...facts });

test('the defaults need no labels', () => {
  expect(plan({}, { meanCost: 0.002 })).toEqual({
    control: 1,
    challengers: [2],
    share: 0.1,
    metric: 'valid',
    margin: 0.02,
    guardrails: [
      { metric: 'failure', tolerance: 0.03 },
      { metric: 'aborted', tolerance: 0.03 },
      { metric: 'latency', tolerance: Math.log(1.2) },
      { metric: 'cost', tolerance: 0.2 },
    ],
    guardsAllFeedback: true,
    needsFeedback: false,
    hashes: {},
    modelChanges: {},
    costReference: 0.002,
    feedbackWindow: 86_400_000,
    auto: { promote: true, rollback: true },
    maxUnits: 20_000,
    maxDays: 28,
    startedAt: 5,
  });
});

test('the primary metric is not its own guardrail, and signals may be spelled as their columns are', () => {
  const { metric, guardrails } = plan({
    metric: 'Latency',
    guardrails: ['latencyMs', 'hallucination_risk', 'isRight'],
  });
  expect([metric, ...guardrails.map((it) => it.metric)]).toEqual(['latency', 'ungrounded', 'isRight']);
});

test('the margin shrinks where invalid replies are rare', () => {
  expect(plan({}, { validRate: 0.98 }).margin).toBeCloseTo(0.008, 6);
  expect(plan({}, { validRate: 0.8 }).margin).toBe(0.02);
});

test.each([
  [{ metric: 'confidence' }, /Confidence cannot/],
  [{ guardrails: ['Confidence'] }, /Confidence cannot/],
  [{ metric: 'ungrounded' }, /only be a guardrail/],
  [{ metric: 'hallucinationRisk' }, /only be a guardrail/],
  [{ metric: '' }, /must be a name/],
  [{ version: 1 }, /already live/],
  [{ version: undefined }, /Name the challenger/],
  [{ versions: [3] }, /not both/],
  [{ version: undefined, versions: [] }, /1 to 20/],
  [{ version: 2.5 }, /version number/],
  [{ guardrails: 'cost' }, /list/],
  [{ feedbackWindow: -1 }, /feedbackWindow/],
  [{ metric: 'correct', maxDays: 1 }, /before any feedback/],
  [{ maxUnits: 50 }, /at least 200/],
  [{ maxDays: 0 }, /maxDays/],
])('%j is refused', (options, message) => {
  expect(() => plan(options)).toThrow(message);
});

test('a prompt with no schema must name its metric', () => {
  expect(() => plan({}, { hasSchema: false })).toThrow(/no output schema/);
  expect(plan({ metric: 'helpful' }, { hasSchema: false }).metric).toBe('helpful');
});

const run = { outcome: 'repaired', retries: 0, latencyMs: 0.2, cost: null, reviewReasons: [], ungrounded: null };

test('a run gives values for the signals that it knows', () => {
  const priced = plan({}, { meanCost: 0.01 });
  expect(signalValues(priced, run)).toEqual({ valid: 1, failure: 0, latency: 0 });
  expect(signalValues(priced, { ...run, outcome: 'failed', cost: 5 })).toMatchObject({
    valid: 0,
    failure: 1,
    cost: 10,
  });
  expect(signalValues(priced, { ...run, outcome: 'reasked' })).toMatchObject({ valid: 0, failure: 0 });
});

test('reviews that confidence triggers can block a promotion, but never drive one', () => {
  const unsure = { ...run, reviewReasons: ['confidence'] };
  expect(signalValues(plan({ guardrails: ['review'] }), unsure).review).toBe(1);
  expect(signalValues(plan({ metric: 'review' }), unsure).review).toBe(0);
  expect(signalValues(plan({ metric: 'review' }), { ...run, reviewReasons: ['custom'] }).review).toBe(1);
});
