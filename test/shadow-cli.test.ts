import { expect, it } from 'vitest';
import { scriptedModel } from '../src/testing/index.js';
import { cli, project } from './support/cli.js';
import { openForTest } from './support/engines.js';

it('starts a shadow from a push or by hand, and lets a person choose', async () => {
  const { run, write, store } = project();
  await run('push', write('greeter.prompt', 'Old.'));
  const file = write('greeter.prompt', 'New.');
  expect((await run('push', file, '--shadow')).stderr).toMatch(/need --rollout/);
  await run('push', file, '--rollout', '--shadow', '--metric', 'failure');
  expect((await run('rollout', 'compare', 'greeter')).stderr).toMatch(/not decided by people's choices/);
  await run('rollout', 'stop', 'greeter');
  const started = await run(
    'rollout',
    'start',
    'greeter',
    '2',
    '--shadow',
    '--metric',
    'preference',
    '--guardrails',
    'none',
  );
  expect(started.stdout).toMatch(/running \(shadow\).*mirrors 100/s);

  const cuecard = await openForTest(store, {
    model: scriptedModel(({ prompt }) => `${/Old|New/.exec(JSON.stringify(prompt))}. Hello`),
  });
  for (let call = 0; call < 12; call++) await cuecard.run({ prompt: { id: 'greeter' } }, 'Hi');
  await cuecard.work();
  const asked = await cli(['rollout', 'compare', 'greeter', '--store', store], { stdin: 'maybe\nT\nq\n' });
  expect(asked.stdout).toMatch(/Input\s+Hi\s+Answer a\s+(Old|New)\. Hello\s+Answer b.*11 pairs for a person/s);

  const { json: pairs } = await run('rollout', 'compare', 'greeter', '--json');
  let last = started;
  for (const { id, a } of pairs.slice(0, 9)) {
    last = await run('rollout', 'compare', 'greeter', '--pair', id, '--choice', a.startsWith('New') ? 'a' : 'b');
  }
  expect(last.stdout).toMatch(/greeter: promoted/);
});
