import { expect, it } from 'vitest';
import { seeded } from '../../test/support/random.js';
import { bettingInterval, isAbove, isBelow, STAKES, toHistogram } from './betting.js';

const BET = { alpha: 0.025, stakes: STAKES };
const pairs = (wins: number, losses: number, ties = 0) => [
  { difference: 1, units: wins },
  { difference: -1, units: losses },
  { difference: 0, units: ties },
];

it('decides on the sign at nine wins with no loss, however many pairs tie', () => {
  for (const ties of [0, 10_000]) {
    expect([8, 9].map((wins) => isAbove(pairs(wins, 0, ties), 0, BET))).toEqual([false, true]);
    expect([8, 9].map((losses) => isBelow(pairs(0, losses, ties), 0, BET))).toEqual([false, true]);
  }
  expect(bettingInterval([], BET)).toEqual([-1, 1]);
});

it('keeps the weight and the mean of a difference, and clips it', () => {
  const random = seeded('histogram');
  for (const given of [-1, 0, 0.3, 1, 7, ...Array.from({ length: 100 }, () => 2 * random() - 1)]) {
    const bins = toHistogram(given);
    expect(bins.reduce((sum, { units }) => sum + units, 0)).toBeCloseTo(1);
    expect(bins.reduce((sum, { units, difference }) => sum + units * difference, 0)).toBeCloseTo(Math.min(1, given), 5);
  }
});

it('has an interval that agrees with the tests, and covers the truth at every look', () => {
  const random = seeded('coverage');
  let missed = 0;
  for (let trial = 0; trial < 200; trial++) {
    let [wins, losses, misses] = [0, 0, 0];
    for (let n = 1; n <= 300; n++) {
      const draw = random();
      if (draw < 0.12) wins++;
      else if (draw < 0.14) losses++;
      const seen = pairs(wins, losses, n - wins - losses);
      if (isAbove(seen, 0.1, BET) || isBelow(seen, 0.1, BET)) misses++;
      if (n % 100 === 0) expect(bettingInterval(seen, BET)[0] >= 0).toBe(isAbove(seen, 0, BET));
    }
    if (misses > 0) missed++;
  }
  expect(missed).toBeLessThanOrEqual(10);
});
