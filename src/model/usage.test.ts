import { expect, test } from 'vitest';
import { addUsage, createPricing, NO_USAGE, toUsage } from './usage.js';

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

test('prices cached tokens apart, by full or bare id', () => {
  const cost = createPricing({
    'openai/a': { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
    b: { input: 1, output: 0 },
  });
  const usage = toUsage({ input: 1e6, output: 1e5, cacheRead: 5e5, cacheWrite: 2e5 });
  expect(cost('openai/a', usage)).toBeCloseTo(0.6 + 0.1 + 0.5 + 1);
  expect(cost('ollama/b', usage)).toBe(1);
  expect([cost('openai/constructor', usage), cost('openai/a', NO_USAGE), createPricing()('openai/a', usage)]).toEqual([
    null,
    null,
    null,
  ]);
});

test('refuses an incomplete price', () => {
  expect(() => createPricing({ a: { input: 1 } })).toThrow('The price of "a" needs "output"');
});
