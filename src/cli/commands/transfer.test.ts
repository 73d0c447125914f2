import { existsSync, readFileSync, statSync } from 'node:fs';
import { expect, it } from 'vitest';
import { cli, project } from '../../../test/support/cli.js';

it('imports a folder, with a dry run first and a report of what was left out', async () => {
  const { run, path, store } = project({ 'p/greet.md': 'Hi {{who}}', 'p/bad.prompt': '{{shout x}}' });
  const refused = await run('import', path('p'), '--dry-run');
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/shout.*--keep-going/s)]);
  expect((await run('import', path('p/greet.md'), '--dry-run')).stdout).toMatch(/greet@1 +new +text +production +who/);
  expect(existsSync(store)).toBe(false);

  const partly = await run('import', path('p'), '--keep-going', '--json');
  expect(partly).toMatchObject({
    status: 1,
    json: { prompts: [{ name: 'greet' }], failures: [{ path: path('p/bad.prompt') }] },
  });
  expect((await run('import', path('p/greet.md'))).stdout).toContain('0 versions imported, 1 unchanged.');
});

it('names what it skips', async () => {
  const { run, path } = project({ 'p/greet.md': 'Hi', 'p/user.md': '' });
  const { status, stdout } = await run('import', path('p'));
  expect([status, stdout]).toEqual([0, expect.stringContaining(`skipped: The file is empty.\n  ${path('p/user.md')}`)]);
});

it('exports to an owner-only file or to stdout, and restores from either', async () => {
  const { run, path, store } = project({ 'greet.md': 'Hi' });
  await run('import', path('greet.md'));
  await run('export', path('all.jsonl'));
  const { stdout } = await run('export');
  expect([readFileSync(path('all.jsonl'), 'utf8'), statSync(path('all.jsonl')).mode & 0o777]).toEqual([stdout, 0o600]);

  await cli(['import', path('all.jsonl'), '--store', path('a.db')]);
  await cli(['import', '-', '--store', path('b.db')], { stdin: stdout });
  for (const copy of ['a.db', 'b.db']) expect((await cli(['export', '--store', path(copy)])).stdout).toBe(stdout);
  expect((await run('export', store)).stderr).toContain('is the store itself');
});
