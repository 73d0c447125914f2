import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { expect, it } from 'vitest';
import { agent, tool } from '../src/index.js';
import { closing } from './support/closing.js';
import { failureOf, openForTest } from './support/engines.js';
import { startAnthropic, startGemini, startOpenAi } from './support/providers/index.js';

// Against simulated providers. For a million tokens in and out, GPT-4o mini is listed at $0.15 and $0.60, with $0.075
// for cached input, Claude Haiku 4.5 at $1 and $5, and Gemini 2.5 Flash at $0.30 and $2.50.
const usage = { input: 1000, output: 100 };
const [MINI, HAIKU, FLASH] = [0.00021, 0.0015, 0.00055];
const output = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
const plain = agent({ name: 'Plain', instructions: 'Answer.' });

it.each([
  ['openai', 'gpt-4o-mini', startOpenAi, MINI],
  ['anthropic', 'claude-haiku-4-5', startAnthropic, HAIKU],
  ['google', 'gemini-2.5-flash', startGemini, FLASH],
])('prices %s with no setting, streamed or not', async (provider, name, start, cost) => {
  const { config } = await closing(start(() => ({ text: 'Hi', usage })));
  const cuecard = await openForTest(undefined, { providers: { [provider]: config }, model: `${provider}/${name}` });
  await cuecard.run(plain, 'x');
  for await (const _ of cuecard.stream(plain, 'x'));
  expect((await cuecard.runs.list()).items.map((run) => run.cost)).toEqual(Array(2).fill(expect.closeTo(cost, 10)));
});

it('prices each reply by its own model, in a run that calls a tool, falls back, re-asks and fails', async () => {
  const openai = await closing(
    startOpenAi([{ toolCalls: [{ name: 'look', arguments: {} }], usage: { ...usage, cached: 400 } }, { status: 503 }]),
  );
  const anthropic = await closing(startAnthropic(() => ({ text: 'No idea', usage })));
  const cuecard = await openForTest(undefined, { providers: { openai: openai.config, anthropic: anthropic.config } });
  const look = tool({ name: 'look', parameters: { type: 'object', properties: {} }, execute: () => 'seen' });
  const model = ['openai/gpt-4o-mini', 'anthropic/claude-haiku-4-5'];
  const finder = agent({ name: 'Finder', tools: [look], output, model });
  const error = await failureOf(cuecard.run(finder, 'x', { maxRetries: 0, maxReasks: 1 }));
  expect(error.cost).toBeCloseTo(MINI - (400 * 0.075) / 1e6 + 2 * HAIKU, 10);
  expect((await cuecard.runs.get(error.runId)).cost).toBe(error.cost);
});

it("gives a compatible server no hosted model's price, and takes the cost that it reports", async () => {
  const choices = [{ index: 0, message: { role: 'assistant', content: 'Hi' }, finish_reason: 'stop' }];
  const raw = JSON.stringify({ choices, usage: { prompt_tokens: 9, completion_tokens: 1, cost: 0.25 } });
  const { config } = await closing(startOpenAi([{ text: 'Hi', usage }, { text: 'Hi', usage }, { raw }]));
  const cuecard = await openForTest(undefined, { providers: { compatible: config } });
  const namesake = createOpenAICompatible({ name: 'openai', ...config })('gpt-4o-mini');
  const costs = [];
  for (const model of ['compatible/gpt-4o-mini', namesake, 'compatible/gpt-4o-mini']) {
    costs.push((await cuecard.run(plain, 'x', { model })).cost);
  }
  expect(costs).toEqual([null, null, 0.25]);
});

it('loads the list of prices only for a model that may be in it', async () => {
  const program = `const { cache } = (await import('node:module')).createRequire(process.cwd() + '/');
    const report = () => console.log(Object.keys(cache).some((path) => path.includes('genai-prices')));
    const { agent, openCuecard } = await import('cuecard');
    const cuecard = await openCuecard(':memory:', { prices: { 'openai/gpt-4o': { input: 1, output: 1 } } });
    const { usage } = await cuecard.run(agent({ name: 'A' }), 'Hi', { model: 'simulated' });
    for (const model of ['ollama/gpt-5.6', 'openai/gpt-4o']) cuecard.price(model, usage);
    report();
    cuecard.price('openai/gpt-5.6', usage);
    report();
    await cuecard.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program]);
  expect(stdout).toBe('false\ntrue\n');
});
