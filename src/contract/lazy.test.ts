import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { closing } from '../../test/support/closing.js';
import { folderWith } from '../../test/support/folder-with.js';
import { startTestServer } from '../../test/support/server.js';

const HOOK = `import { writeSync } from 'node:fs';
  export function resolve(specifier, context, next) {
    if (/^zod\\b/.test(specifier)) writeSync(1, 'zod');
    return next(specifier, context);
  }`;

/** Whether a program that uses the built package imports Zod. */
async function importsZod(program: string, variables = {}) {
  const script = `(await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(HOOK)}`)});
    ${program}`;
  const env = { ...process.env, CUECARD_CACHE_DIR: folderWith(), ...variables };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
  return stdout.includes('zod');
}

const OPEN = "const cuecard = await (await import('cuecard')).openCuecard();";

it('imports no Zod with any entry point, or for an idle server', async () => {
  const program = `for (const entry of ['', '/template', '/gate', '/graph', '/adapters', '/testing']) await import('cuecard' + entry);
    const server = await (await import('cuecard/server')).startServer({ url: ':memory:', port: 0, logLevel: 'silent' });
    await fetch(server.url + '/readyz');
    await server.close();`;
  expect(await importsZod(program)).toBe(false);
});

it('imports no Zod to run, record and decide, on a file or on a server', async () => {
  const url = join(folderWith(), 'cuecard.db');
  const server = await closing(startTestServer({ url }));
  for (const template of ['One', 'Two']) await server.cuecard.prompts.save({ name: 'p', template, model: 'simulated' });
  await server.cuecard.rollouts.start('p', { version: 2, metric: 'correct' });
  const program = `${OPEN}
    const run = await cuecard.run({ prompt: { id: 'p' } }, 'Hi');
    await cuecard.feedback(run.id, { correct: 1 });
    await cuecard.close();`;

  expect(await importsZod(program, { CUECARD_URL: url })).toBe(false);
  expect(await importsZod(program, { CUECARD_URL: server.url, CUECARD_KEY: server.keys.app })).toBe(false);
  expect((await server.cuecard.runs.list()).items).toHaveLength(2);
  expect(await importsZod(`${OPEN} await cuecard.runs.list();`, { CUECARD_URL: url })).toBe(true);
});
