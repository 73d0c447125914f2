import { expect, it } from 'vitest';
import { MANUAL, read } from './pages.js';

it('has at most 20 pages', () => {
  expect(MANUAL.length).toBeLessThanOrEqual(20);
});

it('has at most 24,000 words, as `wc -w` counts them', () => {
  expect(MANUAL.map(read).join('\n').match(/\S+/g).length).toBeLessThanOrEqual(24_000);
});
