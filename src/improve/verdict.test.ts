import { expect, it } from 'vitest';
import { seededRandom } from './random.js';
import { alphaFor, isWithinMargin } from './verdict.js';

/** How often a model is called as good that loses these shares of the rows, and wins these. */
function timesAsGood({ rows, loses, wins }) {
  const random = seededRandom(rows);
  const difference = (toss) => (toss < loses ? -1 : toss < loses + wins ? 1 : 0);
  const tries = Array.from({ length: 200 }, () => Array.from({ length: rows }, () => difference(random())));
  return tries.filter((differences) => isWithinMargin(differences, { margin: 0.05, alpha: alphaFor(1) })).length / 200;
}

it.each([20, 80, 200])('rarely calls a model as good that loses the margin, on %i rows', (rows) => {
  expect(timesAsGood({ rows, loses: 0.05, wins: 0 })).toBeLessThanOrEqual(0.05);
  expect(timesAsGood({ rows, loses: 0.15, wins: 0.1 })).toBeLessThanOrEqual(0.05);
});

it('mostly calls an equal model as good on 300 rows', () => {
  expect(timesAsGood({ rows: 300, loses: 0.03, wins: 0.03 })).toBeGreaterThan(0.8);
});
