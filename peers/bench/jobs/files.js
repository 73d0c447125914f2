// A large folder of prompts on its way in and out. The library and the API push the same prompts as data.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { draft, fill, nameOf, range, rubric, VARIABLES } from './prompts.js';

const size = 2000;
const filesIn = ({ folder }) => join(folder, 'files');

function write(given, name, text) {
  const path = join(filesIn(given), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const promptFiles = (seedOf) => async (_, given) => {
  const { stringify } = await import('yaml');
  for (const { name, template, output, bind } of range(given.size, (index) => draft(index, seedOf(index)))) {
    const head = stringify({ bind, input: { default: VARIABLES }, output: { schema: output } });
    write(given, `${name}.prompt`, `---\n${head}---\n{{role "system"}}\n${template}`);
  }
};

function pushAndCheck(schemas, seedOf) {
  const batch = (given) => ({ prompts: range(given.size, (index) => draft(index, seedOf(index))) });
  return [
    {
      name: `Push # files, ${schemas}`,
      size,
      prepare: promptFiles(seedOf),
      library: async (cuecard, given) => (await cuecard.prompts.push(batch(given))).prompts.length,
      cli: async (run, given) => (await run('push', filesIn(given))).prompts.length,
      http: async ({ api }, given) => (await api('/prompts/push', { batch: batch(given) })).prompts.length,
    },
    {
      name: `Check # files, ${schemas}`,
      size,
      prepare: promptFiles(seedOf),
      expect: () => true,
      cli: async (run, given) => (await run('check', filesIn(given))).ok,
    },
  ];
}

export const jobs = [
  ...pushAndCheck('one schema', () => 0),
  ...pushAndCheck('a schema each', (index) => index),
  {
    name: 'Check # stored prompts',
    size,
    prepare: fill,
    expect: () => true,
    cli: async (run) => (await run('check')).ok,
    http: async ({ api }) => (await api('/prompts/check', {})).problems.every(({ severity }) => severity !== 'error'),
  },
  {
    name: 'Pull # files',
    size,
    prepare: fill,
    cli: async (run, given) => (await run('pull', filesIn(given))).files.length,
    async http({ api }) {
      let [count, page] = [0, undefined];
      do {
        page = await api(`/prompts/pull?${new URLSearchParams({ limit: 1000, ...(page && { cursor: page.next }) })}`);
        count += page.items.length;
      } while (page.next);
      return count;
    },
  },
  {
    name: 'Import # Langfuse files',
    size,
    prepare(_, given) {
      for (let index = 0; index < given.size; index++) {
        const system = { role: 'system', content: rubric(index).replace(/\{\{[#/]if.*?\}\}/g, '') };
        const prompt = [system, { role: 'user', content: '{{question}}' }];
        const fields = { version: 1, type: 'chat', labels: ['production'], config: { temperature: 0.2 } };
        write(given, `${index}.json`, JSON.stringify({ name: nameOf(index), prompt, ...fields }));
      }
    },
    library: async (cuecard, given) => (await cuecard.import([filesIn(given)])).prompts.length,
    cli: async (run, given) => (await run('import', filesIn(given))).prompts.length,
    async http({ api }, given) {
      const read = (name) => ({ name, text: readFileSync(join(filesIn(given), name), 'utf8') });
      return (await api('/import', { files: readdirSync(filesIn(given)).map(read) })).prompts.length;
    },
  },
];
