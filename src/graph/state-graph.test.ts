import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { append, END, merge, reducer, replace, START, StateGraph } from './index.js';

const graph = () => new StateGraph({ log: append(), topic: replace() });
const says = (word) => () => ({ log: word });
const single = (node) => graph().addNode('a', node).addEdge(START, 'a').compile();
const parallel = (a, b) => graph().addNode('a', a).addNode('b', b).addEdge(START, 'b').addEdge(START, 'a').compile();

async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

describe('state', () => {
  test('each key takes updates through its reducer, and the input is never changed', async () => {
    const compiled = new StateGraph({
      messages: append(),
      context: merge(),
      tier: replace('free'),
      kept: replace(1),
      total: reducer(
        (sum, word) => sum + word.length,
        () => 0,
      ),
      most: { reducer: Math.max },
    })
      .addNode('a', () => ({
        messages: ['b', 'c'],
        context: { y: 2 },
        tier: 'pro',
        kept: undefined,
        total: 'abc',
        most: 3,
      }))
      .addEdge(START, 'a')
      .addEdge('a', END)
      .compile();
    const input = { messages: ['a'], context: { x: 1 }, total: 'ab', most: 7 };
    const before = structuredClone(input);
    const expected = { messages: ['a', 'b', 'c'], context: { x: 1, y: 2 }, tier: 'pro', kept: 1, total: 5, most: 7 };
    expect(await Promise.all([compiled.invoke(input), compiled.invoke(input)])).toEqual([expected, expected]);
    expect(input).toEqual(before);
  });

  test('a node may return nothing, but cannot assign to the state', async () => {
    expect(await single(() => {}).invoke()).toEqual({ log: [], topic: undefined });
    await expect(single((state) => Object.assign(state, { topic: 'x' })).invoke()).rejects.toThrow(TypeError);
  });

  test.each([
    [{ topik: 1 }, /Node "a" wrote "topik", which is not in the state: "log", "topic"/],
    [{ constructor: 1 }, /wrote "constructor"/],
    ['text', /gave a string/],
    [[], /gave an array/],
  ])('the update %j is refused', async (update, message) => {
    await expect(single(() => update).invoke()).rejects.toThrow(message);
    await expect(single(() => {}).invoke(update)).rejects.toThrow(/^The input/);
  });
});

describe('routing', () => {
  const routed = (router, paths) =>
    graph().addNode('a', says('a')).addNode('b', says('b')).addConditionalEdges(START, router, paths).compile();

  test.each([
    ['a name', () => 'b', undefined, ['b']],
    ['several names', async () => ['b', 'a'], ['a', 'b'], ['a', 'b']],
    ['END', () => END, undefined, []],
    ['a key of the path map', () => false, { true: 'a', false: 'b' }, ['b']],
  ])('a router can answer with %s', async (_, router, paths, log) => {
    expect((await routed(router, paths).invoke()).log).toEqual(log);
  });

  test('any other answer is an error that lists the choices', async () => {
    await expect(routed(() => 'toString', { x: 'a', y: 'b' }).invoke()).rejects.toThrow(
      /"toString". It may answer "x", "y"/,
    );
  });

  test('a loop may use every step of the limit, and no more', async () => {
    const loop = graph()
      .addNode('a', says('a'))
      .addEdge(START, 'a')
      .addConditionalEdges('a', ({ log }) => (log.length < 26 ? 'a' : END))
      .compile();
    expect((await loop.invoke({}, { recursionLimit: 26 })).log).toHaveLength(26);
    await expect(loop.invoke()).rejects.toMatchObject({ code: 'step_limit', limit: 25, next: ['a'] });
    await expect(loop.invoke({}, { recursionLimit: Number.NaN })).rejects.toThrow(/recursionLimit/);
  });
});

describe('parallel branches', () => {
  test('merge in the order that the nodes were added, whichever finishes first', async () => {
    const slow = () => sleep(5, { log: 'a' });
    expect((await parallel(slow, says('b')).invoke()).log).toEqual(['a', 'b']);
  });

  test('cannot both write a key with no reducer', async () => {
    const writes = () => ({ topic: 'x' });
    await expect(parallel(writes, writes).invoke()).rejects.toThrow(/"b" and node "a" both wrote "topic"/);
  });

  test('of unequal length meet once at an edge with several sources', async () => {
    const builder = graph();
    for (const name of ['short', 'long', 'longer', 'join']) builder.addNode(name, says(name));
    builder
      .addEdge(START, 'short')
      .addEdge(START, 'long')
      .addEdge('long', 'longer')
      .addEdge(['short', 'longer'], 'join');
    expect((await builder.compile().invoke()).log).toEqual(['short', 'long', 'longer', 'join']);
  });

  test('a failure comes through unchanged, and aborts the other branch', async () => {
    const failure = new Error('broken');
    let seen: AbortSignal;
    const waits = (_, { signal }) => {
      seen = signal;
      return sleep(10_000, {}, { signal });
    };
    await expect(parallel(waits, () => Promise.reject(failure)).invoke()).rejects.toBe(failure);
    expect(seen.reason).toBe(failure);
  });
});

describe('abort', () => {
  test('ends a run even if its node pays no heed', async () => {
    const controller = new AbortController();
    const hangs = () => new Promise(() => controller.abort('enough'));
    await expect(single(hangs).invoke({}, controller)).rejects.toMatchObject({ name: 'AbortError', cause: 'enough' });
  });

  test('beforehand, runs no node', async () => {
    const run = single(() => expect.unreachable()).invoke({}, { signal: AbortSignal.abort() });
    await expect(run).rejects.toMatchObject({ code: 'aborted' });
  });

  test('leaves no listener on a long-lived signal', async () => {
    const { signal } = new AbortController();
    await parallel(says('a'), says('b')).invoke({}, { signal });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });
});

describe('stream', () => {
  const chain = (b) => graph().addNode('a', says('a')).addNode('b', b).addEdge(START, 'a').addEdge('a', 'b').compile();

  test('gives updates, or whole states', async () => {
    expect(await collect(chain(says('b')).stream({}))).toEqual([{ a: { log: 'a' } }, { b: { log: 'b' } }]);
    const states = await collect(chain(says('b')).stream({}, { streamMode: 'values' }));
    expect(states.map(({ log }) => log)).toEqual([[], ['a'], ['a', 'b']]);
  });

  test('goes no further than it is read', async () => {
    let ran = false;
    for await (const _ of chain(() => (ran = true)).stream({})) break;
    await sleep(1);
    expect(ran).toBe(false);
  });
});

test.each([
  [() => graph().addNode('a', says('a')).addNode('a', says('a')), /already has/],
  [() => graph().addNode(END, says('a')), /reserved/],
  [() => graph().addNode('a', {}), /must be a function/],
  [() => graph().addNode('a', says('a')).compile(), /no way in/],
  [() => graph().addEdge(START, 'x').compile(), /cannot lead to "x"/],
  [() => graph().addEdge(END, END).compile(), /cannot start at "__end__"/],
  [() => graph().addNode('a', says('a')).addEdge(START, END).compile(), /reaches "a"/],
  [() => new StateGraph({ messages: append }), /"messages" must be/],
  [() => new StateGraph({ context: { tier: 'free' } }), /"context" must be/],
])('faulty wiring is refused before any run: %#', (build, message) => {
  expect(build).toThrow(message);
});

test('a run that is routed around one parent of a join fails, and names the join', async () => {
  const graph = new StateGraph({ picked: replace(), done: replace(false) })
    .addNode('a', () => {})
    .addNode('b', () => {})
    .addNode('join', () => ({ done: true }))
    .addConditionalEdges(START, ({ picked }) => picked)
    .addEdge(['a', 'b'], 'join')
    .compile();
  await expect(graph.invoke({ picked: ['a'] })).rejects.toThrow(/without "join".*"b" did not run/);
  expect(await graph.invoke({ picked: ['a', 'b'] })).toMatchObject({ done: true });
  expect(await graph.invoke({ picked: END })).toMatchObject({ done: false });
});
