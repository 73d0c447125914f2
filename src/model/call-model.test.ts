import { getEventListeners } from 'node:events';
import { inspect } from 'node:util';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { AbortedError, InputError } from '../core/index.js';
import { scriptedModel } from '../testing/index.js';
import { callModel, createModels, ModelTimeoutError, NO_USAGE, streamModel } from './index.js';

const request = { messages: [{ role: 'user', content: 'Hi' }], stable: 0, settings: {} };
const finish = { type: 'finish', reply: { text: '', toolCalls: [], finish: 'stop', usage: NO_USAGE } };
const never = () => new Promise(() => {});
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const http = (statusCode, responseHeaders = {}, error = {}) =>
  Object.assign(new Error('Failed'), { statusCode, responseHeaders, responseBody: JSON.stringify({ error }) });

function scripted(steps) {
  const script = scriptedModel(steps);
  return { model: createModels().get(script), calls: script.calls };
}

async function drain(events) {
  const seen = [];
  for await (const event of events) seen.push(event);
  return seen;
}

/** Runs the fake clock until `work` settles, and says how long that took. */
async function settle(work) {
  const start = Date.now();
  const done = work.then(
    (value) => ({ value, ms: Date.now() - start }),
    (error) => ({ error, ms: Date.now() - start }),
  );
  await vi.runAllTimersAsync();
  return done;
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

describe.each([
  ['callModel', callModel],
  ['streamModel', (...call) => drain(streamModel(...call))],
])('%s', (_, ask) => {
  test('leaves no timer or listener behind', async () => {
    const { signal } = new AbortController();
    await ask(scripted(['ok']).model, { ...request, signal });
    await expect(ask(scripted([http(400)]).model, { ...request, signal })).rejects.toThrow();
    expect([vi.getTimerCount(), getEventListeners(signal, 'abort')]).toEqual([0, []]);
  });

  test('times out a model that ignores its signal', async () => {
    const { model, calls } = scripted([never]);
    const { error, ms } = await settle(ask(model, request, { timeoutMs: 1_000 }));
    expect(error).toBeInstanceOf(ModelTimeoutError);
    expect([ms, calls.length, { ...calls[0] }.abortSignal.aborted]).toEqual([1_000, 1, true]);
  });

  test('makes no call once aborted', async () => {
    const { model, calls } = scripted(['ok']);
    await expect(ask(model, { ...request, signal: AbortSignal.abort() })).rejects.toBeInstanceOf(AbortedError);
    expect(calls).toEqual([]);
  });

  test.each([
    ['the call', never],
    ['the wait for a retry', http(429, { 'retry-after': '30' })],
  ])('an abort ends %s at once', async (_, step) => {
    const controller = new AbortController();
    const failed = ask(scripted([step]).model, { ...request, signal: controller.signal }).catch((error) => error);
    await vi.advanceTimersByTimeAsync(10);
    controller.abort('enough');
    expect(await failed).toMatchObject({ code: 'aborted', cause: 'enough' });
    expect(vi.getTimerCount()).toBe(0);
  });

  test.each([
    [() => http(429, { 'retry-after': '7' }), 7_000],
    [() => http(429, { 'retry-after': '7', 'retry-after-ms': '250' }), 250],
    [() => http(503, { 'retry-after': new Date(Date.now() + 9_000).toUTCString() }), 9_000],
    [() => http(429, {}, { details: [{ retryDelay: '17s' }] }), 17_000],
    [() => http(400, { 'x-should-retry': 'true', 'retry-after': '1' }), 1_000],
  ])('waits as long as it is told to (%#)', async (failure, wait) => {
    vi.setSystemTime(0);
    const { error, ms } = await settle(ask(scripted([failure, 'ok']).model, request));
    expect([error, ms]).toEqual([undefined, wait]);
  });

  test('backs off, and gives up after two retries', async () => {
    const { model, calls } = scripted(() => http(529));
    const { error, ms } = await settle(ask(model, request));
    expect(error).toMatchObject({ code: 'model_unavailable', status: 529, retryable: true, fault: 'model' });
    expect(calls).toHaveLength(3);
    expect(ms).toBeGreaterThan(1_100);
    expect(ms).toBeLessThanOrEqual(1_500);
  });

  test.each([
    [http(400), { code: 'model_rejected', fault: 'model' }],
    [http(404), { code: 'model_not_found', fault: 'caller' }],
    [
      http(429, {}, { type: 'insufficient_quota', code: 'credit_balance_exhausted' }),
      { providerCode: 'credit_balance_exhausted', retryable: false },
    ],
    [http(500, { 'x-should-retry': 'false' }), { retryable: false }],
    [http(429, { 'retry-after': '3600' }), { retryable: true, retryAfterMs: 3_600_000 }],
    [http(429, { 'retry-after': '20' }), { retryAfterMs: 20_000 }],
    [new TypeError('A bug'), { code: 'model_failed', cause: new TypeError('A bug') }],
    [new InputError('Mine'), { name: 'InputError', message: 'Mine' }],
  ])('fails at once where waiting cannot help (%#)', async (failure, facts) => {
    const { error, ms } = await settle(ask(scripted([failure, 'ok']).model, request, { timeoutMs: 10_000 }));
    expect(error).toMatchObject(facts);
    expect(ms).toBe(0);
  });

  test('drops a cause that holds a key', async () => {
    const failure = new Error('Bad key sk-proj-abcdef123456', {
      cause: { authorization: 'Bearer sk-proj-abcdef123456' },
    });
    const { error } = await settle(ask(scripted([failure]).model, request));
    expect(inspect(error, { depth: null })).not.toContain('abcdef');
  });

  test.each([{ timeoutMs: 0 }, { timeoutMs: Number.NaN }, { maxRetries: -1 }])(
    'refuses the policy %o',
    async (policy) => {
      await expect(ask(scripted(['ok']).model, request, policy)).rejects.toBeInstanceOf(InputError);
    },
  );
});

describe('streamModel', () => {
  const streaming = (stream) => ({ id: 'test/stream', stream });
  const text = { type: 'text', text: 'x' };

  test('does not retry after the first event', async () => {
    const { model, calls } = scripted([{ chunks: ['Half', http(503)] }, 'ok']);
    const { error } = await settle(drain(streamModel(model, request)));
    expect([error.code, calls.length]).toEqual(['model_unavailable', 1]);
  });

  test('an ending with no finish is an error', async () => {
    const model = streaming(async function* () {
      yield text;
    });
    await expect(drain(streamModel(model, request))).rejects.toMatchObject({ code: 'model_stream_cut' });
  });

  test("only the model's silence counts as idle", async () => {
    const model = streaming(async function* ({ onProgress }) {
      yield text;
      for (let thought = 0; thought < 30; thought++) onProgress(await sleep(10).then(() => 1));
      yield text;
      await never();
    });
    let events = 0;
    const reading = (async () => {
      for await (const _ of streamModel(model, request, { idleTimeoutMs: 200 })) await sleep(events++ ? 0 : 250);
    })();
    expect((await settle(reading)).error).toMatchObject({ name: 'ModelTimeoutError', limit: 'idle' });
    expect(events).toBe(2);
  });

  test('a steady drip meets the total limit', async () => {
    const model = streaming(async function* () {
      for (let drop = 0; drop < 100; drop++) yield await sleep(300).then(() => text);
    });
    const { error, ms } = await settle(drain(streamModel(model, request, { timeoutMs: 1_000 })));
    expect([error.limit, ms]).toEqual(['total', 1_000]);
  });

  test('a flood meets the limit on size', async () => {
    const model = streaming(async function* () {
      for (let piece = 0; piece < 100; piece++) yield { type: 'text', text: 'x'.repeat(1e6) };
      yield finish;
    });
    await expect(drain(streamModel(model, request))).rejects.toMatchObject({ code: 'model_reply_too_large' });
  });

  test.each([
    ['text', true],
    ['finish', false],
  ])('leaving at a %s event: aborted is %s', async (type, aborted) => {
    const { model, calls } = scripted(['A longer reply than one piece']);
    for await (const event of streamModel(model, request)) if (event.type === type) break;
    expect([calls[0].abortSignal.aborted, vi.getTimerCount()]).toEqual([aborted, 0]);
  });
});
