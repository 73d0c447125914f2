// From starting a process until it has answered.
import { setTimeout as sleep } from 'node:timers/promises';
import { fill, nameOf } from './prompts.js';

const prompt = { id: nameOf(7) };

const firstRender = (name, size) => ({
  name,
  size,
  cold: true,
  prepare: fill,
  expect: () => prompt.id,
  library: async (cuecard) => (await cuecard.render({ prompt })).prompt.name,
  cli: async (run) => (await run('render', prompt.id)).prompt.name,
  http: async ({ api }) => (await api('/render', { prompt })).prompt.name,
});

export const jobs = [
  {
    name: 'Start, and print the help',
    fixed: true,
    expect: () => true,
    cli: async (run) => (await run('--help')).includes('push'),
  },
  { ...firstRender('Start on a few prompts, and render one', 10), fixed: true },
  firstRender('Start on a store of # prompts, and render one', 10_000),
  {
    name: 'Serve # prompts, idle for 3 seconds',
    size: 100,
    prepare: fill,
    async http({ api }) {
      await sleep(3000);
      return (await api('/prompts?limit=1')).total;
    },
  },
];
