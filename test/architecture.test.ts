import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, it } from 'vitest';
import { groupBy } from '../src/data/index.js';

// ARCHITECTURE.md is the rule, and its table gives the floors. Unlike Biome, this counts imports of types in a cycle.
const ROOT = new URL('../', import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT), 'utf8');

const floors = new Map(
  [...read('ARCHITECTURE.md').matchAll(/^\| (\d) +\| `(src\/\w+)\/`/gm)].map(([, floor, name]) => [
    name,
    Number(floor),
  ]),
);
/** Where the code that runs in a browser enters `src`. */
const FOR_BROWSERS = ['src/template/index', 'src/catalog/entry', 'src/demo/judges', 'src/cli/output/cost-cells'];

const STATIC = /^(?:import|export) (type )?(?:[\w\s{},*$]+? from )?'([^']+)';/gm;
const LAZY = /\bimport\(\s*()'([^']+)'/g;

const moduleOf = (path) => path.replace(/\.(js|tsx?)$/, '');
const folderOf = (path) => /^(console\/)?src\/[\w-]+(?=\/)/.exec(path)?.[0];
const inConsole = (path) => path.startsWith('console/');
const floorOf = (path) => floors.get(folderOf(path)) ?? (/^(console\/src\/|src\/index$)/.test(path) ? 5 : Number.NaN);

function importsIn(file, text) {
  return [...text.matchAll(STATIC), ...text.matchAll(LAZY)].map(([, typesOnly, specifier]) => ({
    from: moduleOf(file),
    to: specifier.startsWith('.') ? moduleOf(posix.join(posix.dirname(file), specifier)) : undefined,
    specifier,
    typesOnly: Boolean(typesOnly),
  }));
}

const IMPORTS = ['src', 'console/src'].flatMap((root) =>
  readdirSync(new URL(root, ROOT), { recursive: true })
    .filter((file) => /(?<!\.test|\.test-d)\.tsx?$/.test(file))
    .flatMap((file) => importsIn(`${root}/${file}`, read(`${root}/${file}`))),
);

const crossings = (imports) =>
  imports.filter(({ from, to }) => to && !to.endsWith('.css') && folderOf(to) !== folderOf(from));

/** All that can be reached from `starts` by the edges that `next` gives. */
function reach(starts, next) {
  const reached = new Set(starts);
  for (const place of reached) for (const further of next(place)) reached.add(further);
  return reached;
}

/** The imports that are part of a cycle among the groups that `groupOf` puts modules in. Types count too. */
function inCycles(imports, groupOf) {
  const edges = imports.filter(({ from, to }) => to && groupOf(from) && groupOf(to) && groupOf(from) !== groupOf(to));
  const leaving = groupBy(edges, ({ from }) => groupOf(from));
  const next = (group) => leaving.get(group)?.map(({ to }) => groupOf(to)) ?? [];
  const below = new Map([...new Set(edges.map(({ to }) => groupOf(to)))].map((at) => [at, reach([at], next)]));
  return edges.filter(({ from, to }) => below.get(groupOf(to)).has(groupOf(from)));
}

/** Each rule gives the imports that break it. */
const RULES = {
  'goes up a floor': (imports) => [
    ...crossings(imports).filter(
      ({ from, to }) => !(floorOf(to) <= floorOf(from)) || !folderOf(to) || (inConsole(to) && !inConsole(from)),
    ),
    ...imports.filter(({ specifier }) => /^cuecard(\/|$)/.test(specifier)),
  ],

  'goes round a door': (imports) =>
    crossings(imports).filter(({ from, to }) => {
      const doors = ['index', ...(folderOf(from) && !inConsole(from) ? ['internal', 'schemas'] : [])];
      return !doors.some((door) => to === `${folderOf(to)}/${door}`) && !(inConsole(from) && FOR_BROWSERS.includes(to));
    }),

  'closes a cycle of folders': (imports) => inCycles(imports, folderOf),

  'closes a cycle of subfolders': (imports) => inCycles(imports, (path) => /^src\/\w+\/[\w-]+(?=\/)/.exec(path)?.[0]),

  'closes a cycle of files': (imports) => inCycles(imports, (path) => path.startsWith('src/') && path),

  'closes a cycle inside the store': (imports) =>
    inCycles(imports, (path) => path.startsWith('src/store/') && posix.dirname(path)),

  'takes server code or a package into a browser'(imports) {
    const loaded = imports.filter(({ typesOnly }) => !typesOnly);
    const shared = reach(FOR_BROWSERS, (at) => loaded.filter(({ from, to }) => to && from === at).map(({ to }) => to));
    return [
      ...imports.filter(({ from, to }) => !to && (shared.has(from) || folderOf(from) === 'src/template')),
      ...loaded.filter(({ from, to }) => inConsole(from) && to && !inConsole(to) && !FOR_BROWSERS.includes(to)),
    ];
  },
};

const breaking = (rule, imports) => RULES[rule](imports).map(({ from, specifier }) => `${from} imports ${specifier}`);

it('gives every folder a floor', () => {
  const folders = readdirSync(new URL('src', ROOT), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect([...floors.keys()].sort()).toEqual(folders.map(({ name }) => `src/${name}`).sort());
  expect(crossings(IMPORTS).length).toBeGreaterThan(100);
});

it.each(Object.keys(RULES))('has no import that %s', (rule) => {
  expect(breaking(rule, IMPORTS)).toEqual([]);
});

it.each([
  ['goes up a floor', 'src/gate/gate', "import { run } from '../agent/index.js';"],
  ['goes up a floor', 'src/gate/gate', "import type {\n  Run,\n} from '../agent/index.js';"],
  ['goes up a floor', 'src/model/http', "const { openStore } = await import('../store/index.js');"],
  ['goes up a floor', 'src/agent/run', "export * from '../index.js';"],
  ['goes up a floor', 'src/agent/run', "import { agent } from 'cuecard';"],
  ['goes up a floor', 'src/cli/cli', "import '../../console/src/wording/index.js';"],
  ['goes up a floor', 'src/cli/cli', "import { project } from '../../test/support/cli.js';"],
  ['goes up a floor', 'console/src/ui/page', "import { App } from '../app.js';"],
  ['goes round a door', 'src/cli/cli', "import { run } from '../agent/runner.js';"],
  ['goes round a door', 'src/cli/cli', "import { bulkInsert } from '../store/sql/runs/index.js';"],
  ['goes round a door', 'src/index', "export { cpuMs } from './gate/internal.js';"],
  ['goes round a door', 'console/src/runs/run-page', "import { Button } from '../ui/button.js';"],
  ['goes round a door', 'console/src/api/types', "export type { Run } from '../../../src/agent/run.js';"],
  ['closes a cycle of folders', 'src/model/model', "import type { Catalog } from '../catalog/index.js';"],
  ['closes a cycle of folders', 'console/src/ui/page', "import { RunPage } from '../runs/index.js';"],
  ['closes a cycle of subfolders', 'src/cli/output/text', "import { NOTE } from '../commands/runs.js';"],
  ['closes a cycle of files', 'src/files/columns', "import type { TableOptions } from './table.js';"],
  ['closes a cycle inside the store', 'src/store/sql/db/tables', "import type { Saved } from '../prompts/save.js';"],
  ['takes server code or a package into a browser', 'src/core/errors', "import { inspect } from 'node:util';"],
  [
    'takes server code or a package into a browser',
    'console/src/app',
    "import { run } from '../../src/agent/index.js';",
  ],
])('would catch one that %s, in %s: %j', (rule, file, line) => {
  const [planted] = importsIn(file, line);
  expect(breaking(rule, [...IMPORTS, planted])).toContain(`${file} imports ${planted.specifier}`);
});
