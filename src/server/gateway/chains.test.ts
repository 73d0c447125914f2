import { expect, onTestFinished, test } from 'vitest';
import { serveWith, startGateway, textIn } from '../../../test/support/gateway.js';
import type { ProviderServer } from '../../../test/support/providers/loopback.js';
import { eachSqlStore } from '../../../test/support/stores.js';
import { startServer } from '../index.js';

const model = 'openai/gpt-5.6';
const prompt = { id: 'greeter', variables: { who: 'Ada' } };
const lastSent = ({ calls }: ProviderServer) => calls.at(-1)?.messages.map(({ text }) => text);

test.each([false, true])(
  'a chain gets the system text on each turn, and each set of examples once (stream %s)',
  async (stream) => {
    const { call, openai, cuecard } = await startGateway(() => 'ok');
    await cuecard.prompts.save({ name: 'other', template: 'Other.', examples: [{ input: 'A', output: 'B' }], model });
    let previous: string | undefined;
    const turn = async (id: string) => {
      const { body, frames } = await call('/responses', {
        prompt: { ...prompt, id },
        input: 'q',
        previous_response_id: previous,
        stream,
      });
      previous = body.id ?? frames[0].response.id;
      return lastSent(openai);
    };
    expect(await turn('greeter')).toEqual(['You greet Ada.', 'Hello', 'Good day', 'q']);
    expect(await turn('greeter')).toEqual(['You greet Ada.', 'q']);
    expect(await turn('other')).toEqual(['Other.', 'A', 'B', 'q']);
    expect(await turn('greeter')).toEqual(['You greet Ada.', 'q']);
  },
);

test("a template's own turns are sent again only when they change, or are the question", async () => {
  const { call, openai, cuecard } = await startGateway(({ messages }) =>
    messages.at(-1)?.text === 'use it' ? { toolCalls: [{ name: 'f', id: 'c' }] } : 'ok',
  );
  await cuecard.prompts.save({ name: 'p', template: '{{role "user"}}About {{topic}}', model });
  let previous: string | undefined;
  const turn = async (topic: string, input?: unknown) => {
    previous = (
      await call('/responses', { prompt: { id: 'p', variables: { topic } }, input, previous_response_id: previous })
    ).body.id;
    return lastSent(openai);
  };
  expect(await turn('cats', 'q')).toEqual(['About cats', 'q']);
  expect(await turn('cats', 'q')).toEqual(['q']);
  expect(await turn('cats')).toEqual(['About cats']);
  expect(await turn('dogs', 'use it')).toEqual(['About dogs', 'use it']);
  expect(await turn('owls', [{ type: 'function_call_output', call_id: 'c', output: 'r' }])).toEqual(['r']);
});

test('a conversation gets the examples on its first turn, and a re-ask adds only its reasons', async () => {
  const { call, openai, server } = await startGateway(['ok', 'ok', 'no JSON', '{"verdict":"pass"}']);
  const { id } = (await call('/conversations', { metadata: { a: 'b' } })).body;
  await call('/responses', { prompt, input: 'q', conversation: id });
  expect(lastSent(openai)).toEqual(['You greet Ada.', 'Hello', 'Good day', 'q']);
  await call('/responses', { prompt, input: 'q', conversation: { id } });
  expect(lastSent(openai)).toEqual(['You greet Ada.', 'q']);
  expect(textIn(await call('/responses', { prompt: { id: 'grader' }, input: 'q', conversation: id }))).toContain(
    'pass',
  );
  expect(lastSent(openai)).toEqual([
    expect.stringContaining('You grade.'),
    expect.stringContaining('could not be used'),
  ]);

  const other = { key: server.keys.admin };
  expect((await call('/responses', { prompt, input: 'q', conversation: id }, other)).status).toBe(404);
  expect((await call(`/conversations/${id}/items`, undefined, other)).status).toBe(404);
  expect((await call(`/conversations/${id}/items/..%2F..%2Fother`)).status).toBe(400);
  expect((await call(`/conversations/${id}`, undefined, { method: 'DELETE' })).body.deleted).toBe(true);
  expect((await call(`/conversations/${id}`)).status).toBe(404);
});

test('ids serve only the key that created them', async () => {
  const { call, openai, server } = await startGateway(() => ({ text: 'secret', reasoning: 'thought' }));
  const { id, output } = (await call('/responses', { model, input: 'q' })).body;
  const [reasoning, message] = output;
  const uses: [path: string, body?: object, method?: string][] = [
    ['/responses', { model, input: 'q', previous_response_id: id }],
    ['/responses', { model, input: [{ type: 'item_reference', id: message.id }] }],
    ['/responses', { model, input: [{ id: message.id }] }],
    ['/responses', { model, input: [reasoning] }],
    ['/responses/compact', { model, previous_response_id: id }],
    ['/responses/input_tokens', { model, input: [{ type: 'item_reference', id: message.id }] }],
    ['/conversations', { items: [{ type: 'item_reference', id: message.id }] }],
    [`/responses/${id}?include[]=a`],
    [`/responses/${id}/input_items`],
    [`/responses/${id}/cancel`, {}],
    [`/responses/${id}`, undefined, 'DELETE'],
  ];
  for (const [path, body, method] of uses) {
    const before = openai.calls.length;
    const init = method ? { method } : {};
    const refused = await call(path, body, { ...init, key: server.keys.admin });
    expect([path, refused.body.error.code, openai.calls.length]).toEqual([
      path,
      expect.stringMatching(/_not_found$/),
      before,
    ]);
    expect([path, (await call(path, body, init)).status, openai.calls.at(-1)?.path]).toEqual([path, 200, `/v1${path}`]);
  }
});

test('a background response is returned as it starts, and can be followed up', async () => {
  const queued = { id: 'resp_bg', object: 'response', status: 'queued', output: [] };
  const { call, openai, cuecard } = await startGateway([{ raw: JSON.stringify(queued) }]);
  expect((await call('/responses', { prompt, input: 'q', background: true })).body).toMatchObject(queued);
  expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'clean' }]);
  await call('/responses/resp_bg?stream=true&starting_after=3');
  expect(openai.calls[1]?.path).toBe('/v1/responses/resp_bg?stream=true&starting_after=3');
});

test('a translated reply cannot be continued by id, and the error says what to do', async () => {
  const { call } = await startGateway(['ok']);
  const body = { model: 'anthropic/claude', input: 'q' };
  const { id, store } = (await call('/responses', body)).body;
  const { status, body: refusal } = await call('/responses', { ...body, previous_response_id: id });
  expect([store, status, refusal.error.code]).toEqual([false, 400, 'previous_response_not_found']);
  expect(refusal.error.message).toContain('send the earlier turns whole');
});

test("a resumed stream is relayed with the provider's own numbers, and its items become the key's", async () => {
  const response = {
    id: 'resp_bg',
    object: 'response',
    status: 'completed',
    output: [{ type: 'message', id: 'msg_bg' }],
  };
  const last = { type: 'response.completed', sequence_number: 4, response };
  const baseURL = await serveWith((request, reply) => {
    if (request.method === 'POST') return reply.end(JSON.stringify({ ...response, status: 'queued', output: [] }));
    return reply.setHeader('content-type', 'text/event-stream').end(`data: ${JSON.stringify(last)}\n\n`);
  });
  const { call } = await startGateway([], { providers: { openai: { baseURL, apiKey: 'k' } } });
  await call('/responses', { model, input: 'q', background: true });
  expect((await call('/responses/resp_bg?stream=true&starting_after=3')).frames).toEqual([last]);
  expect((await call('/responses', { model, input: [{ id: 'msg_bg' }] })).status).toBe(200);
});

eachSqlStore(({ freshUrl, open }) => {
  test('a chain moves between replicas at once', async () => {
    const url = await freshUrl();
    const { call, openai, providers, apiKey } = await startGateway(() => 'ok', { url });
    const replica = await startServer({ url, providers, port: 0, logLevel: 'silent' });
    onTestFinished(() => replica.close());
    const { id } = (await call('/responses', { prompt, input: 'q' })).body;
    const next = await fetch(`${replica.url}/v1/responses`, {
      method: 'POST',
      headers: { authorization: `Bearer ${apiKey}` },
      body: JSON.stringify({ prompt, input: 'more', previous_response_id: id }),
    });
    expect([next.status, lastSent(openai)]).toEqual([200, ['You greet Ada.', 'more']]);
  });

  test('an id keeps its first owner, and is pruned when it has expired', async () => {
    const { upstreamIds } = await open();
    const kept = { id: 'kept', keyId: 'a', turns: '', expiresAt: Number.MAX_SAFE_INTEGER };
    const old = Array.from({ length: 2_500 }, (_, index) => ({ ...kept, id: `old${index}`, expiresAt: 5 }));
    await upstreamIds?.write([kept, ...old]);
    await upstreamIds?.write([{ ...kept, turns: 'new' }]);
    await upstreamIds?.write([{ ...kept, keyId: 'b', expiresAt: 0 }]);
    await upstreamIds?.prune(10);
    expect(await upstreamIds?.find([kept, ...old].map(({ id }) => id))).toEqual([{ ...kept, turns: 'new' }]);
  });
});
