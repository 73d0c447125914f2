import { expect, test } from 'vitest';
import { boundary, contrast, sampleRatioAlarm } from './confidence-sequence.js';

const passes = (sum, n) => ({ n, sum, sumSq: sum });
const stratum = (control, challenger) => ({ control: passes(...control), challenger: passes(...challenger) });

test('the boundary has its known value', () => {
  expect(boundary(500, 0.05)).toBeCloseTo(3.08023, 5);
});

test.each([
  ['a gain', [stratum([900, 1000], [950, 1000])], 0.05, 0.03629],
  ['no failures', [stratum([100, 100], [100, 100])], 0, 0.04635],
  ['drift across a ramp', [stratum([810, 900], [90, 100]), stratum([350, 500], [350, 500])], 0, 0.06996],
])('%s gives its known interval', (_, strata, estimate, radius) => {
  const result = contrast(strata, 0.05, 1);
  expect(result.estimate).toBeCloseTo(estimate, 5);
  expect(result.radius).toBeCloseTo(radius, 5);
});

test('strata with fewer than two units in an arm bound nothing', () => {
  const strata = [stratum([0, 0], [0, 0]), stratum([900, 1000], [1, 1])];
  expect(contrast(strata, 0.05, 1)).toMatchObject({ estimate: 0, radius: Infinity, units: 0 });
});

test('the ratio alarm weighs each split by its own share', () => {
  const ramp = [
    { share: 0.1, total: 5000, observed: 510 },
    { share: 0.5, total: 5000, observed: 2480 },
  ];
  expect(sampleRatioAlarm(ramp, 0.001)).toBe(false);
  expect(sampleRatioAlarm([{ share: 0.5, total: 5000, observed: 2200 }], 0.001)).toBe(true);
  expect(sampleRatioAlarm([{ share: 0.5, total: 0, observed: 0 }], 0.001)).toBe(false);
});
