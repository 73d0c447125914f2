import { describe, expect, test } from 'vitest';
import { agent, hostedPrompts } from '../src/index.js';
import { hashContent, parsePromptFile, printPromptFile } from '../src/prompt/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { startGateway, textIn, VERDICT } from './support/gateway.js';

const [FIRST, SECOND] = ['openai/gpt-5.6', 'anthropic/claude-haiku-4-5'];
const P = { prompt: { id: 'p' } };
const OPENINGS = {
  '/v1/responses': '{"type":"response.created","response":{}}',
  '/v1/chat/completions': '{"choices":[{"delta":{"role":"assistant"}}]}',
};
const once = { maxRetries: 0 };

/** OpenAI answers as given, and Anthropic is well. */
async function withFailing(failure, { version, ...options } = {}) {
  const answer = (call) => (call.model === 'gpt-5.6' ? (failure.call?.(null, call) ?? failure) : 'From the fallback.');
  const gateway = await startGateway(answer, options);
  await gateway.cuecard.prompts.save({ name: 'p', template: 'Help.', model: [FIRST, SECOND], ...version });
  return gateway;
}

async function lastEvent(events) {
  let last: unknown;
  for await (last of events);
  return last;
}

describe.each([
  ['is down', { status: 503 }],
  ['is rate-limited', { status: 429, headers: { 'retry-after': '30' } }],
  ['is out of quota', { status: 429, error: { code: 'insufficient_quota' } }],
  ['is too slow', { fault: 'hang' }],
  [
    'opens a stream and then fails',
    ({ path }) => ({ raw: `data: ${OPENINGS[path]}\n\ndata: {"error":{"type":"server_error"}}\n\n` }),
  ],
])('when the first model %s', (_, failure) => {
  const options = failure.fault ? { timeoutMs: 2_000 } : {};

  test('a run and a stream are answered by the next, and recorded so', async () => {
    const { cuecard } = await withFailing(failure, options);
    const used = { model: SECOND, fallbacks: [FIRST] };
    const runs = await Promise.all([
      cuecard.run(P, 'q', once),
      lastEvent(cuecard.stream(P, 'q', once)).then(({ run }) => run),
    ]);
    expect(runs).toMatchObject(
      Array(2).fill({ ...used, output: 'From the fallback.', outcome: 'clean', attempts: [{}] }),
    );
    expect((await cuecard.runs.list()).items).toMatchObject([used, used]);
  });

  test('so are both routes of the gateway', async () => {
    const { call } = await withFailing(failure, options);
    const asks = ['/responses', '/chat/completions'].flatMap((path) =>
      [false, true].map((stream) => call(path, { ...P, stream })),
    );
    expect((await Promise.all(asks)).map(textIn)).toEqual(Array(4).fill('From the fallback.'));
  });
});

test('a long wait is not sat out when there is a fallback', async () => {
  const { cuecard, openai } = await withFailing({ status: 429, headers: { 'retry-after': '30' } });
  expect([(await cuecard.run(P, 'q')).model, openai.calls.length]).toEqual([SECOND, 1]);
});

test.each([
  [{ status: 401 }, 'model_unauthorized'],
  [{ status: 400 }, 'model_rejected'],
  [{ text: 'No.', finish: 'refusal' }, 'refusal'],
  [{ text: 'Not JSON.' }, 'invalid_output'],
])('%j is no outage, so no other model is tried', async (failure, code) => {
  const { cuecard, anthropic } = await withFailing(failure, { version: { output: VERDICT } });
  expect([(await failureOf(cuecard.run(P, 'q'))).code, anthropic.calls]).toEqual([code, []]);
});

test('no other model takes over once text has been streamed', async () => {
  const { cuecard, call, anthropic } = await withFailing({
    text: 'A reply in a good many pieces. '.repeat(9),
    fault: 'error',
  });
  expect((await failureOf(lastEvent(cuecard.stream(P, 'q')))).code).toBe('model_unavailable');
  expect((await call('/responses', { ...P, stream: true })).text).toContain('model_unavailable');
  expect(anthropic.calls).toEqual([]);
});

test("a tool loop goes on with the fallback, and each reply has its own model's price", async () => {
  const calling = { reasoning: 'Look.', toolCalls: [{ name: 'lookup' }] };
  const prices = { [FIRST]: { input: 100, output: 100 }, [SECOND]: { input: 1, output: 1 } };
  const { cuecard, anthropic } = await withFailing(
    ({ messages }) => (messages.at(-1).role === 'tool' ? { status: 500 } : calling),
    { prices },
  );
  const helper = agent({ name: 'Helper', ...P, tools: { lookup: () => 'r' }, settings: { reasoningEffort: 'low' } });
  const run = await cuecard.run(helper, 'q', once);
  expect([run.model, run.cost]).toEqual([SECOND, expect.closeTo((15 * 100 + 15) / 1e6, 9)]);
  expect((await cuecard.runs.costs({ by: 'model' })).rows).toMatchObject([
    { model: FIRST, runs: 0, cost: 0.0015, inputTokens: 10 },
    { model: SECOND, runs: 1, cost: 0.000015, inputTokens: 10 },
  ]);
  // Claude would demand its own thinking before the call.
  expect(anthropic.calls[0].body).not.toHaveProperty('thinking');
});

test('when all fail, the error is the last, and names a fallback that could not be tried', async () => {
  const down = () => scriptedModel([Object.assign(new Error('Down'), { statusCode: 503 })]);
  const cuecard = await openForTest(':memory:', { providers: { compatible: { baseURL: 'nowhere' } } });
  const error = await failureOf(cuecard.run(agent({ name: 'A', model: [down(), down(), 'compatible/m'] }), 'q', once));
  expect(error.message).toMatch(/answered 503.*could not be tried.*CUECARD_COMPATIBLE_BASE_URL/);
  expect(await cuecard.runs.get(error.runId)).toMatchObject({ outcome: 'failed', fallbacks: [expect.any(String)] });
});

test('a stored agent, a call and a request may each have a list, as may one text with commas', async () => {
  const { cuecard, call } = await withFailing(
    { status: 503 },
    { version: { model: 'simulated', bind: { agentId: 'a' } } },
  );
  await cuecard.agents.save({ id: 'a', model: [FIRST, SECOND] });
  expect((await cuecard.agents.get('a')).model).toEqual([FIRST, SECOND]);
  expect((await cuecard.run('a', 'q', once)).model).toBe(SECOND);
  for (const model of [[FIRST, SECOND], `${FIRST}, ${SECOND}`]) {
    expect((await cuecard.run(P, 'q', { ...once, model })).model).toBe(SECOND);
    expect(textIn(await call('/responses', { model, input: 'q' }))).toBe('From the fallback.');
  }
});

test.each([
  [[], /needs 1 to 10/],
  [['simulated', 'opnai/gpt-5.6'], /unknown provider "opnai"/],
  [['simulated', {}], /A model is a string/],
  [['simulated', hostedPrompts({ baseURL: 'http://127.0.0.1:1' })], /cannot mix/],
])('the list %j is refused before any model is called', async (model, message) => {
  const cuecard = await openForTest();
  await expect(cuecard.run(agent({ name: 'A' }), 'q', { model })).rejects.toThrow(message);
});

test('a list of one is that model, with the hash that it always had', async () => {
  const cuecard = await openForTest();
  const saved = await cuecard.prompts.save({ name: 'p', template: 'Help.', model: [FIRST] });
  expect([saved.model, saved.hash]).toEqual([
    FIRST,
    '70ea2d605eb660ce6420698e3185b6860a4a950b3554cc337688577119956125',
  ]);
  expect(hashContent({ template: 'Help.', model: [FIRST, SECOND] })).not.toBe(
    hashContent({ template: 'Help.', model: [SECOND, FIRST] }),
  );
});

test('a prompt file holds a list', async () => {
  const draft = await parsePromptFile(`---\nmodel: [${FIRST}, ${SECOND}]\n---\nHelp.`, { file: 'p.prompt', name: 'p' });
  expect((await parsePromptFile(await printPromptFile(draft), { file: 'p.prompt', name: 'p' })).model).toEqual([
    FIRST,
    SECOND,
  ]);
});

test.each(['/responses', '/chat/completions'])(
  'a stream on %s that was held back can still be taken over',
  async (path) => {
    const broken = { text: `{"verdict":${' '.repeat(99)}"fail"}`, fault: 'error' };
    const { call, cuecard } = await startGateway(({ model }) => (model === 'gpt-5.6' ? broken : '{"verdict":"pass"}'));
    await cuecard.prompts.save({ name: 'p', template: 'Grade.', model: [FIRST, SECOND], output: VERDICT });
    const reply = await call(path, { ...P, stream: true }, { headers: { 'x-cuecard-stream': 'checked' } });
    expect(textIn(reply)).toBe('{"verdict":"pass"}');
  },
);
