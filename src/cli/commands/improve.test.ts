import { expect, it, onTestFinished, vi } from 'vitest';
import { project } from '../../../test/support/cli.js';
import { modelServer } from '../../../test/support/evals.js';
import { fenced, lessonOf, tickets } from '../../../test/support/improve.js';

it('says what a search may cost, and ends with the diff, the evidence and the next command', async () => {
  const server = await modelServer((system, last) => {
    if (system.startsWith('You improve'))
      return fenced(lessonOf({ last }).template.replace('Old.', 'Go by the topic.'));
    return system.startsWith('Old') ? 'desk-0' : `desk-${/topic-(\d)/.exec(last)[1]}`;
  });
  vi.stubEnv('OPENAI_BASE_URL', server.baseURL);
  vi.stubEnv('OPENAI_API_KEY', server.apiKey);
  vi.stubEnv('CUECARD_PRICES', '{"openai/m":{"input":1,"output":2}}');
  onTestFinished(() => vi.unstubAllEnvs());
  const rows = tickets(100, 2).map(({ input, expected }) => `${input},${expected}\n`);
  const { run, path } = project({
    'p.prompt': '{{role "system"}}Old.',
    'rows.csv': `input,expected\n${rows.join('')}`,
  });
  await run('push', path('p.prompt'));
  const flags = ['--data', path('rows.csv'), '--model', 'openai/m', '--teacher', 'openai/m', '--max-examples', '0'];
  const improve = (...more) => run('improve', 'p', ...flags, '--budget', '300', ...more);

  expect((await improve('--dry-run')).stdout).toMatch(/At most 300 calls, \d+ of them reserved .* about \$/);
  expect(server.calls).toEqual([]);

  const { stdout, stderr, status } = await improve();
  expect(status).toBe(0);
  expect(stderr).toMatch(/At most 300 calls[\s\S]*testing, best 100/);
  expect(stdout).toMatch(/\+.*Go by the topic[\s\S]*TOKENS A CALL[\s\S]*p@2 against p@1: better[\s\S]*rows flipped/);
  expect((await improve('--json')).json).toMatchObject({ verdict: 'better', version: 2, calls: 0 });
  const next = /cuecard (rollout start .*)/.exec(stdout)[1];
  expect((await run(...next.split(' '))).status).toBe(0);
});
