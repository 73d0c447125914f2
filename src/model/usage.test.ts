import { expect, test } from 'vitest';
import { addUsage, NO_USAGE, toUsage } from './usage.js';

test('adds what is known, and leaves the rest null', () => {
  const sum = [toUsage({ input: 1, output: 2 }), toUsage({ input: 10, output: 20, cacheRead: 0 })].reduce(
    addUsage,
    NO_USAGE,
  );
  expect(sum).toEqual({ ...NO_USAGE, inputTokens: 11, outputTokens: 22, totalTokens: 33, cacheReadTokens: 0 });
});

test('nonsense counts are unknown', () => {
  expect(toUsage({ input: -1, output: '5', cacheRead: Number.NaN, reasoning: 0.5 })).toEqual(NO_USAGE);
});
