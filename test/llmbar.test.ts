import { describe, expect, it, onTestFinished } from 'vitest';
import { agent } from '../src/index.js';
import { chain } from '../src/template/index.js';
import { openForTest } from './support/engines.js';
import { judgePrompt, llmBarItems, startLlmBarReplay } from './support/llmbar.js';
import { publicData } from './support/public-data.js';
import { eachSqlStore } from './support/stores.js';

const folder = publicData('llmbar');

describe.skipIf(!folder)('recorded LLMBar replies, replayed through the OpenAI provider', () => {
  const items = folder ? llmBarItems(folder) : [];

  async function judgeOn(url, variants) {
    const server = await startLlmBarReplay(folder);
    onTestFinished(() => server.close());
    const cuecard = await openForTest(url, { model: 'openai/GPT-4', providers: { openai: server.config } });
    for (const variant of variants)
      await cuecard.prompts.save({ ...judgePrompt(variant), bind: { agentType: 'judge' } });
    return cuecard;
  }
  const judge = agent({ name: 'Judge', type: 'judge' });

  eachSqlStore(({ freshUrl, open }) => {
    it('give the published accuracy of each version, read back from the store', async () => {
      const url = await freshUrl();
      const cuecard = await judgeOn(url, ['Vanilla_NoRules', 'Vanilla']);
      const judgeAll = chain((item) => cuecard.run(judge, undefined, { context: item, unit: item.id }));
      await judgeAll.batch(items, { maxConcurrency: 16 });
      await cuecard.prompts.promote('judge', 2);
      await judgeAll.batch(items, { maxConcurrency: 16 });
      await cuecard.close();

      const store = await open(url);
      const expected = new Map(items.map((item) => [item.id, item.expected]));
      const accuracy = async (version) => {
        const { items: runs } = await store.runs.list({ prompt: 'judge', version, limit: 1000 });
        expect(runs).toHaveLength(838);
        expect(Object.keys(runs[0].content.variables).sort()).toEqual(['instruction', 'output_a', 'output_b']);
        const right = runs.filter((run) => run.content.output === expected.get(run.unit));
        return ((100 * right.length) / runs.length).toFixed(1);
      };
      expect([await accuracy(1), await accuracy(2)]).toEqual(['76.5', '84.5']);
    });

    it.each([
      ['Vanilla_NoRules', 'Metrics_Reference', 'promoted', 2],
      ['Metrics_Reference', 'Vanilla_NoRules', 'rolled-back', 1],
    ])(
      'decide a live rollout from %s to %s: %s',
      async (control, challenger, state, live) => {
        const cuecard = await judgeOn(await freshUrl(), [control, challenger]);
        await cuecard.rollouts.start('judge', {
          version: 2,
          share: 0.5,
          metric: 'correct',
          guardrails: [],
          feedbackWindow: 0,
        });

        // Each simulated user brings one row, drawn at random.
        let seed = 1;
        const draw = () => {
          seed = (seed * 48271) % 2147483647;
          return items[seed % items.length];
        };
        const visit = chain(async (unit) => {
          const item = draw();
          const run = await cuecard.run(judge, undefined, { context: item, unit });
          await cuecard.feedback(run.id, { correct: run.output === item.expected });
        });
        for (let users = 0; users < 8000 && cuecard.catalog.prompts.get('judge').rollout; users += 100) {
          await visit.batch(
            Array.from({ length: 100 }, (_, index) => `user-${users + index}`),
            { maxConcurrency: 16 },
          );
          await cuecard.flush();
        }

        expect((await cuecard.rollouts.status('judge')).state).toBe(state);
        expect((await cuecard.resolve(judge)).version).toBe(live);
      },
      180_000,
    );
  });
});
