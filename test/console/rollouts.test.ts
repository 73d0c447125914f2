import { expect, it } from 'vitest';
import { assign } from '../../src/rollout/index.js';
import { runRecord } from '../support/runs.js';
import { describeInBrowser, dialogOf, follow, PATIENCE, press, sees, startConsole, visit } from './browser.js';

const path = '/prompt/rollout?name=grader';
const output = { type: 'object', properties: { verdict: { type: 'string' } } };

async function withVersions(...versions: object[]) {
  const server = await startConsole();
  for (const [at, version] of versions.entries()) {
    await server.cuecard.prompts.save({ name: 'grader', template: `Grade ${at}.`, output, ...version });
  }
  return server;
}

/** A rollout that by default only recommends, in which each version has this many invalid replies in ten. */
async function rollOut({ cuecard }, invalid: Record<number, number>, auto = false) {
  const versions = Object.keys(invalid).map(Number).slice(1);
  await cuecard.rollouts.start('grader', { versions, share: 0.6, auto, guardrails: [] });
  const { rollout } = await cuecard.prompts.get('grader');
  const runs = Array.from({ length: 1500 }, (_, at) => {
    const unit = `user-${at}`;
    const version = assign(rollout, unit);
    const outcome = at % 10 < invalid[version] ? 'failed' : 'clean';
    return runRecord({ version, unit, outcome, rollout: { id: rollout.id, epoch: 0, arm: version, unit } });
  });
  await cuecard.runs.write({ runs, feedback: [] });
}

const releaseButtons = (page) => page.getByRole('button', { name: /^Release v/ }).allTextContents();

describeInBrowser('the rollout pages', () => {
  it('offer to release the winner, and never the loser', async () => {
    const server = await withVersions({}, {}, {});
    await rollOut(server, { 1: 4, 2: 0, 3: 9 });
    const page = await visit(server, { role: 'admin', path });
    await sees(page, 'Version 2 is better. Releasing it is left to a person');
    await sees(page, 'Release v2');
    expect(await releaseButtons(page)).toEqual(['Release v2']);
    await press(page, 'Release v2');
    await sees(dialogOf(page), 'A prompt that includes it as a partial keeps the version that it has');
    await press(page, 'Make it live');
    await sees(page, 'Version 2 was better, and was released');
    await expect.poll(() => releaseButtons(page), PATIENCE).toEqual([]);
  });

  it('say why a winner is held, and show its risk before it is released', async () => {
    const server = await withVersions({}, { template: 'Grade in a {{tone}} tone.' });
    const { cuecard } = server;
    await cuecard.run({ prompt: { id: 'grader' } }, 'Hello', { context: { tone: 'kind' } });
    await cuecard.flush();
    await rollOut(server, { 1: 4, 2: 0 }, true);
    await cuecard.rollouts.decide();
    const page = await visit(server, { role: 'admin', path });
    await sees(page, 'Version 2 is better. Releasing it is left to a person');
    await sees(page, 'the safety check refuses its promotion');
    await press(page, 'Release v2');
    await sees(dialogOf(page), 'This could break the applications that use it');
  });

  it('do not preselect a version that was rolled back, by a rollout or by hand', async () => {
    const server = await withVersions({}, {});
    await rollOut(server, { 1: 0, 2: 9 });
    const page = await visit(server, { role: 'admin', path });
    await sees(page, 'Version 2 does harm. Stop the rollout');
    await server.cuecard.rollouts.stop('grader');
    const preselected = async (version: number) => {
      await press(page, 'Start a rollout');
      await dialogOf(page)
        .getByRole('checkbox', { name: `Version ${version} Turned down before` })
        .waitFor();
      return page.getByRole('group', { name: 'Versions to try' }).getByRole('checkbox', { checked: true }).count();
    };
    expect(await preselected(2)).toBe(0);

    await server.cuecard.prompts.save({ name: 'grader', template: 'Grade well.', output });
    await server.cuecard.prompts.promote('grader', 3, { force: true });
    await server.cuecard.prompts.rollback('grader');
    await page.reload();
    expect(await preselected(3)).toBe(0);
  });

  it('show the risk of a version that drops its binding, and start once it is accepted', async () => {
    const server = await withVersions({ bind: { agentType: 'judge' } }, {});
    await server.cuecard.agents.save({ id: 'one', name: 'One', type: 'judge' });
    await server.cuecard.run('one', 'Hello');
    await server.cuecard.flush();
    const page = await visit(server, { role: 'admin', path });
    await press(page, 'Start a rollout');
    await sees(dialogOf(page), 'Falls to the generic prompt');
    await page.getByLabel('I understand the risks').check();
    await press(page, 'Start the rollout');
    await sees(page, 'Still gathering evidence');
  });

  it('do not say that the safety check passed beside a refusal', async () => {
    const server = await withVersions({}, {});
    await server.cuecard.run({ prompt: { id: 'grader' } }, 'Hello');
    await server.cuecard.flush();
    const page = await visit(server, { role: 'admin', path });
    await press(page, 'Start a rollout');
    await sees(dialogOf(page), 'Safety check passed');
    await server.cuecard.rollouts.start('grader', { version: 2 });
    await press(page, 'Start the rollout');
    await sees(dialogOf(page), 'has a rollout running already');
    expect(await page.getByText('Safety check passed').count()).toBe(0);
  });

  it('say of a shadow that it is mirrored, and not that callers get it', async () => {
    const server = await withVersions({}, {});
    await server.cuecard.rollouts.start('grader', { version: 2, shadow: true, metric: 'preference' });
    for (const unit of ['a', 'b', 'c']) await server.cuecard.run({ prompt: { id: 'grader' } }, 'Hello', { unit });
    await server.cuecard.flush();
    await server.cuecard.work();
    const page = await visit(server, { role: 'admin', path: '/rollouts' });
    await sees(page, '100% mirrored');
    await follow(page, /as a shadow/);
    await sees(page, 'every unit gets the live version');
    expect(await page.locator('main').innerText()).not.toMatch(/on trial|Until\s+just now|NaN|undefined/i);
    await press(page, 'Change the share');
    await page.getByLabel('Share of traffic to mirror, in percent').fill('50');
    await press(dialogOf(page), 'Change the share');
    await sees(page, '50% of traffic is now mirrored');
  });
});
