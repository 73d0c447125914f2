import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openCuecard } from 'cuecard';
import { describe, expect, it, onTestFinished } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { parseTable } from '../../../src/files/index.js';
import { parsePromptFile, readYaml } from '../../../src/prompt/index.js';
import { eachSqlStore } from '../../../test/support/stores.js';
import { PAGES, ROOT, read, samplesOf, tokensOf } from './pages.js';
import { commandsOf, objectionTo } from './shell.js';

const SAMPLES = PAGES.flatMap(samplesOf);
const inLanguage = (...languages) => SAMPLES.filter(({ language }) => languages.includes(language));

async function checkScript(script) {
  for (const words of commandsOf(script)) {
    const [program, ...args] = words[0] === 'npx' ? words.slice(1) : words;
    if (program === 'cuecard') expect((await objectionTo(args))?.message, words.join(' ')).toBeUndefined();
    if (program === 'npm' && args[0] === 'run') expect(manifest.scripts).toHaveProperty([args[1]]);
    if (program === 'node' && args[0].includes('/')) read(args[0]);
  }
}

/** Each throws if the sample is wrong. */
const CHECKS = {
  sh: checkScript,
  json: (text) => JSON.parse(text),
  jsonl: (text) => text.split('\n').map((line) => JSON.parse(line)),
  csv: (text) => parseTable(text),
  handlebars: (text) => parsePromptFile(text, { name: 'sample' }),
  async yaml(text) {
    const [{ value }] = await readYaml(text, 'sample.yaml');
    for (const { run } of Object.values(value.jobs ?? {}).flatMap((job) => job.steps)) if (run) await checkScript(run);
  },
  python(input) {
    const compile = 'import sys; compile(sys.stdin.read(), "sample", "exec")';
    execFileSync(process.env.CUECARD_TEST_PYTHON ?? 'python3', ['-c', compile], { input });
  },
};

it('has no fence in a language that goes unchecked, but `text` for plain output', () => {
  const known = [...Object.keys(CHECKS), 'ts', 'js', 'sql', 'text'];
  expect(SAMPLES.filter(({ language }) => !known.includes(language)).map(({ place }) => place)).toEqual([]);
});

it.each(inLanguage(...Object.keys(CHECKS)))('accepts $place ($language)', ({ language, text }) =>
  CHECKS[language](text),
);

it.each(PAGES)('names only real commands and options in the prose of %s', async (page) => {
  // Prose leaves arguments out, and writes `N` for a number.
  const faults = ['commander.unknownCommand', 'commander.unknownOption', 'commander.excessArguments'];
  for (const { text } of tokensOf(page, 'codespan').filter(({ text }) => /^cuecard [a-z-]/.test(text))) {
    const args = text.replace(/[[\]]/g, '').split(' ').slice(1);
    expect(faults, text).not.toContain((await objectionTo(args))?.code);
  }
});

eachSqlStore(({ freshUrl, execute }) => {
  it.each(inLanguage('sql'))('runs $place, and leaves every prompt readable', async ({ text }) => {
    const url = await freshUrl();
    const cuecard = await openCuecard(url);
    onTestFinished(() => cuecard.close());
    await execute(url, text);
    await cuecard.refresh();
    for (const { name } of (await cuecard.prompts.list()).items) {
      expect((await cuecard.render({ prompt: { id: name } }, 'Hi')).prompt.name).toBe(name);
    }
  });
});

describe('TypeScript and JavaScript', () => {
  const programs = inLanguage('ts', 'js');
  // Declaring the stored prompts would narrow the names that every other sample may use.
  const declaring = programs.filter(({ text }) => text.includes('declare module'));

  it.each([
    { which: 'the samples', samples: programs.filter((sample) => !declaring.includes(sample)) },
    ...declaring.map((sample) => ({ which: sample.place, samples: [sample] })),
  ])('type-checks $which against the built package', ({ samples }) => {
    // Where the frameworks' packages resolve, and outside node_modules, whose JavaScript the compiler does not check.
    const folder = mkdtempSync(join(ROOT, 'peers/.samples-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const files = samples.map(({ place, language, text, file: title }) => {
      // One that a reader saves keeps its name, since another may import it.
      const file = title ?? `${place.replace(/\W+/g, '-')}.m${language}`;
      writeFileSync(join(folder, file), text);
      return file;
    });
    const config = { extends: join(ROOT, 'peers/tsconfig.json'), files, include: [] };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
    const { stdout, status } = spawnSync(join(ROOT, 'node_modules/.bin/tsc'), { cwd: folder, encoding: 'utf8' });
    expect({ stdout, status }).toEqual({ stdout: '', status: 0 });
  });
});
