// One change to a prompt with a long or a heavy past.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range, rubric } from './prompts.js';

const name = 'veteran';

function changes(past, size, lines) {
  const version = (number) => ({ name, template: rubric(number, lines) });
  const file = ({ folder }) => join(folder, `${name}.prompt`);
  async function prepare(cuecard, given) {
    const imports = range(given.size, (index) => ({ prompt: version(index + 1), version: index + 1 }));
    await cuecard.prompts.push({ imports });
    writeFileSync(file(given), version(0).template);
  }
  return [
    {
      name: `Save a version after # ${past}`,
      size,
      prepare,
      expect: (given) => given.size + 1,
      library: async (cuecard) => (await cuecard.prompts.save(version(0))).version,
      cli: async (run, given) => (await run('push', file(given))).prompts[0].version,
      http: async ({ api }) => (await api('/prompts/save', { prompt: version(0) })).version,
    },
    {
      name: `Move a label among # ${past}`,
      size,
      prepare,
      expect: () => 2,
      library: async (cuecard) => (await cuecard.prompts.promote(name, 2)).version,
      cli: async (run) => (await run('promote', name, '2')).version,
      http: async ({ api }) => (await api('/prompts/promote', { name, version: 2 })).version,
    },
  ];
}

export const jobs = [...changes('versions of 1.5 KB', 1000), ...changes('versions of 200 KB', 30, 3000)];
