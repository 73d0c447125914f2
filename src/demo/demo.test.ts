import { expect, it, onTestFinished } from 'vitest';
import { openCuecard } from '../engine/index.js';
import { improve } from '../index.js';
import { demoOptions, fillDemo, type Scene, tour, tourOptions } from './index.js';

async function emptyStore(options = {}) {
  const cuecard = await openCuecard(':memory:', options);
  onTestFinished(() => cuecard.close());
  return cuecard;
}

it('tours the fallback, the expert prompt, a repair, a shadow and a promotion', async () => {
  const cuecard = await emptyStore(tourOptions());
  const scenes: Scene[] = [];
  for await (const scene of tour(cuecard)) scenes.push(scene);
  expect(scenes).toMatchObject([
    { run: { simulated: true, prompt: { reason: 'fallback' } } },
    { run: { simulated: true, prompt: { reason: 'agent', version: 1 } } },
    { run: { outcome: 'repaired', output: { verdict: 'pass' } } },
    { rollout: { state: 'rolled-back', shadow: { skipped: {} } } },
    { rollout: { state: 'promoted', winner: 3 } },
  ]);
  expect((await cuecard.resolve('reply-grader')).version).toBe(3);
});

it('fills a store with all that the console shows, every run marked as simulated', async () => {
  const cuecard = await emptyStore(demoOptions());
  await fillDemo(cuecard);
  const { runs, rollouts, prompts } = cuecard;
  expect((await rollouts.list()).items.map(({ state }) => state).sort()).toEqual([
    'promoted',
    'rolled-back',
    'running',
    'running',
  ]);
  expect((await prompts.releaseRequests({ state: 'open' })).items).toHaveLength(1);
  expect((await runs.series('support/triage')).length).toBeGreaterThan(13);

  expect((await cuecard.evals.list()).items).toMatchObject([
    { versions: [{ ref: 'grader@1' }, { ref: 'grader@3' }], comparisons: [{ verdict: 'better' }] },
  ]);

  expect(await runs.scopes()).toEqual({ environments: ['production', 'staging'], tenants: ['acme', 'globex'] });
  expect((await runs.stats('support/reply', { environment: 'staging' })).versions).toMatchObject([{ version: 2 }]);
  expect((await prompts.includers('_tone')).prompts.map(({ behind }) => behind)).toEqual([true, true, false]);
  expect((await cuecard.scorers.disagreements('supported')).items.length).toBeGreaterThan(0);
  const { estimate: passed } = (await runs.stats('support/reply')).versions[0].feedback.supported;
  expect(passed).toSatisfy((rate: number) => rate > 0.6 && rate < 0.95);
  expect(await rollouts.pairs('support/handover')).toHaveLength(20);
  const chats = (await runs.list({ tags: { feature: 'replies', channel: 'chat' } })).items;
  expect(chats.some(({ sessionId, content, cost }) => sessionId && content?.history?.length === 4 && cost)).toBe(true);

  const found = await improve(cuecard, { prompt: 'support/triage', dataset: 'support/triage/golden', budget: 500 });
  expect(found.verdict).toBe('better');

  const queue = (await runs.list({ review: 'pending' })).items;
  expect(queue.some(({ content }) => content?.ungrounded)).toBe(true);
  for (const outcome of ['clean', 'repaired', 'reasked', 'failed'] as const) {
    const { items } = await runs.list({ outcome });
    expect(new Set(items.map(({ simulated }) => simulated))).toEqual(new Set([true]));
  }
});
