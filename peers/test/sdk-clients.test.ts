import Anthropic from '@anthropic-ai/sdk';
import OpenAI from 'openai';
import { describe, expect, it } from 'vitest';
import { toAnthropic, toOpenAiChat, toOpenAiResponses, viaAnthropic, viaOpenAi } from '../../src/adapters/index.js';
import { agent } from '../../src/index.js';
import { failureOf } from '../../test/support/engines.js';
import { startAnthropic, startOpenAi } from '../../test/support/providers/index.js';
import { ACME, collect, SUPPORT, serve, startRollout, VERDICT, versionSent, withSupport } from './support.js';

const openAi = (server) => new OpenAI(server.config);
const anthropic = ({ baseURL, apiKey }) => new Anthropic({ baseURL: new URL(baseURL).origin, apiKey });
const PIXEL = 'data:image/png;base64,AAAA';

describe.each([
  {
    name: 'OpenAI Responses',
    model: 'openai/gpt-5.6',
    start: startOpenAi,
    via: (server) => viaOpenAi(openAi(server)),
    send: (server, rendered) => openAi(server).responses.create(toOpenAiResponses(rendered)),
  },
  {
    name: 'OpenAI Chat Completions',
    model: 'openai/gpt-5.6',
    start: startOpenAi,
    via: (server) => viaOpenAi(openAi(server), { api: 'chat' }),
    send: (server, rendered) => openAi(server).chat.completions.create(toOpenAiChat(rendered)),
  },
  {
    name: 'Anthropic',
    model: 'anthropic/claude-sonnet-4-6',
    start: startAnthropic,
    via: (server) => viaAnthropic(anthropic(server)),
    send: (server, rendered) => anthropic(server).messages.create(toAnthropic(rendered)),
  },
])('the SDK for $name', ({ model, start, via, send }) => {
  async function setUp(answers, fields = {}) {
    const server = await serve(start(answers));
    return { server, ...(await withSupport({ model, ...fields })), options: { context: ACME, connect: via(server) } };
  }

  it('takes a rendered prompt with its examples, media, settings, tools and schema', async () => {
    const { server, cuecard } = await setUp(['{"verdict":"pass"}'], {
      examples: [{ input: 'Thanks!', output: { verdict: 'pass' } }],
      output: VERDICT,
      tools: [{ name: 'lookup', parameters: { type: 'object', properties: { id: { type: 'string' } } } }],
      settings: { maxOutputTokens: 321 },
    });
    const input = [{ role: 'user', content: ['Grade it.', { type: 'image', url: PIXEL }] }];
    await send(server, await cuecard.render(SUPPORT, input, { context: ACME }));

    const [{ messages, body, schema, model: sent }] = server.calls;
    expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user']);
    expect(sent).toBe(model.split('/')[1]);
    expect(Object.keys(schema.properties)).toEqual(['verdict', 'note']);
    expect(JSON.stringify(body)).toMatch(/tokens":321/);
    expect(JSON.stringify(body.tools)).toContain('lookup');
    expect(JSON.stringify(body)).toContain('AAAA');
  });

  it('asks again through the client, and records usage', async () => {
    const usage = { input: 100, output: 10, cached: 40 };
    const answers = ['{"verdict":"maybe"}', '{"verdict":"pass"}'].map((text) => ({ text, usage }));
    const { cuecard, options, runs } = await setUp(answers, { output: VERDICT });

    expect((await cuecard.run(SUPPORT, 'Hi', options)).output).toEqual({ verdict: 'pass' });
    expect(await runs()).toMatchObject([
      { model, outcome: 'reasked', usage: { inputTokens: 200, outputTokens: 20, cacheReadTokens: 80 } },
    ]);
  });

  it.each(['run', 'stream'])('%s: runs parallel tools after reasoning', async (how) => {
    const toolCalls = ['1', '2'].map((id) => ({ name: 'lookup', arguments: `{"id":"${id}"}` }));
    const { server, cuecard, options, runs } = await setUp([{ toolCalls, reasoning: 'Look.' }, 'Both have shipped.']);
    const lookup = { parameters: { type: 'object' }, execute: ({ id }) => `order ${id}` };
    const started = cuecard[how](agent({ name: 'Support', ...SUPPORT, tools: { lookup } }), 'Hi', options);
    await (how === 'run' ? started : collect(started));

    expect(server.calls[1].messages.slice(-2).map(({ text }) => text)).toEqual(['order 1', 'order 2']);
    expect(await runs()).toMatchObject([{ outcome: 'clean', content: { output: 'Both have shipped.' } }]);
  });

  it('streams text, and fails a stream that is cut', async () => {
    const text = 'It is on its way, and will be there on Monday.';
    const { cuecard, options } = await setUp([text, { text, fault: 'cut' }]);
    const events = await collect(cuecard.stream(SUPPORT, 'Hi', options));
    const pieces = events.filter(({ type }) => type === 'text').map((event) => event.text);

    expect(pieces.length).toBeGreaterThan(1);
    expect(pieces.join('')).toBe(text);
    expect(events.at(-1).run.usage.outputTokens).toBeGreaterThan(0);
    expect((await failureOf(collect(cuecard.stream(SUPPORT, 'Hi', options)))).fault).toBe('model');
  });

  it('retries by one policy, and masks the key in errors', async () => {
    const { server, cuecard, options } = await setUp(() => ({ status: 429, headers: { 'retry-after': '0' } }));
    expect(await failureOf(cuecard.run(SUPPORT, 'Hi', options))).toMatchObject({ code: 'model_rate_limited' });
    expect(server.calls).toHaveLength(3);

    const apiKey = 'a-wrong-key-0123456789';
    const connect = via({ baseURL: server.baseURL, apiKey, config: { ...server.config, apiKey } });
    const error = await failureOf(cuecard.run(SUPPORT, 'Hi', { ...options, connect }));
    expect(error.code).toBe('model_unauthorized');
    expect(error.message).not.toContain(apiKey);
  });

  it('takes part in a rollout', async () => {
    const { server, cuecard, options, runs } = await setUp(() => 'Done.');
    await startRollout(cuecard, { model });
    for (let unit = 0; unit < 24; unit++) await cuecard.run(SUPPORT, 'Hi', { ...options, unit: `user-${unit}` });

    const arms = (await runs()).map(({ rollout }) => rollout.arm);
    expect(arms).toEqual(server.calls.map(versionSent));
    expect(new Set(arms).size).toBe(2);
  });

  it("refuses another provider's model before any request", async () => {
    const { server, cuecard, options } = await setUp([], { model: 'google/gemini-3' });
    await expect(cuecard.run(SUPPORT, 'Hi', options)).rejects.toThrow("cannot run 'google/gemini-3'");
    expect(server.calls).toEqual([]);
  });
});
