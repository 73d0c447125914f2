import { inspect } from 'node:util';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { afterEach, describe, expect, test } from 'vitest';
import { callModel, createModels, hostedPrompts, ModelError, streamModel } from '../src/model/index.js';
import { eventually } from './support/eventually.js';
import { type ProviderServer, startAnthropic, startGemini, startOpenAi } from './support/providers/index.js';

// The real provider packages, against simulated servers that enforce each provider's documented rules.

const PROVIDERS = {
  openai: { start: startOpenAi, name: 'openai/gpt-5.6' },
  anthropic: { start: startAnthropic, name: 'anthropic/claude-sonnet-4-6' },
  google: { start: startGemini, name: 'google/gemini-3.5-flash' },
  compatible: { start: startOpenAi, name: 'compatible/org/some-model' },
  hosted: { start: startOpenAi, name: undefined },
};

const SCHEMA = {
  type: 'object',
  properties: {
    verdict: { enum: ['pass', 'fail'] },
    score: { type: 'integer', minimum: 1, maximum: 5 },
    note: { type: 'string', minLength: 3, format: 'uri-template' },
    tags: { type: 'array', items: { oneOf: [{ const: 'a' }, { $ref: '#/$defs/tag' }] }, uniqueItems: true },
  },
  required: ['verdict', 'score'],
  $defs: { tag: { type: 'object', properties: { id: { enum: [1, 2] } }, required: ['id'] } },
};
const WEATHER = {
  name: 'weather',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
};
const LONG = 'A reply that is long enough to come in a good many pieces. '.repeat(3);
const user = (content) => ({ role: 'user', content });

let server: ProviderServer;
afterEach(() => server?.close());

async function connect(provider, answers, { apiKey, name = PROVIDERS[provider].name } = {}) {
  server = await PROVIDERS[provider].start(answers);
  const config = { ...server.config, ...(apiKey && { apiKey }) };
  if (provider === 'hosted') return hostedPrompts({ baseURL: config.baseURL, key: config.apiKey, model: 'gpt-5.6' });
  return createModels({ [provider]: config }).get(name);
}

const request = (fields) => ({ messages: [user('Hi')], stable: 0, settings: {}, ...fields });
const MODES = {
  call: (model, fields, policy) => callModel(model, request(fields), policy),
  async stream(model, fields, policy) {
    let text = '';
    for await (const event of streamModel(model, request(fields), policy)) {
      if (event.type === 'text') text += event.text;
      if (event.type !== 'finish') continue;
      if (event.reply.finish !== 'refusal') expect(text).toBe(event.reply.text);
      return event.reply;
    }
  },
};
const allClosed = () => eventually(() => expect(server.openRequests()).toBe(0));

describe.each(Object.keys(PROVIDERS))('%s', (provider) => {
  describe.each(Object.keys(MODES))('%s', (mode) => {
    const ask = MODES[mode];

    test('gives text and usage', async () => {
      const model = await connect(provider, [{ text: 'Grüße, 世界 🌍', usage: { input: 100, output: 7, cached: 60 } }]);
      const reply = await ask(model, { messages: [{ role: 'system', content: 'Be brief.' }, user('Hi')], stable: 1 });
      expect(reply).toMatchObject({ text: 'Grüße, 世界 🌍', finish: 'stop', toolCalls: [] });
      expect(reply.usage).toMatchObject({ inputTokens: 100, outputTokens: 7, totalTokens: 107, cacheReadTokens: 60 });
      expect(server.calls[0].messages).toEqual([
        { role: 'system', text: 'Be brief.' },
        { role: 'user', text: 'Hi' },
      ]);
    });

    test('sends a schema in a form that the provider takes', async () => {
      const model = await connect(provider, ['{"verdict":"pass","score":4}']);
      const reply = await ask(model, { schema: SCHEMA });
      expect(server.calls).toHaveLength(1);
      expect(Object.keys(server.calls[0].schema.properties)).toEqual(['verdict', 'score', 'note', 'tags']);
      expect(reply.text).toBe('{"verdict":"pass","score":4}');
      expect(reply.nullForAbsent ?? false).toBe(provider === 'openai' || provider === 'hosted');
    });

    test.each([
      ['a bare label', { enum: ['a', 'b'] }],
      ['a map', { type: 'object', additionalProperties: { type: 'number' } }],
    ])('sends %s only to a server that builds a grammar', async (_, schema) => {
      await ask(await connect(provider, ['a']), { schema });
      const [{ body, schema: taken }] = server.calls;
      const sent = taken ?? body.response_format?.json_schema.schema;
      expect(sent).toEqual(provider === 'compatible' ? expect.objectContaining(schema) : undefined);
    });

    test('carries parallel tool calls, and their signed reasoning, to the next turn', async () => {
      const toolCalls = ['Oslo', 'Lima'].map((city) => ({ name: 'weather', arguments: { city } }));
      const model = await connect(provider, [{ reasoning: 'Two cities.', toolCalls }, '{"verdict":"pass","score":1}']);
      const first = await ask(model, { tools: [WEATHER], schema: SCHEMA });
      expect(first.finish).toBe('tool-calls');
      expect(first.toolCalls.map((call) => JSON.parse(call.arguments).city)).toEqual(['Oslo', 'Lima']);
      const providerState = first.providerState && JSON.parse(JSON.stringify(first.providerState));
      const messages = [
        user('Hi'),
        { role: 'assistant', content: '', toolCalls: first.toolCalls, providerState },
        ...first.toolCalls.map(({ id }, at) => ({ role: 'tool', toolCallId: id, content: `${at} degrees` })),
      ];
      expect((await ask(model, { tools: [WEATHER], schema: SCHEMA, messages })).finish).toBe('stop');
      expect(server.calls).toHaveLength(2);
      expect(server.calls[1].messages.slice(-2)).toEqual([0, 1].map((at) => ({ role: 'tool', text: `${at} degrees` })));
      if (provider === 'google') expect(JSON.stringify(server.calls[1].body)).toContain('c2lnbmF0dXJl');
      if (provider === 'openai') expect(JSON.stringify(server.calls[1].body)).toContain('rs_1');
    });

    test.each(['length', 'refusal', 'filtered'])('reports the finish reason %s', async (finish) => {
      const reply = await ask(await connect(provider, [{ text: 'No.', finish }]));
      // Anthropic and Gemini each have one reason for both.
      const only = { anthropic: 'refusal', google: 'filtered' }[provider];
      expect(reply.finish).toBe(finish === 'length' ? finish : (only ?? finish));
    });

    test('blames the caller for a bad key, and never repeats the key', async () => {
      const error = await ask(await connect(provider, [], { apiKey: 'wrong-secret-123' })).catch((thrown) => thrown);
      expect(error).toMatchObject({ code: 'model_unauthorized', fault: 'caller', retryable: false });
      expect(inspect(error, { depth: null })).not.toContain('wrong-secret');
      expect(server.calls).toHaveLength(1);
    });

    test('retries a rate limit and an outage', async () => {
      const headers = { 'retry-after-ms': '5' };
      const model = await connect(provider, [{ status: 429, headers }, { status: 503, headers }, 'ok']);
      expect((await ask(model)).text).toBe('ok');
    });

    test.each([
      ['hang', /model_timeout/],
      ['stall', /model_timeout/],
      ['drip', /model_timeout/],
      ['reset', /model_unreachable/],
      ['cut', mode === 'stream' ? /model_stream_cut/ : /model_reply_invalid/],
      ['error', mode === 'stream' ? /model_unavailable/ : /model_reply_invalid/],
    ])('gives a typed error, and lets go of the connection, on: %s', async (fault, code) => {
      const model = await connect(provider, [{ text: LONG, fault }]);
      const timeoutMs = code.test('model_timeout') ? 100 : 10_000;
      const error = await ask(model, {}, { timeoutMs, maxRetries: 0 }).catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ModelError);
      expect(error.code).toMatch(code);
      await allClosed();
    });

    test.each(['', '<html>Bad gateway</html>', 'null', '{}', 'data: {"what":1}\n\ndata: ]\n\n'])(
      'refuses the nonsense %j',
      async (raw) => {
        await expect(ask(await connect(provider, [{ raw }]), {}, { maxRetries: 0 })).rejects.toBeInstanceOf(ModelError);
      },
    );
  });

  test('closes the upstream when the reader leaves a stream', async () => {
    const model = await connect(provider, [{ text: LONG, fault: 'stall' }]);
    for await (const event of streamModel(model, request())) if (event.type === 'text') break;
    await allClosed();
  });

  test.each([
    ['only a system message', [{ role: 'system', content: 'Write a poem.' }]],
    [
      'an assistant turn first and last',
      [{ role: 'assistant', content: 'Hello' }, user('Hi'), { role: 'assistant', content: 'So' }],
    ],
    [
      'empty turns and late system text',
      [user('a'), { role: 'assistant', content: '' }, { role: 'system', content: 'b' }, user('c')],
    ],
  ])('is given an order that it takes for %s', async (_, messages) => {
    await callModel(await connect(provider, ['ok']), request({ messages }));
    const sent = server.calls[0].messages.map(({ text }) => text).join();
    for (const { content } of messages) expect(sent).toContain(content);
  });

  test('sends images by URL and by value, without fetching them', async () => {
    const model = await connect(provider, ['ok']);
    const url = `${server.baseURL}/cat.png`;
    const content = [
      { type: 'text', text: 'Look' },
      { type: 'image', url },
      { type: 'image', url: 'data:image/gif;base64,R0lGODlh' },
    ];
    await callModel(model, request({ messages: [user(content)] }));
    expect(server.calls).toHaveLength(1);
    expect(JSON.stringify(server.calls[0].body)).toMatch(/cat\.png.*image\/gif.*R0lGODlh/);
  });
});

describe.each(['openai', 'anthropic', 'google', 'compatible'])('%s', (provider) => {
  test('gets neither the forwarded reference nor headers from settings', async () => {
    const settings = { temperature: 0.5, reasoningEffort: 'low', headers: { 'x-smuggled': '1' } };
    const prompt = { id: 'grader', variables: { secret: 'hunter2' } };
    await callModel(await connect(provider, ['ok']), request({ settings, prompt }));
    expect(JSON.stringify(server.calls[0])).not.toMatch(/hunter2|grader|smuggled/);
    expect(JSON.stringify(server.calls[0].body)).toMatch(/(effort|thinkingLevel)":"low"/);
  });

  test.each(Object.keys(MODES))('falls back to the prompt for good once a schema is refused (%s)', async (mode) => {
    const refusal = { status: 400, error: { message: 'This response_format type is unavailable.' } };
    const model = await connect(provider, (call) => (call.schema ? refusal : '{}'));
    for (let turn = 0; turn < 2; turn++)
      expect((await MODES[mode](model, { schema: SCHEMA })).nullForAbsent).toBeUndefined();
    expect(server.calls.map((call) => call.schema !== undefined)).toEqual([true, false, false]);
  });
});

describe('cache markers', () => {
  const messages = [
    { role: 'system', content: 'Rules. '.repeat(800) },
    user('Example'),
    { role: 'assistant', content: 'Answer' },
    user('Question'),
  ];

  test('Anthropic: on the last stable turn', async () => {
    await callModel(await connect('anthropic', ['ok']), request({ messages, stable: 3 }));
    const marks = server.calls[0].body.messages.map(({ content }) => content[0].cache_control);
    expect(marks).toEqual([undefined, { type: 'ephemeral' }, undefined]);
  });

  test.each([
    ['gpt-5.6', [1]],
    ['gpt-6-sol', [1]],
    ['gpt-4.1', []],
  ])('%s: on the last stable input, if it needs one', async (id, marked) => {
    await callModel(await connect('openai', ['ok'], { name: `openai/${id}` }), request({ messages, stable: 3 }));
    const { input } = server.calls[0].body;
    expect(input.flatMap((item, at) => (JSON.stringify(item).includes('prompt_cache_breakpoint') ? [at] : []))).toEqual(
      marked,
    );
  });
});

test.each(Object.keys(MODES))('an older Claude answers a schema through a tool (%s)', async (mode) => {
  const model = await connect('anthropic', ['{"verdict":"pass","score":4}'], {
    name: 'anthropic/claude-3-haiku-20240307',
  });
  const reply = await MODES[mode](model, { schema: SCHEMA });
  expect(reply).toMatchObject({ text: '{"verdict":"pass","score":4}', finish: 'stop', toolCalls: [] });
  expect(server.calls[0].body.tools[0].name).toBe('json');
});

test('Gemini 2.5 is not asked for JSON beside tools', async () => {
  await callModel(
    await connect('google', ['{}'], { name: 'googleai/gemini-2.5-flash' }),
    request({ schema: SCHEMA, tools: [WEATHER] }),
  );
  expect(server.calls.map((call) => call.schema)).toEqual([undefined]);
});

test.each(['call', 'stream'])('a prompt that Gemini blocks is filtered (%s)', async (mode) => {
  const blocked = JSON.stringify({
    promptFeedback: { blockReason: 'PROHIBITED_CONTENT' },
    usageMetadata: { promptTokenCount: 3 },
  });
  const model = await connect('google', [{ raw: mode === 'call' ? blocked : `data: ${blocked}\n\n` }]);
  expect((await MODES[mode](model, {}, { maxRetries: 0 })).finish).toBe('filtered');
});

test.each(['openai', 'anthropic', 'google', 'compatible'])(
  '%s takes tools with schemas that it cannot enforce',
  async (provider) => {
    const tools = [
      { name: 'none', parameters: {} },
      { name: 'either', parameters: { anyOf: [WEATHER.parameters, SCHEMA.$defs.tag] } },
      {
        name: 'open',
        parameters: {
          type: 'object',
          properties: {
            map: { type: 'object' },
            list: { type: 'array' },
            mixed: { enum: [1, 'a'] },
            one: { oneOf: [{ type: 'string' }, { type: 'number' }] },
          },
        },
      },
      { name: 'tree', parameters: { type: 'object', properties: { child: { $ref: '#' } } } },
    ];
    expect((await callModel(await connect(provider, ['ok']), request({ tools }))).text).toBe('ok');
  },
);

test.each(Object.keys(MODES))('log-probabilities come back when asked for (%s)', async (mode) => {
  const logprobs = [{ token: 'ok', logprob: -0.25 }];
  const model = await connect('openai', [{ text: 'ok', logprobs }], { name: 'openai/gpt-4.1' });
  const reply = await MODES[mode](model, { settings: { providerOptions: { openai: { logprobs: 1 } } } });
  expect(reply.logprobs).toEqual(logprobs);
});

test.each([
  ['openai', 'call'],
  ['openai', 'stream'],
  ['hosted', 'stream'],
])('an endless body from %s is cut off (%s)', async (provider, mode) => {
  const model = await connect(provider, [{ text: LONG, fault: 'endless' }]);
  await expect(MODES[mode](model)).rejects.toMatchObject({ code: 'model_reply_too_large' });
  await allClosed();
});

test('a redirect is not followed', async () => {
  const model = await connect('anthropic', () => ({
    status: 307,
    headers: { location: `${server.baseURL}/messages` },
  }));
  await expect(MODES.call(model)).rejects.toThrow(/Redirects are not followed/);
  expect(server.calls).toHaveLength(1);
});

test('a provider that is down is unreachable', async () => {
  const model = await connect('openai', []);
  await server.close();
  await expect(MODES.call(model, {}, { maxRetries: 0 })).rejects.toMatchObject({
    code: 'model_unreachable',
    retryable: true,
  });
});

test.each(Object.keys(MODES))('hostedPrompts sends the reference beside the instructions (%s)', async (mode) => {
  server = await startOpenAi(['ok'], { hostsPrompts: true });
  const model = hostedPrompts({ baseURL: new URL(server.baseURL).origin, key: server.apiKey });
  const prompt = { id: 'grader', version: '3', variables: { subject: 'tone' } };
  const reply = await MODES[mode](model, { prompt, messages: [{ role: 'system', content: 'Be brief.' }, user('Hi')] });
  expect(server.calls[0].body).toEqual({
    prompt,
    instructions: 'Be brief.',
    input: [user('Hi')],
    stream: mode === 'stream',
  });
  expect(reply).toMatchObject({ text: 'ok', promptVersion: 3 });
});

test.each([
  ['openai', { type: 'error', sequence_number: 0, code: 'server_error', message: 'Oops', param: null }],
  ['hosted', { type: 'error', sequence_number: 0, code: 'server_error', message: 'Oops', param: null }],
  ['anthropic', { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }],
  ['google', { error: { code: 503, status: 'UNAVAILABLE', message: 'Overloaded' } }],
  ['compatible', { error: { type: 'server_error', message: 'Oops' } }],
])('%s: a stream that opens with an error is closed, and tried again', async (provider, failure) => {
  const model = await connect(provider, [{ raw: `data: ${JSON.stringify(failure)}\n\n`, fault: 'stall' }, 'ok']);
  expect((await MODES.stream(model)).text).toBe('ok');
  await allClosed();
});

test("an option that a provider's package refuses is the caller's fault, and is named", async () => {
  const settings = { providerOptions: { google: { mediaResolution: 'loud' } } };
  const failure = { fault: 'caller', message: expect.stringContaining('mediaResolution') };
  await expect(MODES.call(await connect('google', []), { settings })).rejects.toMatchObject(failure);
  expect(server.calls).toEqual([]);
});

test("a caller's own model keeps its key out of errors, and the reference out of its body", async () => {
  server = await startOpenAi([]);
  const own = createOpenAICompatible({ name: 'cuecard', baseURL: server.baseURL, apiKey: 'plain-secret' })('m');
  const error = await MODES.call(createModels().get(own), { prompt: { id: 'grader' } }).catch((thrown) => thrown);
  expect(error.message).toContain('Incorrect API key provided: [redacted]');
  expect(server.calls[0].body).not.toHaveProperty('prompt');
});

test.each(['openai', 'hosted'])('%s: a tool call in an incomplete response is not trusted', async (provider) => {
  const output = [{ type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'weather', arguments: '{}' }];
  const response = { id: 'resp_1', status: 'incomplete', incomplete_details: { reason: 'steered' }, output };
  expect((await MODES.call(await connect(provider, [{ raw: JSON.stringify(response) }]))).finish).toBe('broken');
});
