// Gives the library one excess at a time.
import { Readable } from 'node:stream';
import { agent, evaluate, openCuecard, tool } from 'cuecard';
import { cpuMs, describe, offer } from './actions.js';
import { EXCESSES } from './excesses.js';

let cuecard;

const again = tool({
  name: 'again',
  description: 'Does nothing.',
  parameters: { type: 'object' },
  execute: () => 'Done.',
});
const helper = agent({ name: 'Helper', tools: [again] });

const ATTEMPTS = {
  DRAFTS: (draft) => cuecard.prompts.save(draft),
  CALLS: ({ draft, input, ...options }) =>
    cuecard.run(draft ? { draft: cuecard.prompts.draft(draft) } : { prompt: { id: 'greeter' } }, input, options),
  EVALS: ({ rows, ...options }) => evaluate(cuecard, { ...options, data: rows }),
  FILES: (file) => cuecard.import([file]),
};

offer({
  async open(options) {
    cuecard = await openCuecard(':memory:', options);
    await cuecard.prompts.save({ name: 'greeter', template: 'Greet.' });
  },

  /** Gives the error that ends it. */
  converse(how, input) {
    const reply = cuecard[how](helper, input);
    return (how === 'run' ? reply : Readable.from(reply).forEach(() => {})).then(() => undefined, describe);
  },

  async attempt(group, at) {
    const input = EXCESSES[group][at][2]();
    const startedAt = cpuMs();
    const error = await ATTEMPTS[group](input).then(() => undefined, describe);
    return { error, cpuMs: cpuMs() - startedAt };
  },
});
