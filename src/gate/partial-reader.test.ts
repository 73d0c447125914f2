import { expect, test } from 'vitest';
import { createPartialReader } from './index.js';

const note = { type: 'object', properties: { text: { type: 'string' }, n: { type: 'number' } } };

function snapshots(chunks, schema) {
  const reader = createPartialReader(schema);
  return chunks.map((chunk) => (reader.push(chunk) ? JSON.stringify(reader.value) : undefined));
}

test('strings grow, and keys, numbers and escapes show only when whole', () => {
  expect(snapshots(['{"te', 'xt": "caf', '\\u00', 'e9", "n": 1', '2', '5}'], note)).toEqual([
    undefined,
    '{"text":"caf"}',
    undefined,
    '{"text":"café"}',
    undefined,
    '{"text":"café","n":125}',
  ]);
});

test('one object grows in place', () => {
  const reader = createPartialReader();
  reader.push('{"a": [1,');
  const first = reader.value;
  reader.push('2]}');
  expect(reader.value).toBe(first);
  expect(first).toEqual({ a: [1, 2] });
});

test.each([
  '```json\n{"text": "a"}\n```',
  '<think>{"text": "draft"} <b> </think>{"text": "a"}',
  '[THINK]{"text": "draft"}[/THINK]{"text": "a"}',
  '◁think▷{"text": "draft"}◁/think▷{"text": "a"}',
  '<thinking mode="deep">{"text": "draft"}</thinking>{"text": "a"}',
  '<|channel|>analysis<|message|>{"text": "draft"}<|end|><|start|>assistant<|channel|>final<|message|>{"text": "a"}',
  '<|channel>thought\n{"text": "draft"}<channel|>{"text": "a"}',
  'As [1] and {a, b} say, you sent {"id": 3}. So: {"text": "a"} and {"text": "b"}',
  "{text: 'a', /* } */ // }\n}",
])('finds the answer in %j', (reply) => {
  expect(snapshots([...reply], note).findLast(Boolean)).toBe('{"text":"a"}');
});

test('a citation is not the start of a list of objects', () => {
  expect(snapshots(['See [1]: ', '[{"text": "a'], { type: 'array', items: note })).toEqual([
    undefined,
    '[{"text":"a"}]',
  ]);
});

test('[THINK] is not the start of a list', () => {
  expect(snapshots([...'[THINK]["draft"][/THINK]["a"]']).filter(Boolean)).toEqual(['[""]', '["a"]']);
});

test('__proto__ is an own key', () => {
  expect(snapshots(['{"__proto__": {"x": "a', 'b"}}']).at(-1)).toBe('{"__proto__":{"x":"ab"}}');
  expect({}.x).toBeUndefined();
});

test('it stops at the limit of nesting', () => {
  expect(snapshots(['['.repeat(100_000), '1]']).map((json) => json?.length)).toEqual([1024, undefined]);
});

test('a draft before a lone closing tag gives way to the answer', () => {
  expect(snapshots(['Perhaps {"n": 1}.', '\n</th', 'ink>\n{"text": "a', ' </think>"}'], note)).toEqual([
    '{"n":1}',
    undefined,
    '{"text":"a"}',
    '{"text":"a </think>"}',
  ]);
});
