import { afterEach, expect, test, vi } from 'vitest';
import { callModel, createModels, NO_USAGE, streamModel } from './index.js';

afterEach(() => vi.unstubAllEnvs());

const config = { baseURL: 'http://127.0.0.1:1/v1/', apiKey: 'key' };

test('a model is loaded once, and is then at hand without waiting', async () => {
  const models = createModels({ google: config });
  const [first, second] = await Promise.all([
    models.get('GoogleAI/gemini-3.5-flash'),
    models.get('GoogleAI/gemini-3.5-flash'),
  ]);
  expect(first.id).toBe('google/gemini-3.5-flash');
  expect(second).toBe(first);
  expect(models.get('GoogleAI/gemini-3.5-flash')).toBe(first);
  expect(JSON.stringify(first)).not.toContain('key');
});

test('the cache of names is bounded', () => {
  const models = createModels();
  const first = models.get('simulated');
  for (let name = 0; name < 300; name++) models.get(`simulated/${name}`);
  expect(models.get('simulated')).not.toBe(first);
});

test.each([
  ['gpt-5.6', /not of the form provider\/id/],
  ['openai/', /not of the form provider\/id/],
  ['constructor/x', /unknown provider "constructor"/],
  ['google/../../files', /not a Gemini model's id/],
  ['openai/gpt-5.6', /Set OPENAI_API_KEY/],
  ['compatible/x', /Set CUECARD_COMPATIBLE_BASE_URL/],
  [{ specificationVersion: 'v2', doGenerate() {} }, /takes v3 and v4/],
  [{}, /A model is a string/],
  [undefined, /A model is a string/],
])('says what is wrong with %o', (choice, message) => {
  vi.stubEnv('OPENAI_API_KEY', ' ');
  vi.stubEnv('CUECARD_COMPATIBLE_BASE_URL', '');
  expect(() => createModels().get(choice)).toThrow(message);
});

test("the operator's configuration wins over the environment, field by field", () => {
  vi.stubEnv('OPENAI_API_KEY', 'from-env\n');
  vi.stubEnv('OPENAI_BASE_URL', 'http://127.0.0.1:2');
  const models = createModels({ openai: { baseURL: config.baseURL } });
  expect(models.endpoint('openai/ft:a/b', 'chat')).toMatchObject({
    provider: 'openai',
    baseURL: 'http://127.0.0.1:1/v1',
    apiKey: 'from-env',
    modelId: 'ft:a/b',
  });
  expect([models.endpoint('anthropic/claude', 'chat'), models.endpoint('simulated', 'chat')]).toEqual([
    undefined,
    undefined,
  ]);
});

test.each([
  ['127.0.0.2', 'http://127.0.0.2:11434/v1'],
  ['localhost:8080', 'http://localhost:8080/v1'],
  ['https://127.0.0.1/', 'https://127.0.0.1/v1'],
])('reads OLLAMA_HOST=%s', (host, baseURL) => {
  vi.stubEnv('OLLAMA_BASE_URL', '');
  vi.stubEnv('OLLAMA_HOST', host);
  expect(createModels().endpoint('ollama/llama3:8b', 'chat')).toMatchObject({ baseURL });
});

test('a minimal hand-written model gets the schema and the reference, and can be streamed', async () => {
  const doGenerate = vi.fn(async () => ({ content: [{ type: 'text', text: 'Hi' }] }));
  const model = createModels().get({ specificationVersion: 'v4', provider: 'mine', modelId: 'm', doGenerate });
  const request = {
    messages: [],
    stable: 0,
    settings: {},
    schema: { enum: ['Hi'] },
    prompt: { id: 'p', version: '2' },
  };
  const reply = await callModel(model, request);
  expect(reply).toMatchObject({ text: 'Hi', toolCalls: [], finish: 'stop', usage: NO_USAGE });
  expect(doGenerate.mock.calls[0][0]).toMatchObject({
    responseFormat: { type: 'json', schema: request.schema },
    providerOptions: { cuecard: { prompt: request.prompt } },
  });
  const events = [];
  for await (const event of streamModel(model, request)) events.push(event);
  expect(events).toEqual([
    { type: 'text', text: 'Hi' },
    { type: 'finish', reply },
  ]);
});
