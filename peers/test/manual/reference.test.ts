import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import { STORE_OPERATIONS } from '../../../src/contract/index.js';
import { openForTest } from '../../../test/support/engines.js';
import { ROOT, read } from './pages.js';

const SOURCE = readdirSync(join(ROOT, 'src'), { recursive: true })
  .filter((file) => /(?<!\.test|\.test-d)\.ts$/.test(file))
  .map((file) => read(join('src', file)))
  .join('\n');

const all = (text, pattern) => [...new Set(Array.from(text.matchAll(pattern), ([, found]) => found))].sort();

/** The part of the reference under a heading, up to the next of the same level. */
function section(heading) {
  const [, below] = read('docs/reference.md').split(`\n${heading}\n`);
  return below.split(new RegExp(`\n#{2,${heading.indexOf(' ')}} `))[0];
}

/** The names in code type in the first column of a section's tables. */
const firstColumn = (heading) => all(all(section(heading), /^\|([^|]+)/gm).join(), /`(\w+)`/g);

const membersOf = (name) =>
  all(new RegExp(`^export interface ${name}\\b.*?^}`, 'ms').exec(SOURCE)[0], /^ {2}(?:readonly )?(\w+)[?:(<]/gm);

it.each(Object.keys(manifest.exports).filter((path) => !path.endsWith('.json')))(
  'names exactly the exports of the entry point %s',
  (path) => {
    const index = read(join('src', path, 'index.ts'));
    expect(index).not.toMatch(/^export (?!(type )?\{)/m);
    const exported = all(all(index, /(\{[^}]*\}) from/g).join(''), /(\w+)\s*[,}]/g);
    expect(firstColumn(`### \`cuecard${path.slice(1)}\``)).toEqual(exported);
  },
);

it('names exactly the members of an engine, and the options of openCuecard', async () => {
  const cuecard = await openForTest();
  const groups = Object.keys(STORE_OPERATIONS).filter((group) => group in cuecard);
  expect(firstColumn('## The engine')).toEqual([...new Set([...membersOf('Cuecard'), ...groups])].sort());
  const options = ['CuecardOptions', 'CaptureOptions', 'RunLimits'].flatMap(membersOf);
  expect(firstColumn('## Options of `openCuecard`')).toEqual(options.sort());
});

it('names exactly the environment variables that the source reads', () => {
  const lists = all(SOURCE, /(?:Variables: |defaults = |fromEnvironment\()(\[.*?\])/g).join();
  const variables = new Set([
    ...all(SOURCE, /process\.env\.([A-Z_]+)/g),
    ...all(SOURCE, /\benv\('([A-Z_]+)'\)/g).map((name) => `CUECARD_${name}`),
    ...all(lists, /'([A-Z_]+)'/g),
  ]);
  expect(firstColumn('## Environment variables')).toEqual([...variables].sort());
});

it('names every error code of the source, and no other', () => {
  const notFound = all(SOURCE, /NotFoundError\(\s*'(\w+)'/g).map((kind) => `${kind}_not_found`);
  const given = all(
    SOURCE,
    /(?:(?<!addIssue\(\{ )\bcode: |[({,] ?code = |(?:Graph|Access)Error\(\s*|\b(?:final|passing)\()'([a-z_]+)'/g,
  );
  const ofRequests = all(SOURCE, /new RequestError\([^;]*?, '([a-z_]+)'\);/g);
  const listed = firstColumn('## Errors');
  expect([...notFound, ...given, ...ofRequests].filter((code) => !listed.includes(code))).toEqual([]);
  expect(listed.filter((code) => !notFound.includes(code) && !SOURCE.includes(`'${code}'`))).toEqual([]);
});
