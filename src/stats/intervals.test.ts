import { expect, test } from 'vitest';
import { studentCritical } from './distributions.js';
import { meanInterval, momentsOf, rateInterval } from './intervals.js';

test.each([
  [1, 12.7062],
  [2, 4.30265],
  [9, 2.26216],
  [30, 2.04227],
  [1000, 1.96234],
  [5_000_000, 1.95996],
])('the critical t at %i degrees is %f', (degrees, t) => {
  expect(studentCritical(degrees)).toBeCloseTo(t, 4);
});

test('a rate gets Wilson’s interval, also at the extremes', () => {
  expect(rateInterval({ n: 100, sum: 50 })).toEqual({
    estimate: 0.5,
    low: expect.closeTo(0.40383, 4),
    high: expect.closeTo(0.59617, 4),
  });
  expect(rateInterval({ n: 10, sum: 0 })).toEqual({ estimate: 0, low: 0, high: expect.closeTo(0.27753, 4) });
  expect(rateInterval({ n: 10, sum: 10 }).high).toBe(1);
});

test('a mean gets Student’s interval', () => {
  expect(meanInterval(momentsOf([1, 2, 3]))).toEqual({
    estimate: 2,
    low: expect.closeTo(2 - 4.30265 / Math.sqrt(3), 4),
    high: expect.closeTo(2 + 4.30265 / Math.sqrt(3), 4),
  });
});

test('too little data gives null, never NaN', () => {
  expect(rateInterval({ n: 0, sum: 0 })).toEqual({ estimate: null, low: null, high: null });
  expect(meanInterval(momentsOf([]))).toEqual({ estimate: null, low: null, high: null });
  expect(meanInterval(momentsOf([7]))).toEqual({ estimate: 7, low: null, high: null });
  expect(meanInterval(momentsOf([0.1, 0.1, 0.1])).low).toBeCloseTo(0.1);
});
