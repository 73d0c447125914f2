// What the safety check adds to a push: the same release, on a store with and without recorded callers.
import { copyFileSync } from 'node:fs';
import { openCuecard } from 'cuecard';
import { median } from '../harness/figures.js';
import { draft, nameOf, range } from '../jobs/prompts.js';
import { newPath, recordsOf, storeWith, timed } from './measure.js';

const edition = (count, text) =>
  range(count, (index) => ({ ...draft(index), template: draft(index).template + text, model: 'simulated' }));

/** `promptOf` gives the prompt that each caller names, and the push has the first `pushed(size)` prompts. */
const release = (description, { promptOf, pushed, changed = pushed, rounds }) => ({
  name: `Release with # callers and prompts, ${description}`,
  size: 10_000,
  async measure(size) {
    const without = await storeWith((cuecard) => cuecard.prompts.push({ prompts: edition(size, '') }));
    const called = newPath('.db');
    copyFileSync(without, called);
    const engines = [await openCuecard(called), await openCuecard(without)];
    const calls = range(size, (index) => [{ prompt: { id: nameOf(promptOf(index)) } }, 'Hi', { tenant: `t${index}` }]);
    for (const batch of await recordsOf(engines[0], calls)) await engines[0].store.handlers.runs.write({ batch });

    const times = [[], []];
    for (let round = 0; round < rounds; round++) {
      const prompts = [
        ...edition(changed(size), `Edition ${round}.`),
        ...edition(pushed(size), '').slice(changed(size)),
      ];
      for (const [side, cuecard] of engines.entries()) {
        const micros = await timed(async () => {
          const { safety } = await cuecard.prompts.push({ prompts }, { label: 'production' });
          if (safety.callers !== (side === 0 ? size : 0)) throw new Error(safety.summary);
        });
        times[side].push(micros);
      }
    }
    for (const cuecard of engines) await cuecard.close();
    const [value, baseline] = times.map(median);
    return [{ unit: 'micros', value, against: 'no callers', baseline, limit: 2 }];
  },
});

const [all, one] = [(size) => size, () => 1];

export const rows = [
  release('a caller each', { promptOf: (index) => index, pushed: all, rounds: 1 }),
  release('all on one, pushed with the rest', { promptOf: () => 0, pushed: all, changed: one, rounds: 1 }),
  release('all on one, pushed alone', { promptOf: () => 0, pushed: one, rounds: 5 }),
];
