import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startAnthropic, startGemini, startOpenAi } from '../support/providers/index.js';
import { frame } from '../support/providers/loopback.js';
import { startReplica } from './support/apps.js';
import { EVENTUALLY, LONG, report, sized } from './support/size.js';

const text = 'A reply that is long enough to come in several pieces.';

/** What the simulated provider does, and the codes that say so. */
const FAULTS = {
  hangs: [{ fault: 'hang' }, 'timeout'],
  stalls: [{ text, fault: 'stall' }, 'timeout'],
  drips: [{ text, fault: 'drip' }, 'timeout'],
  // On a connection that is not to be kept, the HTTP client takes a reset for the end of the body.
  resets: [{ text, fault: 'reset' }, 'stream_cut|unreachable|reply_invalid'],
  'ends early': [{ text, fault: 'cut' }, 'stream_cut|reply_invalid'],
  'returns 429': [{ status: 429, headers: { 'retry-after': '0' } }, 'rate_limited'],
  'returns 429 for an hour': [{ status: 429, headers: { 'retry-after': '3600' } }, 'rate_limited'],
  'sends a web page': [{ raw: '<html>Welcome to the hotel network</html>' }, 'stream_cut|reply_invalid'],
  'sends other JSON': [
    { raw: '{"output":7,"choices":[null],"content":{},"candidates":1}' },
    'stream_cut|reply_invalid',
  ],
  'sends other events': [
    { raw: 'data: null\n\ndata: {"choices":7}\n\ndata: {{\n\n' },
    'stream_cut|reply_invalid|unavailable',
  ],
};
const MODELS = ['openai/gpt-5.6', 'anthropic/claude-sonnet-5', 'google/gemini-3.5-flash', 'compatible/local'];

/** Each of the server's ways to call a model. */
const DOORS = {
  '/api/run': (model, input) => ({ prompt: 'greeter', model, input }),
  '/api/run/stream': (model, input) => ({ prompt: 'greeter', model, input }),
  '/v1/responses': (model, input, stream) => ({ prompt: { id: 'greeter' }, model, input, stream }),
  '/v1/chat/completions': (model, content, stream) => ({
    prompt: { id: 'greeter' },
    model,
    messages: [{ role: 'user', content }],
    stream,
  }),
};
const WAYS = [
  ['/api/run', false],
  ['/api/run/stream', true],
  ['/v1/responses', false],
  ['/v1/responses', true],
  ['/v1/chat/completions', false],
  ['/v1/chat/completions', true],
];

/** A server whose providers do what the input names. */
async function startFaultyProviders(timeoutMs: number) {
  // With no connection kept for the next call, any socket that stays is a leak.
  function answer({ messages }) {
    const [fault] = FAULTS[messages.at(-1).text];
    return { ...fault, headers: { ...fault.headers, connection: 'close' } };
  }
  const all = await Promise.all([startOpenAi(answer), startAnthropic(answer), startGemini(answer)]);
  const [openai, anthropic, google] = all.map(({ config }) => config);
  for (const provider of all) onTestFinished(provider.close);
  const providers = { openai, anthropic, google, compatible: openai };
  const server = await startReplica(':memory:', { providers, timeoutMs, maxRetries: 1 });
  await server.ask('save', { name: 'greeter', template: 'Greet.' });
  return { server, openRequests: () => all.reduce((sum, provider) => sum + provider.openRequests(), 0) };
}

/** One fault, for each model, in the library and at each door. Gives the number of calls. */
async function meet(server, fault: string): Promise<number> {
  const code = `model_(${FAULTS[fault][1]})`;
  const calls = MODELS.flatMap((model) => [
    ...['run', 'stream'].map((action) =>
      expect.soft(server.ask(action, fault, { model }), `${model} ${fault}, in ${action}`).rejects.toMatchObject({
        typed: true,
        code: expect.stringMatching(code),
      }),
    ),
    ...WAYS.map(async ([path, stream]) => {
      const headers = { ...server.headers, connection: 'close' };
      const response = await server.post(path, DOORS[path](model, fault, stream), { headers });
      const said = await response.text();
      const where = `${model} ${fault}, at ${path}${stream ? ', streaming' : ''}`;
      // The gateway relays a provider's own refusal as it is.
      if (response.status !== 429) expect.soft(said, where).toMatch(RegExp(`"code":"${code}"`));
      else expect(FAULTS[fault][0].status, where).toBe(429);
    }),
  ]);
  return (await Promise.all(calls)).length;
}

test.for([
  { name: 'never finishes', timeoutMs: 400, faults: Object.keys(FAULTS).slice(0, 3) },
  { name: 'fails', timeoutMs: 60_000, faults: Object.keys(FAULTS).slice(3) },
])(
  'a provider that $name gives a typed error, and leaves nothing behind',
  LONG,
  async ({ name, timeoutMs, faults }) => {
    const { server, openRequests } = await startFaultyProviders(timeoutMs);
    let calls = 0;
    async function round() {
      for (const count of await Promise.all(faults.map((fault) => meet(server, fault)))) calls += count;
      await expect.poll(openRequests, EVENTUALLY).toBe(0);
      await server.ask('flush');
    }

    await round();
    const before = await server.ask('usage');
    await server.ask('countResources');
    for (let rounds = sized(1, 30); rounds > 0; rounds--) await round();
    expect(await server.ask('recording')).toMatchObject({ stored: calls, lost: 0 });

    // The one timer is the worker's, which waits to look for jobs again.
    await expect.poll(() => server.ask('usage'), EVENTUALLY).toMatchObject({ sockets: 0, timers: 1 });
    const grownMb = (await server.ask('usage')).heldMb - before.heldMb;
    expect(grownMb).toBeLessThan(10);
    report(`A provider that ${name}`, { calls, grownMb: Math.round(grownMb * 10) / 10 });
  },
);

/** A simulated Chat Completions server that writes as fast as it is read, up to 15 million characters. */
async function startFlood() {
  const PIECES = 15_000;
  const piece = frame({
    id: 'flood',
    choices: [{ index: 0, delta: { content: 'x'.repeat(1000) } }],
    pad: ' '.repeat(3000),
  });
  const flood = { share: 0, open: 0, baseURL: '' };
  const server = createServer(async (request, response) => {
    flood.open++;
    request.resume();
    response.on('close', () => flood.open--).writeHead(200, { 'content-type': 'text/event-stream' });
    for (let sent = 1; sent <= PIECES && !response.destroyed; sent++) {
      await new Promise((written) => response.write(piece, written));
      flood.share = sent / PIECES;
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return Object.assign(flood, { baseURL: `http://127.0.0.1:${server.address().port}/v1` });
}

test('a client that reads slowly slows the provider down, and one that leaves hangs up on it', LONG, async () => {
  const flood = await startFlood();
  const server = await startReplica(':memory:', { providers: { compatible: { baseURL: flood.baseURL } } });
  await server.ask('save', { name: 'greeter', template: 'Greet.' });

  for (const [path] of WAYS.filter(([, stream]) => stream)) {
    const response = await server.post(path, DOORS[path]('compatible/local', 'Hi', true));
    const reader = response.body.getReader();
    for (let before = -1; before !== flood.share; await sleep(sized(250, 3_000))) {
      before = flood.share;
      await reader.read();
    }
    // What has left the provider fills the sockets' buffers, and no more.
    expect(flood.share, path).toBeLessThan(1);
    expect((await server.api('/api/run', { prompt: 'greeter', input: 'Hi' })).status).toBe(200);
    const { heldMb } = await server.ask('usage');
    expect(heldMb).toBeLessThan(100);
    report(`A slow client at ${path}`, { shareSent: flood.share, heldMb });

    await reader.cancel();
    await expect.poll(() => flood.open, EVENTUALLY).toBe(0);
  }
});
