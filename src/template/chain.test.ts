import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { chain, InputError, PromptTemplate } from './index.js';

const collect = async (chunks) => {
  const all = [];
  for await (const chunk of chunks) all.push(chunk);
  return all;
};
const spell = {
  invoke: String,
  async *stream(input) {
    yield* String(input);
  },
};
const shout = {
  invoke: (text) => text.toUpperCase(),
  async *transform(chunks) {
    for await (const chunk of chunks) yield chunk.toUpperCase();
  },
};

test('pipes through functions and objects', async () => {
  const prompt = PromptTemplate.fromTemplate('a{x}');
  expect(await prompt.pipe(String).pipe(shout).invoke({ x: 'b' })).toBe('AB');
  expect(() => prompt.pipe('model')).toThrow(InputError);
});

test('streams as far as the steps allow', async () => {
  const prompt = PromptTemplate.fromTemplate('a{x}');
  expect(await collect(prompt.pipe(chain(spell).pipe(shout)).stream({ x: 'b' }))).toEqual(['A', 'B']);
  expect(
    await collect(
      prompt
        .pipe(spell)
        .pipe((text) => text.length)
        .stream({ x: 'b' }),
    ),
  ).toEqual([2]);
  expect(await collect(chain(String).pipe(shout).stream('ab'))).toEqual(['AB']);
});

test('batches in order, a bounded number at a time', async () => {
  let [active, most] = [0, 0];
  const slow = chain(async (turns) => {
    most = Math.max(most, ++active);
    for (let turn = 0; turn < turns; turn++) await setImmediate();
    active--;
    return turns;
  });
  expect(await slow.batch([5, 1, 3, 1, 2], { maxConcurrency: 2 })).toEqual([5, 1, 3, 1, 2]);
  expect(most).toBe(2);
  await expect(slow.batch([1], { maxConcurrency: 0 })).rejects.toThrow(InputError);
});

test('a failure in a batch aborts the rest', async () => {
  const signals = [];
  const failing = chain(async (input, { signal }) => {
    signals.push(signal);
    if (input === 'bad') throw new Error('bad input');
    await setImmediate();
  });
  await expect(failing.batch(['ok', 'bad', 'ok', 'ok'], { maxConcurrency: 2 })).rejects.toThrow('bad input');
  await setImmediate();
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
});

test('stops between steps once aborted', async () => {
  const controller = new AbortController();
  const steps = chain(() => controller.abort()).pipe(() => expect.unreachable());
  await expect(steps.invoke(1, { signal: controller.signal })).rejects.toMatchObject({ code: 'aborted' });
});

test('a branch that fails aborts the branches beside it', async () => {
  const signals = [];
  const slow = (_, { signal }) => new Promise(() => signals.push(signal));
  const broken = () => Promise.reject(new Error('broken'));
  await expect(
    chain((input) => input)
      .pipe({ slow, broken })
      .invoke(1),
  ).rejects.toThrow('broken');
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test('an abort is neither recovered by a fallback nor returned by a batch', async () => {
  const controller = new AbortController();
  const { signal } = controller;
  const aborting = chain(() => {
    controller.abort();
    throw new Error('stopped');
  });
  await expect(aborting.withFallbacks([() => 'late']).invoke(1, { signal })).rejects.toMatchObject({
    name: 'AbortError',
  });
  await expect(aborting.batch([1], { signal, returnExceptions: true })).rejects.toMatchObject({ name: 'AbortError' });
  await expect(chain(String).withConfig({ signal }).batch([1])).rejects.toMatchObject({ name: 'AbortError' });
});

test('a stream that fails after its first piece does not go on with a fallback', async () => {
  const breaking = {
    invoke: String,
    async *stream() {
      yield 'a';
      throw new Error('broke');
    },
  };
  await expect(collect(chain(breaking).withFallbacks([spell]).stream('xy'))).rejects.toThrow('broke');
});

test('a function that routes without end is stopped', async () => {
  const again = chain(() => again);
  await expect(again.invoke(1)).rejects.toThrow(/recursionLimit/);
  await expect(collect(again.stream(1))).rejects.toThrow(/recursionLimit/);
});
