import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished, vi } from 'vitest';
import { agent } from '../src/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { openForTest } from './support/engines.js';
import { eventually } from './support/eventually.js';
import { startGateway, VERDICT } from './support/gateway.js';
import { eachStore } from './support/stores.js';

const DAY = 86_400_000;
const bind = { agentType: 'evaluator' };
const graderOn = (reply) => agent({ name: 'Grader', type: 'evaluator', model: scriptedModel(reply) });
const grader = graderOn(() => 'pass');
const users = (count, call) => Promise.all(Array.from({ length: count }, (_, index) => call(`user-${index}`)));

eachStore(({ freshUrl, key }) => {
  async function rollingOut(options) {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { key });
    for (const template of ['One', 'Two']) await cuecard.prompts.save({ name: 'grader', template, bind });
    await cuecard.rollouts.start('grader', { version: 2, share: 0.5, guardrails: [], ...options });
    return { cuecard, other: await openForTest(url, { key }) };
  }

  /** 400 users call at once. Another process scores their runs later, by version, and leaves out a null. */
  async function withLateFeedback() {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const { cuecard, other } = await rollingOut({ metric: 'correct' });
    const runs = await users(400, (unit) => cuecard.run(grader, 'Thanks!', { unit }));
    await cuecard.flush();
    const after = async (days, scoreOf = () => null) => {
      vi.setSystemTime(Date.now() + days * DAY);
      for (const [index, { id, prompt }] of runs.entries()) {
        const correct = scoreOf(prompt.version, index);
        if (correct !== null) await other.feedback(id, { correct });
      }
      await other.flush();
      return cuecard.rollouts.status('grader');
    };
    return { cuecard, after };
  }

  it('promotes once the default window has closed, which also meets a request for that release', async () => {
    const { cuecard, after } = await withLateFeedback();
    await cuecard.prompts.requestRelease('grader', 2);
    expect(await after(0.5, (version) => version - 1)).toMatchObject({ state: 'running', unitsNeeded: 0 });
    expect(await after(0.6)).toMatchObject({ state: 'promoted', winner: 2 });
    expect((await cuecard.prompts.releaseRequests({ state: 'open' })).items).toEqual([]);
  });

  it('does not promote on feedback from after the window, but does roll back on it', async () => {
    const { after } = await withLateFeedback();
    expect((await after(1.1, (version) => version - 1)).state).toBe('running');
    expect((await after(0.1, (version) => 2 - version)).state).toBe('rolled-back');
  });

  it('holds a promotion when one version gets feedback less often', async () => {
    const { after } = await withLateFeedback();
    await after(0.5, (version, index) => (version === 2 && index % 4 === 0 ? null : version - 1));
    expect(await after(0.6)).toMatchObject({ state: 'running', summary: expect.stringContaining('on hold') });
  });

  it("rolls back a version that misses its callers' deadline", async () => {
    const { cuecard } = await rollingOut({ metric: 'failure' });
    const deadline = new AbortController();
    const hanging = graderOn(({ prompt }) => (prompt[0].content === 'Two' ? new Promise(() => {}) : 'pass'));
    const calls = users(80, (unit) =>
      cuecard.run(hanging, 'Thanks!', { unit, signal: deadline.signal }).catch(() => {}),
    );
    await sleep(50);
    deadline.abort(new DOMException('The operation timed out.', 'TimeoutError'));
    await calls;
    expect((await cuecard.rollouts.status('grader')).state).toBe('rolled-back');
    expect((await cuecard.runs.stats('grader')).versions[1]).toMatchObject({ aborted: 0, failure: { estimate: 1 } });
  });
});

it('counts a gateway call that its client abandons during a re-ask against the version', async () => {
  const leaving = new AbortController();
  const { cuecard, call } = await startGateway(({ messages }) => {
    if (!messages[0].text.startsWith('Slowly')) return '{"verdict":"pass"}';
    if (messages.at(-1).text === 'Thanks!') return 'It depends.';
    leaving.abort();
    return sleep(500, 'Too late.');
  });
  await cuecard.prompts.save({ name: 'grader', template: 'Slowly grade.', output: VERDICT, model: 'openai/gpt-5.6' });
  await cuecard.rollouts.start('grader', { version: 2, share: 0.9 });
  const body = { prompt: { id: 'grader' }, input: 'Thanks!' };
  while (!leaving.signal.aborted) await call('/responses', body, { signal: leaving.signal }).catch(() => {});
  await eventually(async () => {
    const { metrics } = (await cuecard.rollouts.status('grader')).arms[1];
    const means = Object.fromEntries(metrics.map(({ metric, mean }) => [metric, mean]));
    expect(means).toMatchObject({ valid: 0, aborted: 1, failure: null });
  });
});
