import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { bareEnvironment, CHECKOUT, install, publish, run, THIS_NODE } from './install.js';

const OTHER_NODE = process.env.CUECARD_TEST_OTHER_NODE;
const CUECARD = 'node_modules/.bin/cuecard';
const ENTRY_POINTS = Object.keys(manifest.exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path) => ({ specifier: `cuecard${path.slice(1)}`, source: join(CHECKOUT, 'src', path, 'index.ts') }));

const scratch = mkdtempSync(join(tmpdir(), 'cuecard-package-'));
let published: Awaited<ReturnType<typeof publish>>;
beforeAll(async () => {
  published = await publish(scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe('the tarball', () => {
  const place = { cwd: join(scratch, 'unpacked'), node: THIS_NODE };
  const read = (file) => readFileSync(join(place.cwd, 'package', file), 'utf8');
  const importsOf = (file) =>
    [
      ...read(file).matchAll(
        /(?:^import |^(?:import|export) .* from |\b(?:import|require(?:\$\d)?)\()["']([^"']+)["']/gm,
      ),
    ].map(([, specifier]) => specifier);
  let files: string[];
  beforeAll(async () => {
    mkdirSync(place.cwd);
    await run(place, ['tar', '-xzf', published.tarball]);
    files = readdirSync(join(place.cwd, 'package'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name).slice(join(place.cwd, 'package/').length));
  });

  it('passes publint', async () => {
    const { stdout } = await run(place, [join(CHECKOUT, 'node_modules/.bin/publint'), published.tarball, '--strict']);
    expect(stdout).not.toMatch(/Errors:|Warnings:/);
  });

  it('holds the build and its licences, and no test or path of this machine', () => {
    expect(files).toEqual(expect.arrayContaining(['LICENSE', 'dist/licenses.md', 'dist/console/licenses.md']));
    const expected = /^(dist\/|docs\/|(peers\/)?examples\/|package\.json$|LICENSE$|[A-Z]+\.md$)/;
    expect(files.filter((file) => !expected.test(file))).toEqual([]);
    expect(files.filter((file) => /\.test|fixtures|\.map$/.test(file))).toEqual([]);
    expect(files.filter((file) => [`${CHECKOUT}/`, scratch].some((path) => read(file).includes(path)))).toEqual([]);
  });

  it('holds the manual, and everything that its pages link to', () => {
    const targets = files
      .filter((file) => file.endsWith('.md') && !file.startsWith('dist/'))
      .flatMap((page) =>
        [...read(page).matchAll(/\]\(([\w./-]+)(?:#[^)]*)?\)/g)].map(([, target]) => join(dirname(page), target)),
      );
    expect(targets.filter((target) => target.startsWith('docs/')).length).toBeGreaterThan(20);
    expect(targets.filter((target) => !existsSync(join(place.cwd, 'package', target)))).toEqual([]);
  });

  it('depends on every package that it loads, and otherwise only on types', () => {
    const loaded = files
      .filter((file) => /^dist\/(?!console\/).*\.c?js$/.test(file))
      .flatMap(importsOf)
      .filter((specifier) => !specifier.startsWith('.') && !isBuiltin(specifier))
      .map((specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0]);
    const types = ['@ai-sdk/provider', '@standard-schema/spec', '@types/json-schema'];
    // `@commander-js/extra-typings` loads it, as a peer.
    loaded.push('commander');
    expect([...new Set([...loaded, ...types])].sort()).toEqual(Object.keys(manifest.dependencies).sort());
  });

  it('keeps cuecard/template free of packages and of Node', () => {
    const outsideOf = (file) =>
      importsOf(file).flatMap((target) => (target.startsWith('.') ? outsideOf(join(dirname(file), target)) : target));
    expect(outsideOf('dist/template/index.js')).toEqual([]);
  });
});

describe.each([
  { from: 'tarball', on: 'this Node', node: THIS_NODE },
  { from: 'git URL', on: 'this Node', node: THIS_NODE },
  { from: 'tarball', on: 'CUECARD_TEST_OTHER_NODE', node: OTHER_NODE },
  { from: 'git URL', on: 'CUECARD_TEST_OTHER_NODE', node: OTHER_NODE },
])('installed from the $from', ({ from, on, node }) => {
  describe.skipIf(!node)(`on ${on}`, () => {
    const place = { cwd: join(scratch, `${from} on ${on}`.replaceAll(' ', '-')), node };
    let warnings: string;
    beforeAll(async () => {
      warnings = await install(place, published[from]);
    });

    it('draws no engine warning, and brings no tool of ours', () => {
      expect(warnings).not.toContain('EBADENGINE');
      expect(['vite', 'react', 'kysely'].filter((name) => existsSync(join(place.cwd, 'node_modules', name)))).toEqual(
        [],
      );
    });

    it('runs the demo', async () => {
      expect((await run(place, `${CUECARD} --version`)).stdout).toBe(`${manifest.version}\n`);
      expect(await run(place, `${CUECARD} demo`)).toEqual({
        stdout: expect.stringContaining('Rolled back'),
        stderr: '',
      });
    });

    it('starts a project', async () => {
      await run(place, `${CUECARD} init`);
      expect((await run(place, `${CUECARD} list`)).stdout).toContain('production=1');
    });

    it('runs the library, and keeps a run through process.exit', async () => {
      expect(JSON.parse((await run(place, 'node library.mjs')).stdout)).toEqual({
        system: expect.stringContaining('Greet Ada.'),
        output: { greeting: 'Hello, Ada' },
      });
      const { stdout } = await run(place, `${CUECARD} runs export --store library.db`);
      expect(stdout.match(/"outcome"/g)).toHaveLength(1);
    });

    it('runs from CommonJS', async () => {
      expect(await run(place, 'node library.cjs')).toEqual({ stdout: 'clean\n', stderr: '' });
    });

    it("exports the source's names at every entry point, with one copy of each error class", async () => {
      const { stdout } = await run(place, ['node', 'entry-points.cjs', ...ENTRY_POINTS.map((it) => it.specifier)]);
      for (const { specifier, source } of ENTRY_POINTS) {
        expect(JSON.parse(stdout)[specifier]).toEqual(Object.keys(await import(source)).sort());
      }
    });

    it('serves the API and the console', async () => {
      const args = ['serve', '--port', '0', '--store', 'served.db'];
      const key = 'k'.repeat(24);
      const server = spawn(CUECARD, args, {
        cwd: place.cwd,
        env: { ...bareEnvironment(place), CUECARD_ADMIN_KEY: key },
      });
      onTestFinished(() => void server.kill('SIGKILL'));
      let printed = '';
      for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (printed += chunk));
      await vi.waitFor(() => expect(printed).toContain('Gateway'), { timeout: 60_000 });
      const [, url] = /serving .* at (\S+)/.exec(printed);

      const api = await fetch(`${url}/api/openapi.json`, { headers: { authorization: `Bearer ${key}` } });
      expect((await api.json()).info.version).toBe(manifest.version);
      const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
      const types = new Set();
      for (const [, asset] of page.matchAll(/(?:src|href)="(\/assets\/[^"]+)"/g)) {
        const response = await fetch(url + asset);
        expect(await response.text()).toBe(
          readFileSync(join(place.cwd, 'node_modules/cuecard/dist/console', asset), 'utf8'),
        );
        types.add(response.headers.get('content-type').split(';')[0]);
      }
      expect([...types]).toEqual(expect.arrayContaining(['text/javascript', 'text/css']));

      server.kill('SIGTERM');
      expect(await once(server, 'exit')).toEqual([0, null]);
    });

    it("passes a consumer's strict type check, declarations included", async () => {
      const imports = ENTRY_POINTS.map(({ specifier }, index) => `export * as entry${index} from '${specifier}';`);
      for (const file of ['entry-points.ts', 'required.cts']) writeFileSync(join(place.cwd, file), imports.join('\n'));
      const graphs = readFileSync('docs/graph.md', 'utf8').matchAll(/```[jt]s\b.*?\n(.*?)```/gs);
      for (const [index, [, sample]] of [...graphs].entries())
        writeFileSync(join(place.cwd, `graph-${index}.mts`), sample);
      const compilerOptions = {
        strict: true,
        exactOptionalPropertyTypes: true,
        skipLibCheck: false,
        noEmit: true,
        module: 'nodenext',
        types: ['node'],
      };
      writeFileSync(join(place.cwd, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
      expect((await run(place, 'node_modules/.bin/tsc')).stdout).toBe('');
    });
  });
});
