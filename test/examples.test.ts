import { readdirSync } from 'node:fs';
import { expect, it, vi } from 'vitest';

const PRINTS = {
  'routing-graph.ts': [
    'Routed to billing.',
    'user: I was charged twice.',
    'assistant: The second charge will be reversed.',
  ],
  'tiered-prompt.ts': [
    expect.stringMatching(/^support\/free@1.*briefly/),
    expect.stringMatching(/^support\/pro@1.*within 4 hours/),
  ],
  'topic-classifier.ts': ['Weather: Will it rain tomorrow?', 'USA: How many senators does Ohio have?'],
};

it.each(readdirSync(new URL('../examples', import.meta.url)))('the example %s runs with no key', async (name) => {
  vi.stubEnv('CUECARD_MODEL', undefined);
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  await import(new URL(`../examples/${name}`, import.meta.url).href);
  expect(log.mock.calls.flat()).toEqual(PRINTS[name]);
  log.mockRestore();
});
