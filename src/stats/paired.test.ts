import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flipInterval, mcnemar, pairedInterval } from './intervals.js';

test.each([
  [3, 12, 0.03516],
  [0, 5, 0.0625],
  [0, 0, 1],
  [1_000_000, 1_000_000, 1],
])('McNemar of %i and %i flips is %f', (onlyOld, onlyNew, p) => {
  expect(mcnemar(onlyOld, onlyNew)).toBeCloseTo(p, 5);
});

test('McNemar shows no rounding error', () => {
  expect([mcnemar(0, 3), mcnemar(0, 5)]).toEqual([0.25, 0.0625]);
});

test('McNemar agrees with the binomial sum in whole numbers', () => {
  const agrees = (b, c) => {
    let [tail, ways] = [0n, 1n];
    for (let k = 0; k <= Math.min(b, c); k++) {
      tail += ways;
      ways = (ways * BigInt(b + c - k)) / BigInt(k + 1);
    }
    expect(mcnemar(b, c) / Math.min(1, (2 * Number(tail)) / 2 ** (b + c))).toBeCloseTo(1, 8);
  };
  fc.assert(fc.property(fc.nat(400), fc.nat(400), agrees), { seed: 1, numRuns: 500 });
});

const flips = (gains, losses, ties) => [...Array(gains).fill(1), ...Array(losses).fill(-1), ...Array(ties).fill(0)];

test('the interval of flips reaches the exact bound on how they divide', () => {
  // Clopper and Pearson's interval for 11 of 14 starts at 0.49202.
  expect(flipInterval(flips(11, 3, 50)).low).toBeCloseTo((14 * (2 * 0.49202 - 1)) / 64, 5);
});

test('the interval of flips leaves zero out just when the test finds a difference', () => {
  const agrees = (gains, losses, ties) => {
    const { low, high, p } = flipInterval(flips(gains, losses, ties + 2));
    expect(low > 0 || high < 0).toBe(p < 0.05);
  };
  fc.assert(fc.property(fc.nat(40), fc.nat(40), fc.nat(200), agrees), { seed: 1, numRuns: 1000 });
});

test('the paired t test gives the textbook result for Student’s sleep data', () => {
  expect(pairedInterval([1.2, 2.4, 1.3, 1.3, 0, 1, 1.8, 0.8, 4.6, 1.4])).toEqual({
    n: 10,
    estimate: expect.closeTo(1.58, 5),
    low: expect.closeTo(0.70011, 4),
    high: expect.closeTo(2.45989, 4),
    p: expect.closeTo(0.002833, 5),
  });
});

test('differences with no spread give no NaN', () => {
  expect(pairedInterval([0, 0, 0])).toEqual({ n: 3, estimate: 0, low: 0, high: 0, p: 1 });
  expect(pairedInterval([1, 1, 1]).p).toBe(0);
  expect(pairedInterval([1]).p).toBe(1);
});
