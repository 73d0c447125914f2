// Makes one kind of change again and again, and notes each as it begins and when it is acknowledged.
import { openCuecard } from 'cuecard';
import { note, offer } from './actions.js';

const MAX_STEPS = 500;

const numbered = (count, make) => Array.from({ length: count }, (_, at) => make(at));

const CHANGES = {
  async save(cuecard, id) {
    const examples = numbered(20, (at) => ({ input: `${id} ${at}`, output: 'x'.repeat(1000) }));
    const { version, hash } = await cuecard.prompts.save({ name: 'saved', template: id, examples });
    return { version, hash };
  },

  /** Five prompts go live together, and then one label moves alone. */
  async promotion(cuecard, id) {
    const prompts = numbered(5, (at) => ({ name: `released/${at}`, template: id }));
    await cuecard.prompts.push({ prompts }, { label: 'production' });
    return cuecard.prompts.promote('released/0', 'latest', { label: 'staging' });
  },

  async import(cuecard, id) {
    await cuecard.import(numbered(25, (at) => ({ name: `${id}-file-${at}.prompt`, text: `Greet {{name}}, ${at}.` })));
  },
};

async function acknowledge(id, change) {
  note({ id });
  const startedAt = performance.now();
  const result = await change();
  note({ id, acknowledged: true, result, ms: performance.now() - startedAt });
}

offer({
  async change(url, kind, round) {
    const cuecard = await openCuecard(url);
    for (let step = 0; step < MAX_STEPS; step++) {
      const id = `round-${round}-step-${step}`;
      await acknowledge(id, () => CHANGES[kind](cuecard, id));
    }
  },

  async migrate(urls) {
    for (const url of urls) await acknowledge(url, () => openCuecard(url, { migrate: true }).then(() => {}));
  },
});
