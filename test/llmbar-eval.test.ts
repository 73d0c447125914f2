import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openCuecard } from '../src/index.js';
import { project, spawnCli } from './support/cli.js';
import { JUDGE_VARIANTS, judgePrompt, startLlmBarReplay } from './support/llmbar.js';
import { publicData } from './support/public-data.js';

const folder = publicData('llmbar');

describe.skipIf(!folder)('`cuecard eval` on the recorded LLMBar replies', () => {
  it.each([
    ['GPT-4', 'better'],
    ['ChatGPT', 'no-difference'],
  ])(
    'gives the published accuracy of %s, and finds the rubric %s',
    async (model, verdict) => {
      const server = await startLlmBarReplay(folder);
      onTestFinished(() => server.close());
      const { store } = project();
      const cuecard = await openCuecard(store);
      for (const variant of JUDGE_VARIANTS) await cuecard.prompts.save(judgePrompt(variant));
      await cuecard.close();

      const refs = JUDGE_VARIANTS.map((_, index) => `judge@${index + 1}`);
      const options = ['--data', join(folder, 'items.jsonl'), '--by', 'subset', '--model', `openai/${model}`];
      const env = { OPENAI_BASE_URL: server.baseURL, OPENAI_API_KEY: server.apiKey, CUECARD_URL: store };
      const { json } = await spawnCli(['eval', ...refs, ...options, '--json'], { env });

      const accuracy = ({ slices }) =>
        Object.fromEntries(slices.map(({ value, score }) => [value, Number((100 * score).toFixed(2))]));
      const measured = Object.fromEntries(
        JUDGE_VARIANTS.map((variant, index) => [variant, accuracy(json.versions[index])]),
      );
      expect(measured).toEqual(JSON.parse(readFileSync(join(folder, 'published-accuracy.json'), 'utf8'))[model]);
      // The published figures also count a filtered reply as a wrong one.
      expect(json.versions.map(({ errors }) => errors)).toEqual([{}, {}, { content_filtered: 2 }, {}]);
      expect(json.comparisons[0]).toMatchObject({ baseline: 'judge@1', candidate: 'judge@2', verdict });
    },
    180_000,
  );
});
