import { afterEach, describe, expect, test } from 'vitest';
import { type ProviderServer, startOpenAi } from '../../../test/support/providers/index.js';
import { CHAT, httpSend, protocolTransport, RESPONSES } from '../index.js';

const model = { id: 'openai/test' };
const messages = [{ role: 'user', content: 'Hi' }];
let server: ProviderServer;
afterEach(() => server.close());

describe.each([
  { protocol: RESPONSES, body: { input: messages }, streaming: {} },
  { protocol: CHAT, body: { messages }, streaming: { stream_options: { include_usage: true } } },
])('$protocol.name', ({ protocol, body, streaming }) => {
  function post(fields) {
    const provider = { ...model, baseURL: server.baseURL, headers: { authorization: `Bearer ${server.apiKey}` } };
    return httpSend(provider, protocol)({ model: 'test', ...body, ...fields }, {});
  }

  async function stream() {
    const events = [];
    const send = () => post({ ...streaming, stream: true });
    const transport = protocolTransport({ ...protocol, write: () => ({}) }, { model, send, relay: true });
    for await (const event of await transport.stream()) events.push(event);
    return events;
  }

  test.each([
    [{ text: 'A reply in several pieces', logprobs: [{ token: 'A', logprob: -1 }] }, 'stop'],
    [{ toolCalls: ['a', 'b'].map((id) => ({ id, name: 'find', arguments: '{"query":"a long one"}' })) }, 'tool-calls'],
    [{ text: 'Cut', finish: 'length' }, 'length'],
    [{ text: 'No', finish: 'refusal' }, 'refusal'],
    [{ text: '', finish: 'filtered' }, 'filtered'],
  ])('a stream reads the same as a whole reply (%#)', async (answer, finish) => {
    server = await startOpenAi(() => answer);
    const whole = protocol.read(await post(), model);
    expect(whole).toMatchObject({ ...answer, finish, usage: { totalTokens: 15, cacheReadTokens: 0 } });
    expect((await stream()).at(-1)).toEqual({
      type: 'finish',
      reply: { ...whole, raw: expect.any(Object), id: expect.stringMatching(/^(resp_|chatcmpl-)2$/) },
    });
  });

  test('a stream that is cut has no finish, and one that reports an error throws', async () => {
    server = await startOpenAi(['cut', 'error'].map((fault) => ({ text: 'A reply in several pieces', fault })));
    expect(new Set((await stream()).map(({ type }) => type))).toEqual(new Set(['raw']));
    await expect(stream()).rejects.toMatchObject({ providerCode: 'server_error', retryable: true });
  });
});
