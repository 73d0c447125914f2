import { createOpenAI as createOpenAi4 } from '@ai-sdk/openai';
import { createOpenAI as createOpenAi3 } from '@ai-sdk/openai3';
import * as ai7 from 'ai';
import * as ai6 from 'ai6';
import { describe, expect, it, vi } from 'vitest';
import { z } from 'zod';
import { aiSdkMiddleware } from '../../src/adapters/index.js';
import { failureOf } from '../../test/support/engines.js';
import { startOpenAi } from '../../test/support/providers/index.js';
import { ACME, collect, SUPPORT, serve, startRollout, VERDICT, versionSent, withSupport } from './support.js';

describe.each([
  { version: 6, ai: ai6, create: createOpenAi3 },
  { version: 7, ai: ai7, create: createOpenAi4 },
])('the middleware in AI SDK $version', ({ ai, create }) => {
  async function setUp(answers, fields = {}) {
    const server = await serve(startOpenAi(answers));
    const { cuecard, runs } = await withSupport(fields);
    const bare = create(server.config)('gpt-4.1');
    const middleware = aiSdkMiddleware(cuecard, SUPPORT, { context: ACME });
    return { server, cuecard, runs, bare, model: ai.wrapLanguageModel({ model: bare, middleware }) };
  }
  const tools = { lookup: ai.tool({ description: 'Old.', inputSchema: z.object({}), execute: () => 'shipped' }) };
  const callsLookup = { toolCalls: [{ name: 'lookup', arguments: '{}' }] };
  const output = ai.Output.object({ schema: z.object({ verdict: z.enum(['pass', 'fail']) }) });

  it("adds the prompt and its settings under the call's own, and records the run", async () => {
    const { server, model, runs } = await setUp(['Hello.'], {
      examples: [{ input: 'Q', output: 'A' }],
      settings: { temperature: 0.2, maxOutputTokens: 50 },
    });
    const cuecard = { context: { product: 'Bolt', secret: 'hunter2' }, unit: 'user-1', sessionId: 'chat-1' };
    const result = await ai.generateText({
      model,
      system: 'Be kind.',
      prompt: 'Hi',
      temperature: 1,
      providerOptions: { cuecard },
    });

    const [{ messages, body }] = server.calls;
    expect(messages.map(({ text }) => text)).toEqual(['You support Bolt.\n\nBe kind.', 'Q', 'A', 'Hi']);
    expect(body).toMatchObject({ temperature: 1, max_output_tokens: 50 });
    const [run] = await runs();
    expect(run).toMatchObject({ unit: 'user-1', sessionId: 'chat-1', model: 'openai/gpt-4.1', prompt: { version: 1 } });
    expect(run.id).toBe(result.providerMetadata.cuecard.runId);
    expect(run.usage.outputTokens).toBe(result.usage.outputTokens);
    expect(JSON.stringify([body, run])).not.toContain('hunter2');
  });

  it("sends the caller's messages exactly as it would without the middleware", async () => {
    const { server, model, bare } = await setUp(() => 'Hello.');
    const calls = ['a', 'b'].map((toolCallId) => ({ toolCallId, toolName: 'lookup' }));
    const image = { type: 'file', mediaType: 'image/png', data: new Uint8Array([1, 2, 3]) };
    const messages = [
      { role: 'user', content: [{ ...image, providerOptions: { openai: { imageDetail: 'low' } } }] },
      { role: 'assistant', content: calls.map((call) => ({ type: 'tool-call', ...call, input: {} })) },
      {
        role: 'tool',
        content: calls.map((call) => ({ type: 'tool-result', ...call, output: { type: 'json', value: 1 } })),
      },
    ];
    await ai.generateText({ model, messages, tools });
    await ai.generateText({ model: bare, messages, tools });

    const [managed, plain] = server.calls.map(({ body }) => body);
    expect({ ...managed, input: managed.input.slice(1) }).toEqual(plain);
  });

  it.each(['generateText', 'streamText'])('%s: keeps a tool loop with no unit on one version', async (how) => {
    const stored = { tools: [{ name: 'lookup', description: 'New.', parameters: { type: 'object' } }] };
    const answer = ({ messages }) => (messages.at(-1).role === 'tool' ? 'It has shipped.' : callsLookup);
    const { server, cuecard, model, runs } = await setUp(answer, stored);
    await startRollout(cuecard, stored);
    for (let loop = 0; loop < 20; loop++) {
      const result = await ai[how]({ model, prompt: 'Hi', tools, stopWhen: ai.stepCountIs(3) });
      expect(await result.text).toBe('It has shipped.');
    }

    const versions = server.calls.map(versionSent);
    expect(versions.filter((_, at) => at % 2 === 0)).toEqual(versions.filter((_, at) => at % 2 === 1));
    expect(new Set(versions).size).toBe(2);
    const recorded = await runs();
    expect(recorded.map(({ prompt }) => prompt.version)).toEqual(versions);
    expect(new Set(recorded.map(({ rollout }) => rollout.unit)).size).toBe(20);
    expect(server.calls[0].body.tools[0].description).toBe('New.');
    expect(JSON.stringify(server.calls[1].body)).not.toContain('firstRunId');
  });

  it("repairs and asks again under the caller's schema", async () => {
    const usage = { input: 10, output: 5 };
    const answers = ['{"verdict":"maybe"}', "```json\n{'verdict': 'pass',}\n```"].map((text) => ({ text, usage }));
    const { model, runs } = await setUp(answers);
    const result = await ai.generateText({ model, prompt: 'Hi', output });

    expect(result.output).toEqual({ verdict: 'pass' });
    expect(result.usage.outputTokens).toBe(10);
    expect(await runs()).toMatchObject([{ outcome: 'reasked' }]);
  });

  it("uses the prompt's schema when the caller has none", async () => {
    const { server, model } = await setUp(['{"verdict":"pass","note":null}'], { output: VERDICT });
    expect((await ai.generateText({ model, prompt: 'Hi' })).text).toBe('{"verdict":"pass"}');
    expect(server.calls[0].schema.required).toEqual(['verdict', 'note']);
  });

  it('streams in pieces, and ends a stream that the gate turns down with an error', async () => {
    const text = 'It is on its way, and will be there on Monday.';
    const { model, runs } = await setUp([text, '{"verdict":"maybe"}']);
    const result = ai.streamText({ model, prompt: 'Hi' });
    const pieces = await collect(result.textStream);
    expect(pieces.length).toBeGreaterThan(1);
    expect(pieces.join('')).toBe(text);

    const onError = vi.fn();
    await ai.streamText({ model, prompt: 'Hi', output, onError }).consumeStream();
    expect(onError.mock.calls[0][0].error.code).toBe('invalid_output');
    const id = (await result.providerMetadata).cuecard.runId;
    expect(await runs()).toMatchObject([{ id, content: { output: text } }, { outcome: 'failed' }]);
  });

  it('confirms a value amid prose, and ends a stream, which cannot ask, with an error', async () => {
    const explained = 'Así sería:\n{"verdict":"pass"}';
    const { cuecard, bare, model } = await setUp([explained, '{"verdict":"fail"}', explained, explained]);
    expect((await ai.generateText({ model, prompt: 'Hi', output })).output).toEqual({ verdict: 'fail' });

    const onError = vi.fn();
    await ai.streamText({ model, prompt: 'Hi', output, onError }).consumeStream();
    expect(onError.mock.calls[0][0].error.issues).toMatchObject([{ kind: 'unconfirmed' }]);

    const middleware = aiSdkMiddleware(cuecard, SUPPORT, { context: ACME, prose: 'accept' });
    const accepting = ai.wrapLanguageModel({ model: bare, middleware });
    expect((await ai.generateText({ model: accepting, prompt: 'Hi', output })).output).toEqual({ verdict: 'pass' });
  });

  it.each(['generateText', 'streamText'])("%s: leaves retries and finish reasons the SDK's", async (how) => {
    const { server, model, runs } = await setUp([
      { status: 429, headers: { 'retry-after-ms': '1' } },
      { text: 'It is on', finish: 'length' },
    ]);
    const result = await ai[how]({ model, prompt: 'Hi' });

    expect([await result.text, await result.finishReason]).toEqual(['It is on', 'length']);
    expect(server.calls).toHaveLength(2);
    expect((await runs()).map(({ error }) => error.code)).toEqual(['model_rate_limited', 'invalid_output']);
  });

  it('hangs up on the provider when the reader cancels', async () => {
    const { server, model, runs } = await setUp([{ text: 'It is on its way', fault: 'stall' }]);
    const { stream } = await model.doStream({ prompt: [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }] });
    const reader = stream.getReader();
    await reader.read();
    await reader.cancel();

    await server.calls[0].closed;
    expect(await runs()).toMatchObject([{ error: { code: 'aborted' } }]);
  });

  it('names a missing variable before any request', async () => {
    const { server, model } = await setUp([], { template: 'You speak {{language}}.' });
    expect((await failureOf(ai.generateText({ model, prompt: 'Hi' }))).variables).toEqual(['language']);
    expect(server.calls).toEqual([]);
  });
});
