// What current models and servers really do, through the library and both routes of the gateway. The servers are simulated.
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { agent } from '../src/index.js';
import { createModels, streamModel } from '../src/model/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { eventually } from './support/eventually.js';
import { serveWith, startGateway, textIn, VERDICT } from './support/gateway.js';
import { startOpenAi } from './support/providers/index.js';
import { sdkModel } from './support/sdk-model.js';

const P = { prompt: { id: 'p' } };
const PASS = '{"verdict":"pass"}';
const LOOKUP = { name: 'lookup', parameters: { type: 'object' } };
const question = { role: 'user', content: 'q' };
const sse = (frames) => `${frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join('')}data: [DONE]\n\n`;
const written = (name, id, args) => ({ id, type: 'function', function: { name, arguments: args } });

/** A Chat Completions server that plays these replies, whole or as `deltas`, behind a gateway with the prompt `p`. */
async function beforeChatServer(replies, version = {}) {
  const bodies = [];
  const baseURL = await serveWith(async (request, response) => {
    const body = await json(request);
    const {
      message,
      deltas = [message],
      status = 200,
      whole,
      ...rest
    } = replies[Math.min(bodies.push(body), replies.length) - 1];
    const streams = body.stream && status === 200;
    response.writeHead(status, { 'content-type': streams ? 'text/event-stream' : 'application/json' });
    const chunks = [
      ...deltas.map((delta) => ({ choices: [{ delta }] })),
      { choices: [{ delta: {}, finish_reason: 'stop' }], ...rest },
    ];
    response.end(
      streams
        ? sse(whole ? [whole] : chunks)
        : JSON.stringify(whole ?? { choices: [{ message, finish_reason: 'stop' }], ...rest }),
    );
  });
  const gateway = await startGateway([], {
    providers: { compatible: { baseURL } },
    prices: { m: { input: 1, output: 1 } },
  });
  await gateway.cuecard.prompts.save({ name: 'p', template: 'Help.', model: 'compatible/m', ...version });
  return { ...gateway, bodies };
}

async function streamed(cuecard, target, input, options) {
  let text = '';
  for await (const event of cuecard.stream(target, input, options)) {
    if (event.type === 'text') text += event.text;
    if (event.type === 'reask') text = '';
    if (event.type === 'done') return { ...event.run, text };
  }
}

function library(how) {
  return async ({ cuecard }, history = [question]) => {
    const options = { executeTools: false, maxRetries: 0 };
    const run = await (how === 'run' ? cuecard.run(P, history, options) : streamed(cuecard, P, history, options)).catch(
      (error) => ({ error }),
    );
    const results = run.toolCalls?.map(({ id }) => ({ role: 'tool', toolCallId: id, content: 'r' }));
    return {
      text: run.text,
      calls: run.toolCalls?.map((call) => call.arguments),
      code: run.error?.code,
      message: run.error?.message,
      next: run.turns && [...history, ...JSON.parse(JSON.stringify(run.turns)), ...results],
    };
  };
}

function chatRoute(stream) {
  return async ({ call }, messages = [question]) => {
    const reply = await call('/chat/completions', { model: 'prompt/p', messages, stream });
    const message = reply.body.choices?.[0].message ?? {};
    // As OpenAI's SDK gathers a stream: calls by their index, and other fields as they come.
    for (const { tool_calls = [], content: _, ...fields } of reply.frames.flatMap(({ choices = [] }) =>
      choices.map(({ delta }) => delta),
    )) {
      Object.assign(message, fields);
      for (const { index, function: piece, ...call } of tool_calls) {
        message.tool_calls ??= [];
        const before = message.tool_calls[index]?.function ?? { arguments: '' };
        message.tool_calls[index] = {
          ...message.tool_calls[index],
          ...call,
          function: { ...before, ...piece, arguments: before.arguments + (piece.arguments ?? '') },
        };
      }
    }
    const calls = message.tool_calls ?? [];
    const results = calls.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'r' }));
    return {
      ...outcomeOf(reply),
      calls: calls.map((call) => call.function.arguments),
      next: [...messages, message, ...results],
    };
  };
}

function responsesRoute(stream) {
  return async ({ call }, input = [question]) => {
    const reply = await call('/responses', { ...P, input, stream, store: false });
    const { output = [] } = reply.frames.at(-1)?.response ?? reply.body;
    const calls = output.filter(({ type }) => type === 'function_call');
    const results = calls.map(({ call_id }) => ({ type: 'function_call_output', call_id, output: 'r' }));
    return { ...outcomeOf(reply), calls: calls.map((call) => call.arguments), next: [...input, ...output, ...results] };
  };
}

function outcomeOf(reply) {
  const error = reply.body.error ?? reply.frames.find((frame) => frame.error)?.error;
  return { text: textIn(reply), code: error?.code, message: error?.message, status: reply.status };
}

const WAYS = {
  'cuecard.run': library('run'),
  'cuecard.stream': library('stream'),
  Chat: chatRoute(false),
  'Chat, streamed': chatRoute(true),
  Responses: responsesRoute(false),
  'Responses, streamed': responsesRoute(true),
};

describe.each(Object.entries(WAYS))('through %s', (way, ask) => {
  test("reads Mistral's list of thinking and text parts", async () => {
    const content = [
      { type: 'thinking', thinking: [{ type: 'text', text: 'Hm, {"verdict":"fail"}?' }] },
      { type: 'text', text: PASS },
    ];
    const gateway = await beforeChatServer([{ message: { content } }], { output: VERDICT });
    expect([(await ask(gateway)).text, gateway.bodies.length]).toEqual([PASS, 1]);
  });

  test.each([
    ['all with the index 0', (call) => ({ ...call, index: 0 })],
    ['with no index', (call) => call],
    ['with no index and no id', ({ id: _, ...call }) => call],
    ['with one id', (call) => ({ ...call, id: 'same', index: 0 })],
  ])('keeps two tool calls apart that come %s', async (_, asSent) => {
    const tool_calls = [written('lookup', 'a', '{"n":1}'), written('lookup', 'b', '{"n":2}')].map(asSent);
    const deltas = tool_calls.map((call) => ({ tool_calls: [call] }));
    const gateway = await beforeChatServer([{ message: { tool_calls }, deltas }], { tools: [LOOKUP] });
    expect((await ask(gateway)).calls).toEqual(['{"n":1}', '{"n":2}']);
  });

  test('keeps two calls apart that share an id, and whose arguments come after their names', async () => {
    const tool_calls = ['{"n":1}', '{"n":2}'].map((args) => written('lookup', 'call_0', args));
    const deltas = tool_calls.flatMap(({ id, function: { name, arguments: args } }, index) =>
      [{ name }, { arguments: args }].map((piece) => ({ tool_calls: [{ index, id, function: piece }] })),
    );
    const gateway = await beforeChatServer([{ message: { tool_calls }, deltas }], { tools: [LOOKUP] });
    expect((await ask(gateway)).calls).toEqual(['{"n":1}', '{"n":2}']);
  });

  test('keeps two calls apart that have neither an id, an index nor arguments', async () => {
    const tool_calls = ['lookup', 'list'].map((name) => written(name, undefined, ''));
    const deltas = tool_calls.map((call) => ({ tool_calls: [call] }));
    const tools = [LOOKUP, { ...LOOKUP, name: 'list' }];
    const gateway = await beforeChatServer([{ message: { tool_calls }, deltas }], { tools });
    expect((await ask(gateway)).calls).toEqual(['{}', '{}']);
  });

  test.each([
    [{ n: 1 }, '{"n":1}'],
    [null, '{}'],
  ])('reads the tool arguments %j', async (given, text) => {
    const gateway = await beforeChatServer([{ message: { tool_calls: [written('lookup', 'a', given)] } }], {
      tools: [LOOKUP],
    });
    expect((await ask(gateway)).calls).toEqual([text]);
  });

  test.each([
    ["OpenRouter's details", { reasoning_details: [{ type: 'reasoning.encrypted', data: 'abc', index: 0 }] }, {}],
    ["Ollama's reasoning", { reasoning: 'Look it up.' }, {}],
    ["Gemini's signature", {}, { extra_content: { google: { thought_signature: 'sig' } } }],
  ])('sends %s back with the result', async (_, fields, ofCall) => {
    const message = { role: 'assistant', ...fields, tool_calls: [{ ...written('lookup', 'a', '{}'), ...ofCall }] };
    const gateway = await beforeChatServer([{ message }, { message: { content: 'Done.' } }], { tools: [LOOKUP] });
    expect((await ask(gateway, (await ask(gateway)).next)).text).toBe('Done.');
    expect(gateway.bodies[1].messages[2]).toMatchObject(message);
  });

  test.each([
    '<tool_call>{"name":"lookup","arguments":{}}</tool_call>',
    'Let me see. [TOOL_CALLS][{"name":"lookup","arguments":{}}]',
    '<function=lookup>{}</function>',
    '{"name": "lookup", "parameters": {"n": 1}}',
  ])('does not take %s for an answer', async (content) => {
    const gateway = await beforeChatServer([{ message: { content } }, { message: { content: 'Done.' } }], {
      tools: [LOOKUP],
    });
    // Text that has gone out to a client cannot be taken back.
    expect(await ask(gateway)).toMatchObject(way.endsWith('streamed') ? { code: 'invalid_output' } : { text: 'Done.' });
  });

  test('takes an answer that only speaks of a tool', async () => {
    const gateway = await beforeChatServer([{ message: { content: 'I would use lookup(name) for that.' } }], {
      tools: [LOOKUP],
    });
    expect([(await ask(gateway)).code, gateway.bodies.length]).toEqual([undefined, 1]);
  });

  test("counts xAI's reasoning, which is outside its completion tokens", async () => {
    const usage = {
      prompt_tokens: 10,
      completion_tokens: 5,
      total_tokens: 115,
      completion_tokens_details: { reasoning_tokens: 100 },
    };
    const gateway = await beforeChatServer([{ message: { content: 'Hi' }, usage }]);
    await ask(gateway);
    expect((await gateway.cuecard.runs.list()).items).toMatchObject([
      { usage: { outputTokens: 105, totalTokens: 115 }, cost: 115e-6 },
    ]);
  });

  test.each([
    [429, 'model_rate_limited'],
    [502, 'model_unavailable'],
  ])("takes OpenRouter's code %d in a reply of status 200 for that status", async (code, ours) => {
    const error = { code, message: 'Provider returned error', metadata: { raw: 'Upstream is busy' } };
    const outcome = await ask(await beforeChatServer([{ whole: { error } }]));
    expect(outcome).toMatchObject({
      code: ours,
      message: expect.stringMatching(/Provider returned error.*Upstream is busy/),
    });
    expect(outcome.status ?? code).toBe(code);
  });

  test.each([
    [402, { message: 'Insufficient credits' }, 'model_quota_exhausted'],
    [
      400,
      { type: 'invalid_request_error', message: 'Your credit balance is too low to access the Anthropic API.' },
      'model_quota_exhausted',
    ],
    [400, { code: 'content_filter', message: 'The response was filtered.' }, 'content_filtered'],
    [404, { message: "Item with id 'rs_1' not found." }, 'model_rejected'],
  ])('names the cause of %d %j', async (status, error, code) => {
    const gateway = await beforeChatServer([{ status, whole: { error } }]);
    await ask(gateway);
    expect((await gateway.cuecard.runs.list()).items).toMatchObject([{ error: { code } }]);
  });

  test('drops a setting that is refused, once, and reports one that is out of range', async () => {
    const refusal = { status: 422, whole: { error: { message: 'Unrecognized request argument supplied: top_k' } } };
    const tooHigh = { status: 400, whole: { error: { message: 'temperature must be at most 2' } } };
    const hi = { message: { content: 'Hi' } };
    const gateway = await beforeChatServer([refusal, hi, hi, tooHigh], { settings: { topK: 5, temperature: 3 } });
    expect([(await ask(gateway)).text, (await ask(gateway)).text]).toEqual(['Hi', 'Hi']);
    expect((await ask(gateway)).message).toContain('at most 2');
    expect(gateway.bodies.map(({ top_k, temperature }) => [top_k, temperature])).toEqual([
      [5, 3],
      ...Array(3).fill([undefined, 3]),
    ]);
  });

  test.each([
    { type: 'array', items: { type: 'string' } },
    { type: 'string', enum: ['a', 'b'] },
    { type: 'object', additionalProperties: { type: 'number' } },
    { type: 'object', properties: { code: { type: 'string', pattern: '^[A-Z]{3}$' } }, required: ['code'] },
  ])('sends a server that builds grammars the schema %j', async (output) => {
    const gateway = await beforeChatServer([{ message: { content: 'no' } }], { output });
    await ask(gateway);
    expect(gateway.bodies[0].response_format.json_schema.schema).toMatchObject(output);
  });

  test('takes only the final answer, and not the commentary before it', async () => {
    const gateway = await startGateway([{ commentary: 'Checking {"verdict":"fail"} first.', text: PASS }]);
    // Stored tools send a Chat request to the Responses API too.
    await gateway.cuecard.prompts.save({
      name: 'p',
      template: 'Grade.',
      model: 'openai/gpt-5.6',
      output: VERDICT,
      tools: [LOOKUP],
    });
    expect((await ask(gateway)).text).toBe(PASS);
  });

  test('sends reasoning back by value, for an organisation that stores none', async () => {
    const openai = await startOpenAi(
      [{ reasoning: 'Look.', commentary: 'One moment.', toolCalls: [{ name: 'lookup' }] }, 'Done.'],
      { zeroRetention: true },
    );
    onTestFinished(() => openai.close());
    const gateway = await startGateway([], { providers: { openai: openai.config } });
    await gateway.cuecard.prompts.save({ name: 'p', template: 'Help.', model: 'openai/gpt-5.6', tools: [LOOKUP] });
    expect((await ask(gateway, (await ask(gateway)).next)).text).toBe('Done.');
    expect(openai.calls).toHaveLength(2);
    expect(openai.calls[1].body.input.slice(-4)).toMatchObject([
      { encrypted_content: 'sealed-1' },
      { phase: 'commentary' },
      { type: 'function_call' },
      { output: 'r' },
    ]);
  });

  test("keeps Claude 5.5's thinking while what came before it is the same, and drops it after a promotion", async () => {
    const gateway = await startGateway([
      { reasoning: 'Look.', toolCalls: [{ name: 'lookup' }] },
      'Done.',
      'Done again.',
    ]);
    const version = { name: 'p', model: 'anthropic/claude-opus-5-5', tools: [LOOKUP] };
    await gateway.cuecard.prompts.save({ ...version, template: 'Help.' });
    const { next } = await ask(gateway);
    await ask(gateway, next);
    await gateway.cuecard.prompts.save({ ...version, template: 'Help more.' });
    await gateway.cuecard.prompts.promote('p', 2);
    expect((await ask(gateway, next)).text).toBe('Done again.');
    expect(gateway.anthropic.calls.map(({ body }) => body.messages[1]?.content[0].type)).toEqual([
      undefined,
      'thinking',
      'tool_use',
    ]);
  });

  test("sends Claude's blocks back in their order", async () => {
    const thinking = (signature) => ({ type: 'thinking', thinking: 'Hm.', signature });
    const use = (id) => ({ type: 'tool_use', id, name: 'lookup', input: { id } });
    const content = [thinking('one'), { type: 'text', text: 'Looking.' }, use('a'), thinking('two'), use('b')];
    const gateway = await beforeClaude([
      { content, stop_reason: 'tool_use' },
      { content: [{ type: 'text', text: 'Done.' }], stop_reason: 'end_turn' },
    ]);
    const { next } = await ask(gateway);
    // This client gathers no text from a Chat stream.
    if (way === 'Chat, streamed') next[1].content = 'Looking.';
    await ask(gateway, next);
    expect(gateway.bodies[1].messages[1].content).toEqual(content);
  });

  test('never takes a paused turn for an answer', async () => {
    const gateway = await beforeClaude([{ content: [{ type: 'text', text: 'So far' }], stop_reason: 'pause_turn' }]);
    expect((await ask(gateway)).code).toBe('invalid_output');
  });
});

/** The same for Anthropic's Messages API. It answers whole, even when asked for a stream. */
async function beforeClaude(replies) {
  const bodies = [];
  const baseURL = await serveWith(async (request, response) => {
    const reply = replies[Math.min(bodies.push(await json(request)), replies.length) - 1];
    const usage = { input_tokens: 1, output_tokens: 1 };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ type: 'message', usage, ...reply }));
  });
  const providers = { anthropic: { baseURL, apiKey: 'key' } };
  const gateway = await startGateway([], { providers });
  await gateway.cuecard.prompts.save({
    name: 'p',
    template: 'Help.',
    model: 'anthropic/claude-sonnet-4-6',
    tools: [LOOKUP],
  });
  return { ...gateway, providers, bodies };
}

describe("an AI SDK model of the caller's own", () => {
  test('reads a paused turn as we do', async () => {
    const { cuecard, providers } = await beforeClaude([
      { content: [{ type: 'text', text: 'So far' }], stop_reason: 'pause_turn' },
    ]);
    const model = sdkModel('anthropic/claude-sonnet-4-6', providers);
    expect((await failureOf(cuecard.run(P, 'q', { model, executeTools: false }))).code).toBe('invalid_output');
  });

  test.each(['run', 'stream'])(
    '%s: leaves commentary out, and sends it and the reasoning back by value',
    async (how) => {
      const answers = [
        { reasoning: 'Look.', commentary: 'One moment.', toolCalls: [{ name: 'lookup' }] },
        { commentary: 'So:', text: 'Done.' },
      ];
      const openai = await startOpenAi(answers, { zeroRetention: true });
      onTestFinished(() => openai.close());
      const helper = agent({
        name: 'Helper',
        model: sdkModel('openai/gpt-5.6', { openai: openai.config }),
        tools: { lookup: () => 'r' },
      });
      const cuecard = await openForTest();
      expect((await (how === 'run' ? cuecard.run(helper, 'q') : streamed(cuecard, helper, 'q'))).text).toBe('Done.');
      expect(openai.calls[1].body.input.slice(-4, -2)).toMatchObject([
        { encrypted_content: 'sealed-1' },
        { phase: 'commentary' },
      ]);
    },
  );
});

test("a final answer's phase goes back with the history", async () => {
  const { cuecard, openai } = await startGateway([{ commentary: 'Thinking.', text: 'Hello.' }, 'Bye.']);
  const options = { context: { who: 'Ada' } };
  const { output, turns } = await cuecard.run({ prompt: { id: 'greeter' } }, 'q', options);
  await cuecard.run({ prompt: { id: 'greeter' } }, 'More', { ...options, history: [question, ...turns] });
  expect(output).toBe('Hello.');
  expect(openai.calls[1].body.input.slice(-3, -1)).toEqual([
    { role: 'assistant', phase: 'commentary', content: 'Thinking.' },
    { role: 'assistant', phase: 'final_answer', content: 'Hello.' },
  ]);
});

test.each([
  ['anthropic/claude-haiku-4-5', 'medium', { thinking: { type: 'enabled', budget_tokens: 6_144 } }],
  ['anthropic/claude-sonnet-4-5', 'none', { thinking: { type: 'disabled' } }],
  ['anthropic/claude-sonnet-4-6', 'xhigh', { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
  ['anthropic/claude-opus-4-8', 'high', { thinking: { type: 'adaptive' }, output_config: { effort: 'high' } }],
  ['anthropic/claude-sonnet-5-5', 'none', { thinking: { type: 'between_tools' } }],
  ['google/gemini-2.5-pro', 'none', { generationConfig: { thinkingConfig: { thinkingBudget: 128 } } }],
  ['google/gemini-2.5-flash', 'none', { generationConfig: { thinkingConfig: { thinkingBudget: 0 } } }],
  ['google/gemini-3.1-pro-preview', 'none', { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } }],
  ['google/gemini-3.7-flash', 'none', { generationConfig: { thinkingConfig: { thinkingLevel: 'low' } } }],
  ['google/gemini-3-flash-preview', 'none', { generationConfig: { thinkingConfig: { thinkingLevel: 'minimal' } } }],
  ['google/gemini-3-flash-preview', 'xhigh', { generationConfig: { thinkingConfig: { thinkingLevel: 'high' } } }],
  ['openai/gpt-5', 'none', { reasoning: { effort: 'minimal' } }],
  ['openai/gpt-5.6', 'minimal', { reasoning: { effort: 'low' } }],
  ['openai/gpt-6-astra', 'none', { reasoning: { effort: 'low' } }],
])('%s is given the level nearest to %s', async (model, reasoningEffort, body) => {
  const gateway = await startGateway(['ok']);
  await gateway.cuecard.run(agent({ name: 'A', model, settings: { reasoningEffort } }), 'q');
  expect(gateway[model.split('/')[0]].calls).toMatchObject([{ body }]);
});

test.each([
  ['openai/gpt-5.6', ': thinking\n\n'],
  ['compatible/m', ': OPENROUTER PROCESSING\n\n'],
  ['anthropic/claude-opus-4-8', 'event: ping\ndata: {"type":"ping"}\n\n'],
  ['google/gemini-3.5-flash', '\n'],
])('a stream from %s that sends only %j is not silent, until that stops', async (name, ping) => {
  let pinged = false;
  const baseURL = await serveWith(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let sent = 0; sent < 75 && !response.destroyed; sent++) await sleep(20, response.write(ping));
    pinged = !response.destroyed;
  });
  const model = await createModels({ [name.split('/')[0]]: { baseURL, apiKey: 'key' } }).get(name);
  const events = streamModel(model, { messages: [question], stable: 0, settings: {} }, { idleTimeoutMs: 1_000 });
  expect(await failureOf(events[Symbol.asyncIterator]().next())).toMatchObject({ limit: 'idle' });
  expect(pinged).toBe(true);
});

describe('what one call was refused', () => {
  const hi = { message: { content: 'Hi' } };
  const refusal = (message) => ({ status: 400, whole: { error: { message } } });

  test.each([
    ['`temperature` and `top_p` cannot both be specified', { temperature: 0 }, { topP: 0.5 }, { temperature: 0 }],
    [
      'Thinking may not be enabled when tool_choice forces tool use',
      { reasoningEffort: 'high' },
      { toolChoice: 'required' },
      { reasoning_effort: 'high' },
    ],
  ])('is still sent where "%s" does not apply', async (message, settings, clashing, sent) => {
    const { cuecard, bodies } = await beforeChatServer([refusal(message), hi], { settings, tools: [LOOKUP] });
    for (const own of [clashing, clashing, {}]) await cuecard.run(P, 'q', { settings: own, executeTools: false });
    const [field] = Object.keys(sent);
    expect(bodies.map((body) => body[field])).toEqual([sent[field], undefined, undefined, sent[field]]);
  });

  test("does not end the caching of others' calls, if it was that call's own marks", async () => {
    const tooMany = { status: 400, error: { message: 'A maximum of 4 blocks with cache_control may be provided.' } };
    const { call, anthropic } = await startGateway(({ body }) => (marksIn(body) > 4 ? tooMany : 'ok'));
    const marksIn = (body) => JSON.stringify(body).split('cache_control').length - 1;
    for (const count of [5, 1]) {
      const content = Array(count).fill({ type: 'text', text: 'A page', cache_control: { type: 'ephemeral' } });
      const body = { model: 'anthropic/claude-sonnet-4-6', messages: [{ role: 'user', content }] };
      expect((await call('/chat/completions', body)).status).toBe(200);
    }
    expect(marksIn(anthropic.calls.at(-1).body)).toBe(1);
  });
});

describe('a request', () => {
  async function sentTo(model, input, options) {
    const gateway = await startGateway(() => 'ok');
    await gateway.cuecard.prompts.save({ name: 'p', template: 'Help.', model, tools: [LOOKUP] });
    await gateway.cuecard.run(P, input, { executeTools: false, ...options });
    return gateway[model.split('/')[0]].calls[0].body;
  }
  const withFile = (url) => [{ role: 'user', content: [{ type: 'file', url }] }];

  test("to Claude has call ids that it takes, after another model's rounds", async () => {
    const rounds = ['functions.lookup:0', 'call_0', 'call_0', 'toolu_1'].flatMap((id) => [
      { role: 'assistant', content: '', toolCalls: [{ id, name: 'lookup', arguments: '{}' }] },
      { role: 'tool', toolCallId: id, content: 'r' },
    ]);
    const { messages } = await sentTo('anthropic/claude-sonnet-4-6', [question, ...rounds]);
    const ids = messages.slice(1).map(({ content: [block] }) => block.id ?? block.tool_use_id);
    expect(ids).toEqual(['functions_lookup_0', 'call_0', 'call_0_2', 'toolu_1'].flatMap((id) => [id, id]));
  });

  test('to Claude has any text file as plain text', async () => {
    const { messages } = await sentTo('anthropic/claude-sonnet-4-6', withFile('data:text/csv,a%2Cb'));
    expect(messages[0].content[0].source).toEqual({ type: 'text', media_type: 'text/plain', data: 'a,b' });
  });

  test('to OpenAI names a file that has no name by its type', async () => {
    const { input } = await sentTo('openai/gpt-5.6', withFile('data:application/pdf;base64,JVBERi0='));
    expect(input[1].content[0].filename).toBe('file.pdf');
  });
});

describe('the gateway', () => {
  test.each(['/chat/completions', '/responses'])(
    '%s does not forward the metadata that are variables',
    async (path) => {
      const { call, openai } = await startGateway(() => 'ok');
      const body = { model: 'prompt/greeter', metadata: { who: 'A'.repeat(600), trace: 't' } };
      for (const store of [undefined, true]) expect((await call(path, { ...body, store })).status).toBe(200);
      const unstored = path === '/responses' ? { trace: 't' } : undefined;
      expect(openai.calls.map(({ body }) => body.metadata)).toEqual([unstored, { trace: 't' }]);
    },
  );

  test("carries a part's cache mark and a tool's strictness over to Anthropic", async () => {
    const { call, anthropic } = await startGateway(['ok']);
    const part = { type: 'text', text: 'A long document', cache_control: { type: 'ephemeral', ttl: '1h' } };
    const parameters = { type: 'object', properties: {}, required: [], additionalProperties: false };
    await call('/chat/completions', {
      model: 'anthropic/claude-sonnet-4-6',
      messages: [
        { role: 'system', content: 'Help.' },
        { role: 'user', content: [part] },
      ],
      tools: [{ type: 'function', function: { name: 'lookup', parameters, strict: true } }],
    });
    const { system, messages, tools } = anthropic.calls[0].body;
    // Our own mark would come before one with a longer life, which Anthropic refuses.
    expect([system, messages[0].content, tools[0].strict]).toEqual([[{ type: 'text', text: 'Help.' }], [part], true]);
  });

  test('does not have OpenAI store a Chat request that it sends to the Responses API', async () => {
    const { call, cuecard, openai } = await startGateway(['ok']);
    await cuecard.prompts.save({ name: 'p', template: 'Help.', model: 'openai/gpt-5.6', tools: [LOOKUP] });
    await call('/chat/completions', { model: 'prompt/p', messages: [question], safety_identifier: 'u' });
    expect(openai.calls).toMatchObject([{ path: '/v1/responses', body: { store: false, safety_identifier: 'u' } }]);
  });

  test('does not let carried reasoning name an item that the provider would look up', async () => {
    const { call, cuecard, openai } = await startGateway(['ok']);
    await cuecard.prompts.save({ name: 'p', template: 'Help.', model: 'openai/gpt-5.6', tools: [LOOKUP] });
    const state = {
      source: 'openai/gpt-5.6 responses',
      parts: [{ type: 'reasoning', native: { id: 'rs_of_another_key' } }],
    };
    const reasoning_details = [{ data: `cuecard.${Buffer.from(JSON.stringify(state)).toString('base64url')}` }];
    const turn = { role: 'assistant', reasoning_details, tool_calls: [written('lookup', 'a', '{}')] };
    await call('/chat/completions', {
      model: 'prompt/p',
      messages: [question, turn, { role: 'tool', tool_call_id: 'a', content: 'r' }],
    });
    expect(JSON.stringify(openai.calls[0].body)).not.toContain('rs_of_another_key');
  });

  test("waits longer than OpenAI's SDKs do, and invites no retry when it gives up", async () => {
    const { call, openai } = await startGateway([{ fault: 'hang' }]);
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    const pending = call('/responses', { model: 'prompt/grader', input: 'q' });
    await eventually(() => expect(openai.calls).toHaveLength(1));
    const [expire] = timers.mock.calls.find(([, ms]) => ms === 900_000);
    expire();
    const { status, headers } = await pending;
    expect([status, headers.get('x-should-retry')]).toEqual([504, 'false']);
  });
});

test.each(['openai/gpt-5.6', 'anthropic/claude', 'google/gemini-3.5-flash', 'compatible/m'])(
  '%s keeps the query of its base URL',
  async (model) => {
    vi.stubEnv('OPENAI_ORG_ID', 'org-1');
    vi.stubEnv('OPENAI_PROJECT_ID', 'proj-1');
    onTestFinished(() => vi.unstubAllEnvs());
    const requests = [];
    const origin = await serveWith(({ url, headers }, response) => {
      requests.push([url, headers['openai-organization'], headers['openai-project']]);
      response.writeHead(418).end();
    });
    const [provider] = model.split('/');
    const gateway = await startGateway([], {
      providers: { [provider]: { baseURL: `${origin}/base/?api-version=1`, apiKey: 'key' } },
    });
    await gateway.cuecard.prompts.save({ name: 'p', template: 'Help.', model });
    for (const ask of Object.values(WAYS)) await ask(gateway);
    const account = provider === 'openai' ? ['org-1', 'proj-1'] : [undefined, undefined];
    expect(requests).toEqual(
      Array(6).fill([expect.stringMatching(/^\/base\/[^?]+\?(alt=sse&)?api-version=1$/), ...account]),
    );
  },
);
