import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { spawnCli, startCli } from '../support/cli.js';
import { folderWith } from '../support/folder-with.js';
import { startOpenAi } from '../support/providers/index.js';
import { frame } from '../support/providers/loopback.js';
import { EXCESSES } from './programs/excesses.js';
import { startReplica } from './support/apps.js';
import { startProgram } from './support/program.js';
import { EVENTUALLY, FULL, LONG, report } from './support/size.js';

const MB = 2 ** 20;
const HEAP_MB = 256;
/** Of processor time. Without its limit, an input here would take minutes or all memory. */
const MAX_CPU_MS = 8_000;

const echo = await startOpenAi(({ messages }) => messages.at(-1).text);
afterAll(() => echo.close());
const engine = { model: 'openai/echo', providers: { openai: echo.config }, maxReasks: 0 };

const ROUTES = {
  DRAFTS: (prompt) => ['/api/prompts/save', { prompt }],
  CALLS: (call) => ['/api/run', call.draft ? call : { prompt: 'greeter', ...call }],
  EVALS: (options) => ['/api/evals/run', options],
  FILES: (file) => ['/api/import', { files: [file] }],
};

/**
 * Gives `attempt` every excess, and holds what it answers to the caps. Saves and calls stall in the same gate, so at the
 * quick size the library is stalled by one group and the server by the other.
 */
async function refuseAll(where: string, stallsOf: string, attempt) {
  const times = [];
  for (const [group, rows] of Object.entries(EXCESSES)) {
    for (const [at, [name, says, , slow]] of rows.entries()) {
      if (!FULL && (slow || (says.source === 'too much work' && group !== stallsOf))) continue;
      const { error, cpuMs } = await attempt(group, at);
      expect.soft(error, name).toMatchObject({ typed: true, message: expect.stringMatching(says) });
      expect.soft(cpuMs, name).toBeLessThan(MAX_CPU_MS);
      times.push({ name, cpuMs });
    }
  }
  report(`Limits ${where}`, { inputs: times.length, slowest: times.sort((a, b) => b.cpuMs - a.cpuMs)[0] });
}

async function startServer(limits?: object) {
  const server = await startReplica(':memory:', { ...engine, heapMb: HEAP_MB, limits });
  await server.ask('save', { name: 'greeter', template: 'Greet.' });
  return server;
}

test('the library refuses what is past each limit', LONG, async () => {
  const program = startProgram('limits', { heapMb: HEAP_MB });
  await program.ask('open', engine);
  await refuseAll('in the library', 'DRAFTS', (group, at) => program.ask('attempt', group, at));
});

test('so does the server, and goes on serving', LONG, async () => {
  const server = await startServer();
  await refuseAll('in the server', 'CALLS', async (group, at) => {
    const startedAt = await server.ask('cpuMs');
    const { status, body } = await server.api(...ROUTES[group](EXCESSES[group][at][2]()));
    return { error: { ...body.error, typed: status !== 500 }, cpuMs: (await server.ask('cpuMs')) - startedAt };
  });
  expect((await server.api('/api/run', { prompt: 'greeter', input: 'Hi' })).body).toMatchObject({ output: 'Hi' });
});

/** A gigabyte of blanks, whose length is not declared. `sent` says how far it got. */
function gigabyte() {
  const blanks = Buffer.alloc(MB, ' ');
  function* pieces() {
    for (; stream.sentMb < 1024; stream.sentMb++) yield blanks;
  }
  const stream = Object.assign(Readable.from(pieces()), { sentMb: 0 });
  return stream;
}

test('the server refuses a body that is too large or too deep, at every door', LONG, async () => {
  const server = await startServer();
  const limits = { '/api/run': 32, '/v1/responses': 32, '/v1/chat/completions': 32, '/api/prompts/push': 128 };
  for (const [path, limitMb] of Object.entries(limits)) {
    const { status, body } = await server.api(path, Readable.toWeb(gigabyte()));
    expect([status, body.error.message], path).toEqual([413, expect.stringContaining(`${limitMb * MB} bytes`)]);
  }

  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);
  const statusOf = async ([path, body]) => (await server.api(path, body)).status;
  expect(await statusOf(['/api/runs', `{"batch":{"runs":[${'{},'.repeat(10 * MB)}{}]}}`])).toBe(413);
  for (const request of requestsWith(nested(100_000))) expect(await statusOf(request)).toBe(413);
  // Just under the limit, nothing may run out of stack.
  for (const request of requestsWith(nested(990)))
    expect(await statusOf(request), request[1].slice(0, 50)).not.toBe(500);
  expect((await server.ask('usage')).peakMb).toBeLessThan(800);
});

/** Requests that have this JSON in each place that takes any. */
function requestsWith(deep: string) {
  return [
    ...['input', 'history', 'context', 'settings', 'output', 'draft'].flatMap((field) => [
      ['/api/run', `{"prompt":"greeter","${field}":${deep}}`],
      ['/api/run', `{"prompt":"greeter","${field}":{"a":${deep}}}`],
    ]),
    ['/api/run', `{"draft":{"name":"a","template":"{{a}}"},"context":{"a":${deep}}}`],
    ['/api/evals/run', `{"versions":["greeter"],"rows":[{"input":${deep},"expected":${deep}}]}`],
    ['/api/agents/save', `{"agent":{"name":"a","output":{"const":${deep}}}}`],
    ['/v1/responses', `{"prompt":{"id":"greeter"},"input":"Hi","metadata":${deep}}`],
    ['/v1/chat/completions', `{"prompt":{"id":"greeter"},"messages":[{"role":"user","content":${deep}}]}`],
  ];
}

test('the server refuses too many requests, wrong keys, challengers and references', LONG, async () => {
  const server = await startServer();
  const signIn = (key: string) => fetch(`${server.url}/api/me`, { headers: { authorization: `Bearer ${key}` } });
  const versions = Array.from({ length: 21 }, (_, at) => at + 2);
  for (const version of versions) await server.ask('save', { name: 'greeter', template: `Greet, in way ${version}.` });
  const { body } = await server.api('/api/rollouts/start', { name: 'greeter', versions });
  expect(body.error.message).toContain('20');

  const input = Array.from({ length: 10_001 }, (_, at) => ({ type: 'item_reference', id: `msg_${at}` }));
  expect((await server.api('/v1/responses', { model: 'openai/echo', input })).status).toBe(413);

  const guesses = [];
  for (let at = 0; at <= 20; at++) guesses.push((await signIn(`guess-${at}`)).status);
  expect(guesses).toEqual([...Array(20).fill(401), 429]);

  const strict = await startServer({ requestsPerSecond: 1 });
  const replies = await Promise.all(Array.from({ length: 50 }, () => strict.api('/api/render', { prompt: 'greeter' })));
  expect(new Set(replies.map(({ status }) => status))).toEqual(new Set([200, 429]));
});

test('a reply without end is cut off, and so is a model that only ever calls tools', LONG, async () => {
  const delta = frame({ choices: [{ index: 0, delta: { content: 'x'.repeat(MB) } }] });
  const ANSWERS = {
    padding: { text: 'It goes on.', fault: 'endless' },
    text: { raw: delta.repeat(16), fault: 'stall' },
    tools: { toolCalls: [{ name: 'again' }] },
  };
  const provider = await startOpenAi(({ messages }) => ANSWERS[messages[1].text]);
  onTestFinished(provider.close);
  const program = startProgram('limits', { heapMb: HEAP_MB });
  await program.ask('open', { model: 'compatible/local', providers: { compatible: provider.config } });
  expect(await program.ask('converse', 'run', 'padding')).toMatchObject({ code: 'model_reply_too_large' });
  expect(await program.ask('converse', 'stream', 'text')).toMatchObject({ code: 'model_reply_too_large' });
  expect(await program.ask('converse', 'run', 'tools')).toMatchObject({ name: 'ToolLoopError' });
  expect(provider.calls).toHaveLength(2 + 11);
  await expect.poll(provider.openRequests, EVENTUALLY).toBe(0);
});

test('the CLI refuses a file or a pipe that is too large, without reading it all', LONG, async () => {
  const cwd = folderWith({ 'small.prompt': 'Hi.', 'huge.prompt': '', 'huge.csv': '' });
  for (const file of ['huge.prompt', 'huge.csv']) truncateSync(join(cwd, file), 1024 * MB);
  const env = { NODE_OPTIONS: `--max-old-space-size=${HEAP_MB}`, CUECARD_MODEL: 'simulated' };
  for (const args of ['push huge.prompt', 'import huge.csv', 'eval small.prompt --data huge.csv']) {
    const { status, stdout, stderr } = await spawnCli(args.split(' '), { cwd, env });
    expect([status, stdout + stderr], args).toEqual([1, expect.stringContaining('larger than')]);
  }

  const { child, ended } = startCli(['run', 'small.prompt'], { cwd, env, stdin: null });
  const input = gigabyte();
  input.pipe(child.stdin.on('error', () => {}));
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('64 MB') });
  expect(input.sentMb).toBeLessThan(128);
});
