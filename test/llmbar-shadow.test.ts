// Shadow rollouts through the real engine and the OpenAI provider, on replies that LLMBar recorded from real models.
// `npx vitest run test/llmbar-shadow.test.ts --mode full` gives the figures in docs/methods.md.
import { describe, expect, it } from 'vitest';
import { openCuecard } from '../src/index.js';
import { FULL, LONG, report, sized } from './faults/support/size.js';
import * as product from './simulation/product.js';
import { simulateShadow } from './simulation/shadows.js';
import { closing } from './support/closing.js';
import { judgePrompt, llmBarItems, startLlmBarReplay } from './support/llmbar.js';
import { publicData } from './support/public-data.js';
import { seeded } from './support/random.js';

const folder = publicData('llmbar');
const JUDGE = { prompt: { id: 'judge' } };
const CALLS_PER_CHECK = 10;

const median = (trials) => trials.map(({ units }) => units).sort((a, b) => a - b)[trials.length >> 1];
const percent = (trials, ...states) =>
  (100 * trials.filter(({ state }) => states.includes(state)).length) / trials.length;

describe.skipIf(!folder)('a shadow on recorded LLMBar replies', () => {
  const items = folder ? llmBarItems(folder) : [];
  const keyOf = ({ instruction, output_a, output_b }) => JSON.stringify([instruction, output_a, output_b]);
  const expected = new Map(items.map((item) => [keyOf(item), item.expected]));
  const scorers = { correct: ({ variables, output }) => output === expected.get(keyOf(variables)) };

  async function comparing(model: string, variants) {
    const server = await closing(startLlmBarReplay(folder));
    const open = async () => {
      const options = { model: `openai/${model}`, providers: { openai: server.config }, scorers };
      // The recorded reply would only be given again.
      const cuecard = await openCuecard(':memory:', { ...options, maxReasks: 0, prose: 'accept' });
      for (const variant of variants) await cuecard.prompts.save(judgePrompt(variant));
      await cuecard.scorers.save({ name: 'correct', prompt: 'judge', sample: 1e-9 });
      return cuecard;
    };

    /** One rollout from start to end. With `users`, each call comes from one of that many, else from a new one. */
    async function play(random, { users = 0, calls = 5000, ...options } = {}) {
      const cuecard = await open();
      let status = await cuecard.rollouts.start('judge', {
        version: 2,
        shadow: true,
        metric: 'correct',
        guardrails: [],
        ...options,
      });
      for (let sent = 0; status.state === 'running' && sent < calls; sent += CALLS_PER_CHECK) {
        const before = server.calls.length;
        const batch = Array.from({ length: CALLS_PER_CHECK }, () => {
          const context = items[Math.floor(random() * items.length)];
          return cuecard.run(JUDGE, undefined, {
            context,
            unit: users ? `user-${Math.floor(random() * users)}` : undefined,
          });
        });
        await Promise.allSettled(batch);
        // What the callers got is what the provider was asked while they waited.
        const asked = server.calls.splice(before).map(({ messages }) => /Variant: (\w+)/.exec(messages[0].text)[1]);
        expect(asked).toEqual(batch.map(() => variants[0]));
        await cuecard.work();
        server.calls.length = 0;
        status = await cuecard.rollouts.status('judge');
      }
      await cuecard.close();
      expect(status.shadow.skipped).toEqual({});
      return status;
    }

    /** The shadow's rules alone, a thousand times, on the scores that the engine gives each row. */
    async function resample(name: string, scenarios) {
      const cuecard = await open();
      const score = (version: number, context) =>
        cuecard.run({ prompt: { id: 'judge', version } }, undefined, { context }).then(
          ({ output }) => Number(output === context.expected),
          () => 0,
        );
      const rows = [];
      for (const item of items) rows.push(await Promise.all([score(1, item), score(2, item)]));
      await cuecard.close();
      const pair = (random) => rows[Math.floor(random() * rows.length)];
      return scenarios.map((scenario) => simulateShadow(product, { name, pair, margin: 0, ...scenario }, 1000));
    }

    async function repeat(times: number, name: string, options = {}) {
      const [random, trials] = [seeded(name), []];
      while (trials.length < times) trials.push(await play(random, options));
      const ended = { promoted: percent(trials, 'promoted'), rolledBack: percent(trials, 'rolled-back') };
      report(`${name}, ${times} rollouts`, { medianUnits: median(trials), ...ended });
      return trials;
    }
    return { repeat, resample };
  }

  it('promotes a rubric within 150 units', LONG, async () => {
    const { repeat, resample } = await comparing('GPT-4', ['Vanilla_NoRules', 'Vanilla']);
    const trials = await repeat(sized(3, 51), 'A rubric');
    expect(percent(trials, 'promoted')).toBe(100);
    expect(median(trials)).toBeLessThanOrEqual(sized(250, 150));
    if (!FULL) return;
    await repeat(11, 'A rubric, with the default guardrails', { guardrails: undefined });
    const returning = await repeat(21, 'A rubric, 200 returning users', { users: 200, calls: 1000 });
    expect([percent(returning, 'rolled-back'), median(returning) <= 150]).toEqual([0, true]);
    const [many] = await resample('A rubric', [{}]);
    report('A rubric, resampled', { medianUnits: median(many) });
    expect(median(many)).toBeLessThanOrEqual(150);
  });

  it.runIf(FULL)('promotes a smaller gain within 850 units', LONG, async () => {
    const { repeat, resample } = await comparing('GPT-4', ['Vanilla', 'Metrics_Reference']);
    const [many] = await resample('A smaller gain', [{}]);
    report('A smaller gain, resampled', { medianUnits: median(many) });
    for (const trials of [many, await repeat(15, 'A smaller gain')]) expect(median(trials)).toBeLessThanOrEqual(850);
  });

  it.runIf(FULL)('seldom decides between two prompts that tie', LONG, async () => {
    const { repeat, resample } = await comparing('ChatGPT', ['Vanilla_NoRules', 'Vanilla']);
    const falseDecisions = (trials) => percent(trials, 'promoted', 'rolled-back');
    const [fresh, returning] = (await resample('A tie', [{ maxUnits: 5000 }, { users: 200 }])).map(falseDecisions);
    report('A tie, resampled', { fresh, returning });
    const played = [
      ...(await repeat(20, 'A tie', { calls: 300 })),
      ...(await repeat(20, 'A tie, 100 returning users', { users: 100, calls: 300 })),
    ];
    expect(Math.max(fresh, returning, falseDecisions(played))).toBeLessThanOrEqual(5);
  });
});
