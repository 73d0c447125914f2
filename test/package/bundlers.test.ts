// Applications are built from the tarball, outside the checkout, and run where there is no node_modules to fall back on.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { type Cuecard, openCuecard } from '../../src/index.js';
import { folderWith } from '../support/folder-with.js';
import { freshDatabase, hasPostgres } from '../support/postgres.js';
import { freePort } from '../support/postgres-server.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { bareEnvironment, npm, publish, run, THIS_NODE } from './install.js';

const TOOLS = ['esbuild@^0.28', 'webpack@^5', '@vercel/nft@^1', 'next@^16', 'react@^19', 'react-dom@^19'];

describe.skipIf(!hasPostgres())('an application', () => {
  const scratch = mkdtempSync(join(tmpdir(), 'cuecard-bundlers-'));
  const project = { cwd: join(scratch, 'project'), node: THIS_NODE };
  let cuecard: Cuecard;
  let server: TestServer;
  let stores: Record<string, string>[];

  beforeAll(async () => {
    cpSync(join(import.meta.dirname, 'bundled'), project.cwd, { recursive: true });
    writeFileSync(join(project.cwd, 'package.json'), '{"type": "module"}');
    // SQLite's driver is left unbuilt, since these applications must run without it.
    await npm(project, 'install', '--ignore-scripts', (await publish(scratch)).tarball, ...TOOLS);

    const url = await freshDatabase();
    cuecard = await openCuecard(url, { cacheDir: join(scratch, 'cache') });
    const output = { type: 'object', properties: { greeting: { type: 'string' } }, required: ['greeting'] };
    await cuecard.prompts.save({ name: 'greeter', template: 'Greet {{name}}.', output });
    server = await startTestServer({ url: undefined, cuecard });
    stores = [
      { CUECARD_URL: url, SERVE: '1' },
      { CUECARD_URL: server.url, CUECARD_KEY: server.keys.app },
    ];
  });
  afterAll(async () => {
    await server?.close();
    await cuecard?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  it.each([
    ['esbuild-cjs', 'app.cjs'],
    ['esbuild-esm', 'app.mjs'],
    ['webpack', 'app.cjs'],
    ['nft', 'app.js'],
  ])('bundled by %s stores its run, on Postgres and through a server', async (tool, file) => {
    const place = { cwd: folderWith(), node: THIS_NODE };
    await run(project, ['node', 'bundle.js', tool, place.cwd]);
    for (const store of stores) {
      const options = { cwd: place.cwd, env: { ...bareEnvironment(place), ...store } };
      const ended = await promisify(execFile)('node', [file], options).catch((error) => error);
      expect(ended.signal, ended.stderr).toBe('SIGTERM');
      const { id, output } = JSON.parse(ended.stdout);
      expect(output).toEqual({ greeting: 'Hello, Ada' });
      expect(await cuecard.runs.get(id)).toMatchObject({ outcome: 'repaired', prompt: { name: 'greeter' } });
    }
  });

  it('built by Next.js for production answers from a stored prompt, and records the run', async () => {
    await run(project, 'node_modules/.bin/next build next', { NEXT_TELEMETRY_DISABLED: '1' });
    const place = { cwd: folderWith(), node: THIS_NODE };
    cpSync(join(project.cwd, 'next/.next/standalone'), place.cwd, { recursive: true, verbatimSymlinks: true });

    for (const store of stores) {
      const port = await freePort();
      const env = {
        ...bareEnvironment(place),
        ...store,
        PORT: String(port),
        HOSTNAME: '127.0.0.1',
        NEXT_TELEMETRY_DISABLED: '1',
      };
      const next = spawn('node', ['next/server.js'], { cwd: place.cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
      onTestFinished(() => void next.kill('SIGKILL'));
      const greet = () => fetch(`http://127.0.0.1:${port}/greet`, { method: 'POST', body: '{"name": "Ada"}' });
      const { id, ...answer } = await (await vi.waitFor(greet, { timeout: 60_000, interval: 200 })).json();
      expect(answer).toEqual({
        system: expect.stringContaining('Greet Ada.'),
        output: { greeting: expect.any(String) },
      });
      expect(await vi.waitFor(() => cuecard.runs.get(id), 30_000)).toMatchObject({
        prompt: { name: 'greeter', version: 1 },
      });
      next.kill('SIGTERM');
      await once(next, 'exit');
    }
  });
});
