import { expect, it, vi } from 'vitest';
import { boundedCache, remember } from './maps.js';

it('makes a value once, even if it is undefined', () => {
  const cache = new Map();
  const make = vi.fn(() => undefined);
  remember(cache, 'key', make);
  remember(cache, 'key', make);
  expect(make).toHaveBeenCalledOnce();
});

it('forgets the oldest key past the limit, and none when a known one is set', () => {
  const cache = boundedCache(2);
  for (const key of ['a', 'b', 'c', 'c']) cache.set(key, key);
  expect(['a', 'b', 'c'].map((key) => cache.get(key))).toEqual([undefined, 'b', 'c']);
});
