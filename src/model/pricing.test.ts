import { calcPrice, findProvider } from '@pydantic/genai-prices';
import { expect, test } from 'vitest';
import { readResult } from './ai-sdk/read-result.js';
import { ANTHROPIC, CHAT, capabilitiesOf, RESPONSES } from './index.js';
import { createPricing } from './pricing.js';
import { NO_USAGE, readBilling, toUsage } from './usage.js';

test('prices cached tokens apart, by full or bare id', () => {
  const cost = createPricing({
    'openai/a': { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
    b: { input: 1, output: 0 },
  });
  const usage = toUsage({ input: 1e6, output: 1e5, cacheRead: 5e5, cacheWrite: 2e5 });
  expect(cost('openai/a', usage)).toBeCloseTo(0.6 + 0.1 + 0.5 + 1);
  expect(cost('ollama/b', usage)).toBe(1);
  expect([cost('openai/constructor', usage), cost('openai/a', NO_USAGE), createPricing()('openai/a', usage)]).toEqual([
    null,
    null,
    null,
  ]);
});

test('does not price audio as text', () => {
  const usage = toUsage({ input: 1000, output: 100 });
  const cost = (audio_tokens) =>
    createPricing()('openai/gpt-4o', usage, readBilling({ prompt_tokens_details: { audio_tokens } }));
  expect([cost(0), cost(900)]).toEqual([expect.any(Number), null]);
});

const model = { id: 'any' };
const fromAiSdk = (result) =>
  readResult({ content: [], ...result }, { capabilities: capabilitiesOf('google', 'gemini-2.5-flash') }, 'any');
const counted =
  (field, count = 'tokenCount') =>
  (modality) =>
    fromAiSdk({ usage: { raw: { [field]: [{ modality, [count]: 9 }] } } });
const grounded = (webSearchQueries) =>
  fromAiSdk({ providerMetadata: { google: { groundingMetadata: { webSearchQueries } } } });
const executed = (providerExecuted) => fromAiSdk({ content: [{ type: 'tool-call', providerExecuted }] });
const response = (type) => RESPONSES.read({ output: [{ type }] }, model);
const shell = (type) => RESPONSES.read({ output: [{ type: 'shell_call', environment: { type } }] }, model);
const completion = (name) => CHAT.read({ model: name, choices: [{ message: { content: 'Hi' } }] }, model);
const message = (type) => ANTHROPIC.read({ content: [{ type, input: {} }], stop_reason: 'end_turn' }, model);

test.each([
  ['audio sent to Gemini', counted('promptTokensDetails'), 'IMAGE', 'AUDIO'],
  ["audio in Gemini's Interactions API", counted('input_tokens_by_modality', 'tokens'), 'text', 'audio'],
  ['an image that Gemini drew', counted('candidatesTokensDetails'), 'TEXT', 'IMAGE'],
  ["Gemini's search", grounded, [], ['weather']],
  ["a provider's tool behind the AI SDK", executed, false, true],
  ["OpenAI's search", response, 'function_call', 'web_search_call'],
  ["OpenAI's shell", shell, 'local', 'container_reference'],
  ["OpenAI's search model", completion, 'gpt-4o', 'gpt-4o-search-preview'],
  ["Anthropic's tool", message, 'tool_use', 'server_tool_use'],
])('leaves a reply with %s unpriced', (_, reply, plain, costly) => {
  const cost = (given) => createPricing()('openai/gpt-4o', toUsage({ input: 9, output: 9 }), reply(given).billing);
  expect([cost(plain), cost(costly)]).toEqual([expect.any(Number), null]);
});

test('refuses an incomplete price', () => {
  expect(() => createPricing({ a: { input: 1 } })).toThrow('The price of "a" needs "output"');
});

const MILLION = toUsage({ input: 100_000, output: 900_000 });

test("agrees with the list's own arithmetic on every model, with caches and on both sides of each tier", () => {
  const price = createPricing();
  let compared = 0;
  for (const providerId of ['openai', 'anthropic', 'google']) {
    for (const { id } of findProvider({ providerId })?.models ?? []) {
      for (const input of [9000, 200_000, 200_001, 300_000]) {
        const usage = toUsage({ input, output: 700, cacheRead: 3000, cacheWrite: 2000 });
        const cost = price(`${providerId}/${id}`, usage, { hourCacheWriteTokens: 500 });
        if (cost === null) continue;
        const cached = { cache_read_tokens: 3000, cache_write_tokens: 2000, cache_write_1h_tokens: 500 };
        const theirs = calcPrice({ input_tokens: input, output_tokens: 700, ...cached }, id, { providerId });
        expect(cost, id).toBeCloseTo(theirs.total_price, 10);
        compared += 1;
      }
    }
  }
  expect(compared).toBeGreaterThan(500);
});

test("takes the operator's price, then the provider's figure, then the list", () => {
  const reported = readBilling({ cost: 7 });
  expect(createPricing({ 'gpt-4o-mini': { input: 1, output: 1 } })('openai/gpt-4o-mini', MILLION, reported)).toBe(1);
  expect(createPricing()('openai/gpt-4o-mini', MILLION, reported)).toBe(7);
  expect(createPricing()('compatible/any', NO_USAGE, readBilling({ cost: 0 }))).toBe(0);
  expect(createPricing()('openai/gpt-4o-mini', MILLION)).toBeCloseTo(0.555);
});

test('reads the costs that providers report, and no nonsense', () => {
  const cost = (usage) => readBilling(usage)?.cost;
  const upstream = { cost: 1, cost_details: { upstream_inference_cost: 19 } };
  expect([upstream, { ...upstream, is_byok: true }, { cost_in_usd_ticks: 5e9 }].map(cost)).toEqual([1, 20, 0.5]);
  for (const usage of [{ cost: -1 }, { cost: '1' }, { cost: 1, is_byok: true }, null])
    expect(cost(usage)).toBeUndefined();
});

test.each(['ollama/gpt-4o', 'compatible/gpt-4o', 'simulated/gpt-4o', 'gpt-4o', 'openai/gpt-oss-20b', 'openai/llama3'])(
  'has no price for %s',
  (id) => expect(createPricing()(id, MILLION)).toBeNull(),
);

test('follows a service tier, and a price that changes while the process runs', () => {
  let now = Date.parse('2025-06-09T23:59Z');
  const price = createPricing({}, () => now);
  const before = price('openai/o3', MILLION);
  now += 60_000;
  expect(price('openai/o3', MILLION)).toBeCloseTo(before / 5);
  now = Date.parse('2027-01-01');
  expect(price('openai/gpt-5.6', MILLION, readBilling({}, 'flex'))).toBeCloseTo(price('openai/gpt-5.6', MILLION) / 2);
});
