// Hand-written upstreams, as careless as the servers that imitate OpenAI can be.
import { json } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { serveWith, startGateway, textIn } from '../../../test/support/gateway.js';

const messages = [{ role: 'user', content: 'q' }];
const PIECE = 'data:{"choices":[{"delta":{"content":"Hi"}}]}\r\n\r\n';

async function startBefore(listener: Parameters<typeof serveWith>[0]) {
  const config = { baseURL: await serveWith(listener), apiKey: 'none' };
  return startGateway([], { providers: { openai: config, compatible: config } });
}

function answering(type: string, body: string) {
  return startBefore((_, response) => void response.writeHead(200, { 'content-type': type }).end(body));
}

test('a Chat stream that names no role and no reason gets both, if it ends with [DONE]', async () => {
  const { call } = await answering('text/event-stream', `${PIECE}data: [DONE]\r\n\r\n`);
  const { frames } = await call('/chat/completions', { model: 'compatible/x', messages, stream: true });
  expect(frames.map(({ choices }) => choices[0])).toMatchObject([
    { index: 0, delta: { role: 'assistant', content: 'Hi' } },
    { finish_reason: 'stop' },
  ]);
});

test('a stream reads the same a byte at a time, with a byte-order mark, as all at once', async () => {
  const bytes = Buffer.from(`\uFEFF${PIECE.replace('Hi', 'Grüße 👋')}${PIECE}data: [DONE]\n\n`);
  let size = 1;
  const { call } = await startBefore(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let at = 0; at < bytes.length; at += size) await nextTurn(response.write(bytes.subarray(at, at + size)));
    response.end();
  });
  for (size of [1, bytes.length]) {
    const { frames } = await call('/chat/completions', { model: 'compatible/x', messages, stream: true });
    expect(frames.map(({ choices }) => choices[0].delta.content)).toEqual(['Grüße 👋', 'Hi', undefined]);
  }
});

test('tool calls that come without numbers are given them', async () => {
  const pieces = [
    { id: 'a', function: { name: 'f' } },
    { function: { arguments: '{}' } },
    { id: 'b', function: { name: 'f' } },
  ];
  const events = pieces.map(
    (piece) => `data: ${JSON.stringify({ choices: [{ delta: { tool_calls: [piece] } }] })}\n\n`,
  );
  const { call } = await answering('text/event-stream', `${events.join('')}data: [DONE]\n\n`);
  const { frames } = await call('/chat/completions', { model: 'compatible/x', messages, stream: true });
  const said = frames.map(({ choices: [choice] }) => choice.finish_reason ?? choice.delta.tool_calls[0].index);
  expect(said).toEqual([0, 0, 1, 'tool_calls']);
});

test.each([PIECE, 'data: [DONE]\n\n'])('a stream of only %j is an error', async (body) => {
  const { call } = await answering('text/event-stream', body);
  const { text } = await call('/chat/completions', { model: 'compatible/x', messages, stream: true });
  expect(text).toContain('"type":"server_error"');
});

test.each([
  ['/chat/completions', { choices: [{ message: { content: 'Hi' } }] }, '[DONE]'],
  ['/responses', { output: [{ type: 'message', content: [{ type: 'output_text', text: 'Hi' }] }] }, 'completed'],
])('a whole reply to a streamed request on %s is streamed', async (path, reply, ending) => {
  const { call } = await answering('application/json', JSON.stringify(reply));
  const streamed = await call(path, { model: 'gpt-5.6', stream: true });
  expect([textIn(streamed), streamed.text]).toEqual(['Hi', expect.stringContaining(ending)]);
});

test("a stream's connection is kept when its body ends just after its last frame", async () => {
  const sockets = new Set();
  const { call } = await startBefore(async (request, response) => {
    sockets.add(request.socket);
    await json(request);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`${PIECE}data: [DONE]\n\n`);
    setImmediate(() => setImmediate(() => response.end()));
  });
  for (let turn = 0; turn < 4; turn++) {
    await call('/chat/completions', { model: 'compatible/x', messages, stream: true });
    await sleep(30);
  }
  expect(sockets.size).toBeLessThan(3);
});
