import { expect, it } from 'vitest';
import { project } from '../../../test/support/cli.js';

it('adds, shows, evaluates, writes out and removes a dataset', async () => {
  const { run, path } = project({ 'cases.csv': 'Question,expected\n=a,A\nb,B\n', 'p.prompt': 'Answer.' });
  const added = await run('datasets', 'add', 'golden', path('cases.csv'), '--input', 'question', '-m', 'first');
  expect(added.stdout).toBe('golden@1 has 2 rows: 2 added.\n');
  expect((await run('datasets')).stdout).toMatch(/golden +1 +2 +\+2 -0 .*first/);

  await run('datasets', 'export', 'golden', '--out', path('out.csv'));
  expect((await run('datasets', 'add', 'golden', path('out.csv'))).stdout).toContain('golden@1 is unchanged');

  const { rows } = (await run('datasets', 'show', 'golden', '--json')).json;
  await run('datasets', 'remove', 'golden', '--row', rows[0].id);
  expect((await run('datasets', 'show', 'golden')).stdout).toContain('golden@2: 1 row');

  const scored = await run('eval', path('p.prompt'), '--dataset', 'golden@1', '--model', 'simulated', '--json');
  expect(scored.json).toMatchObject({ data: 'golden@1', dataset: { name: 'golden', revision: 1 }, rowCount: 2 });
  expect((await run('datasets', 'add', 'runs', '--source', 'eval', '-n', '1', '--json')).json.added).toBe(1);

  expect((await run('datasets', 'add', 'golden')).status).toBe(2);
  expect((await run('datasets', 'add', 'golden', path('cases.csv'), '--prompt', 'p')).status).toBe(2);
  await run('datasets', 'remove', 'golden');
  expect((await run('datasets', 'show', 'golden')).stderr).toContain("There is no dataset 'golden'");
});
