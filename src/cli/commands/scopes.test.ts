import { expect, it } from 'vitest';
import { project } from '../../../test/support/cli.js';

const prompt = (bind) => `---\nmodel: simulated\nbind: { ${bind} }\n---\nGrade.\n`;

it("serves a tenant's file, finds its runs, and counts the calls that no prompt served", async () => {
  const { path, run } = project({
    'prompts/acme.prompt': prompt('agentId: judge, tenant: acme'),
    'prompts/judge.yaml': 'name: judge\nmodel: simulated\n',
  });
  await run('push', path('prompts'));
  await run('run', '--agent', 'judge', 'Hi', '--tenant', 'ACME', '--tag', 'feature=export');
  await run('run', '--agent', 'judge', 'Hi', '--tenant', 'globex');
  await run('run', '--agent', 'judge', 'Hi', '--label', 'staging');
  const found = async (...filter) =>
    JSON.parse((await run('runs', ...filter, '--json')).stdout).map(({ prompt }) => prompt.name);
  expect(await found('--tenant', 'acme', '--tag', 'feature=export')).toEqual(['acme']);
  expect(await found('--environment', 'staging')).toEqual(['generic']);

  const counted = '1 call got the generic prompt in the last 24 hours, from judge (1).';
  expect((await run('stats')).stdout).toContain(counted);
  expect((await run('stats', 'acme')).stderr).toContain(counted);
  expect((await run('check')).stdout).toContain(`store: warning: ${counted}`);
});
