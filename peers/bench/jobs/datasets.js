// Rows on their way into a dataset, and a search for a better prompt on them.
import { improve } from 'cuecard';
import { dataFile, model, name, onePrompt, upload, writeRows } from './calls.js';

const dataset = 'golden';
const field = 'verdict';

const budgetFor = ({ size }) => 2 * size;
const search = (given) => ({ prompt: name, dataset, model, field, budget: budgetFor(given) });
const searched = ({ verdict, plan, baseline, calls, candidates }) => ({
  verdict,
  twoThirdsRight: Math.abs(baseline.score - 2 / 3) < 0.1,
  triedWithinBudget: candidates > 1 && calls > 0 && calls <= plan.budget,
});

export const jobs = [
  {
    name: 'Add # rows to a dataset',
    size: 10_000,
    prepare: (_, given) => writeRows(given),
    library: async (cuecard, given) => (await cuecard.datasets.add(dataset, { file: dataFile(given) })).rowCount,
    cli: async (run, given) => (await run('datasets', 'add', dataset, dataFile(given))).rowCount,
    http: async ({ api }, given) => (await api('/datasets/add', { name: dataset, file: await upload(given) })).rowCount,
  },
  {
    name: 'Improve a prompt on a dataset of # rows',
    size: 1000,
    async prepare(cuecard, given) {
      await onePrompt(cuecard);
      writeRows(given);
      await cuecard.datasets.add(dataset, { file: dataFile(given) });
    },
    // The simulated model gives every row one answer, and already the commoner one, so nothing can do better.
    expect: () => ({ verdict: 'no-difference', twoThirdsRight: true, triedWithinBudget: true }),
    library: async (cuecard, given) => searched(await improve(cuecard, search(given))),
    async cli(run, given) {
      const options = ['--dataset', dataset, '--model', model, '--field', field, '--budget', budgetFor(given)];
      return searched(await run('improve', name, ...options));
    },
    http: async ({ api }, given) => searched(await api('/improve/run', search(given))),
  },
];
