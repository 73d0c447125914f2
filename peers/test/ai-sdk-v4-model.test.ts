import { createOpenAI } from '@ai-sdk/openai';
import { afterEach, describe, expect, test } from 'vitest';
import { callModel, createModels, streamModel } from '../../src/model/index.js';
import { type ProviderServer, startOpenAi } from '../../test/support/providers/index.js';

// A real specification v4 model, against a simulated OpenAI.

const schema = {
  type: 'object',
  properties: { verdict: { enum: ['pass', 'fail'] }, note: { type: 'string' } },
  required: ['verdict'],
};
const question = { role: 'user', content: 'Hi' };
let server: ProviderServer;
afterEach(() => server.close());

async function streamed(model, request, policy) {
  for await (const event of streamModel(model, request, policy)) if (event.type === 'finish') return event.reply;
}

describe.each([
  ['responses', callModel],
  ['responses', streamed],
  ['chat', callModel],
  ['chat', streamed],
])('%s (%#)', (api, send) => {
  async function connect(answers, config) {
    server = await startOpenAi(answers);
    const own = createOpenAI({ ...server.config, ...config })[api]('gpt-5.6');
    expect(own.specificationVersion).toBe('v4');
    const model = createModels().get(own);
    return (fields) => send(model, { messages: [question], stable: 0, settings: {}, ...fields }, { maxRetries: 0 });
  }

  test('takes a strict schema, an effort and files', async () => {
    const ask = await connect(['{"verdict":"pass","note":null}']);
    const content = [
      { type: 'image', url: `${server.baseURL}/cat` },
      { type: 'image', url: 'data:image/png;base64,iVBORw0K' },
      { type: 'file', url: 'file-abc123' },
    ];
    const reply = await ask({
      schema,
      messages: [{ role: 'user', content }],
      settings: { reasoningEffort: 'low' },
      prompt: { id: 'grader' },
    });
    expect(reply).toMatchObject({
      text: '{"verdict":"pass","note":null}',
      finish: 'stop',
      nullForAbsent: true,
      usage: { totalTokens: 15 },
    });
    const sent = JSON.stringify(server.calls[0].body);
    for (const piece of ['/cat"', 'data:image/png;base64,iVBORw0K', '"file_id":"file-abc123"', 'effort":"low"'])
      expect(sent).toContain(piece);
    expect(sent).not.toContain('grader');
  });

  test('makes a round trip with a tool', async () => {
    const ask = await connect([
      { reasoning: 'Look it up.', toolCalls: [{ name: 'grade', arguments: { verdict: 'pass', note: null } }] },
      'Done',
    ]);
    const tools = [{ name: 'grade', parameters: schema }];
    const { toolCalls, providerState } = await ask({ tools });
    const messages = [
      question,
      { role: 'assistant', content: '', toolCalls, providerState },
      { role: 'tool', toolCallId: toolCalls[0].id, content: 'ok' },
    ];
    expect((await ask({ tools, messages })).text).toBe('Done');
  });

  test('tells the endings apart', async () => {
    const endings = ['length', 'refusal', 'filtered'];
    const ask = await connect([
      ...endings.map((finish) => ({ text: 'No', finish })),
      { text: 'A reply in several pieces', fault: 'cut' },
    ]);
    for (const finish of endings) expect((await ask()).finish).toBe(finish);
    await expect(ask()).rejects.toMatchObject({ code: send === streamed ? 'model_stream_cut' : 'model_reply_invalid' });
  });

  test('keeps its key out of errors', async () => {
    const ask = await connect([], { apiKey: 'plain-secret' });
    await expect(ask()).rejects.toMatchObject({
      code: 'model_unauthorized',
      message: expect.not.stringContaining('plain-secret'),
    });
  });
});
