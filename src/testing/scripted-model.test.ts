import { expect, test } from 'vitest';
import { callModel, createModels, streamModel } from '../model/index.js';
import { scriptedModel } from './index.js';

const request = { messages: [{ role: 'user', content: 'Hi' }], stable: 0, settings: {} };
const call = (script) => callModel(createModels().get(script), request);

test('plays each kind of reply in turn, and records the calls', async () => {
  const script = scriptedModel([
    'one',
    { toolCalls: [{ name: 'find', arguments: { id: 1 } }], usage: { inputTokens: 2, outputTokens: 3 } },
    ({ prompt }) => ({ text: prompt[0].content[0].text, finish: 'refusal' }),
    new Error('Down'),
  ]);
  expect((await call(script)).text).toBe('one');
  expect(() => script.assertDone()).toThrow('only 1 of its 4');
  expect(await call(script)).toMatchObject({
    finish: 'tool-calls',
    toolCalls: [{ id: 'call_2_1', name: 'find', arguments: '{"id":1}' }],
    usage: { totalTokens: 5 },
  });
  expect(await call(script)).toMatchObject({ text: 'Hi', finish: 'refusal' });
  await expect(call(script)).rejects.toThrow('Down');
  script.assertDone();
  await expect(call(script)).rejects.toThrow('no reply for call 5');
  expect(script.calls).toHaveLength(5);
});

test('streams the pieces that it is given', async () => {
  const events = [];
  for await (const event of streamModel(createModels().get(scriptedModel([{ chunks: ['a', 'bc'] }])), request))
    events.push(event);
  expect(events.map((event) => event.text ?? event.reply.text)).toEqual(['a', 'bc', 'abc']);
});

test('an object that is meant as JSON is not taken for an empty reply', async () => {
  await expect(call(scriptedModel([{ verdict: 'pass' }]))).rejects.toThrow('use JSON.stringify');
});
