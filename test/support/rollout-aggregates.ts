import { openRollout, planRollout } from '../../src/rollout/index.js';

/** A plan against version 1 at an even split, with no guardrails unless the options name some. */
export function planOf(options = {}, facts = {}) {
  const { versions = [2] } = options;
  const defaults = { versions, share: versions.length / (versions.length + 1), guardrails: [] };
  return planRollout({ ...defaults, ...options }, { control: 1, hasSchema: true, now: 0, ...facts });
}

/** The moments of `n` units at a rate, or at a constant value. */
export const rate = (p, n) => (units) => ({ n: n ?? units, sum: p * (n ?? units), sumSq: p * (n ?? units) });
export const constant = (value) => (n) => ({ n, sum: value * n, sumSq: value * value * n });

/** One epoch's aggregates from `{ units, ...metrics }` for each arm, the control first. */
export function aggregatesOf(plan, ...arms) {
  return {
    epochs: [openRollout('r', plan)],
    units: arms.map(({ units }, index) => ({ version: index + 1, epoch: 0, n: units })),
    cells: arms.flatMap(({ units, ...metrics }, index) =>
      Object.entries(metrics).map(([metric, moments]) => ({ version: index + 1, epoch: 0, metric, ...moments(units) })),
    ),
    alarm: false,
  };
}
