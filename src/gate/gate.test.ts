import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { createGate, describeIssues, GATE_LIMITS, gateFor, orderKeys } from './index.js';

const jsonLines = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const kinds = (result) => result.issues?.map(({ kind }) => kind);

describe('the model-written, model-labelled cases', () => {
  test.each(jsonLines(new URL('../../test/fixtures/gate.jsonl', import.meta.url)))('$id', (sample) => {
    const result = createGate(sample.schema).check(sample.text);
    expect(result.ok).toBe(!sample.reject);
    // As text, since some values have keys such as `__proto__` and `constructor`.
    expect(JSON.stringify(result.value)).toBe(JSON.stringify(sample.value));
  });
});

describe('results', () => {
  const order = z.object({
    id: z.int(),
    lines: z.array(z.object({ size: z.enum(['S', 'M']), note: z.string().optional() })),
  });

  test('a clean reply lists no repairs', () => {
    expect(createGate(order).check(' {"id": 1, "lines": []}\n')).toEqual({
      ok: true,
      value: { id: 1, lines: [] },
      repairs: [],
    });
  });

  test('each repair has its kind and path', () => {
    const reply = `<think>hm</think>Here:\n\`\`\`json\n{ID: "1", "lines": {"size": 's', "note": null},}\n\`\`\``;
    expect(
      createGate(order)
        .check(reply)
        .repairs.map(({ kind, path }) => `${kind} ${path}`.trim()),
    ).toEqual([
      'reasoning',
      'prose',
      'fence',
      'unquoted_key /ID',
      'quotes /lines/size',
      'trailing_comma',
      'key_spelling /id',
      'scalar_string /id',
      'wrapped /lines',
      'label_spelling /lines/0/size',
      'null_optional /lines/0/note',
    ]);
  });

  test('a rejection says everything that is wrong, and where', () => {
    expect(describeIssues(createGate(order).check('{"lines": [{"size": "XL"}]}').issues)).toBe(
      '- At /id: This required key is missing.\n- At /lines/0/size: The value must be one of "S","M"; found "XL".',
    );
  });

  test('only the intended branch of a union is explained', () => {
    const action = z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('refund'), amount: z.number() }),
      z.object({ kind: z.literal('reply'), body: z.string() }),
    ]);
    expect(createGate(z.array(action)).check('[{"kind": "refund"}, {"kind": "reply", "body": 1}]').issues).toEqual([
      { kind: 'schema', path: '/0/amount', message: 'This required key is missing.' },
      { kind: 'schema', path: '/1/body', message: 'The value must be of type string; found 1.' },
    ]);
  });

  test.each([
    [{ type: 'integer' }, '{"type": "integer"}'],
    [{ enum: ['yes', 'no'] }, '{"type": "string", "enum": ["maybe"]}'],
    [order, '{"type": "object", "properties": {"launch": {"type": "date"}}}'],
  ])('a schema in place of a value is named as such: %#', (schema, reply) => {
    expect(kinds(createGate(schema).check(reply))).toEqual(['schema_echo']);
  });

  test('the description is bounded', () => {
    const issues = Array.from({ length: 500 }, () => ({
      kind: 'schema',
      path: '/a'.repeat(9999),
      message: 'x\n'.repeat(9999),
    }));
    expect(describeIssues(issues).split('\n')).toHaveLength(21);
    expect(describeIssues(issues).length).toBeLessThan(17_000);
  });

  test('validate makes no repairs', () => {
    const gate = createGate(order.refine(({ id }) => id !== 13, 'Unlucky.'));
    expect(gate.validate({ id: 1, lines: [] })).toEqual([]);
    expect(gate.validate({ id: '1', lines: [] })).toMatchObject([{ kind: 'schema', path: '/id' }]);
    expect(gate.validate({ id: 13, lines: [] })).toMatchObject([{ kind: 'refinement', message: 'Unlucky.' }]);
  });
});

describe('Standard Schemas', () => {
  test('transforms run, and checkAsync keeps the JSON from before them', () => {
    const gate = createGate(z.object({ word: z.string().transform((word) => word.length) }));
    expect(gate.jsonSchema).toEqual({ type: 'object', properties: { word: { type: 'string' } }, required: ['word'] });
    expect(gate.checkAsync('{"word": "oak"}')).toEqual({
      ok: true,
      value: { word: 3 },
      json: { word: 'oak' },
      repairs: [],
    });
  });

  test('async refinements need checkAsync', async () => {
    const gate = createGate(z.object({ id: z.int().refine(async (id) => id > 0, 'No such order.') }));
    expect((await gate.checkAsync('{"id": 0}')).issues).toEqual([
      { kind: 'refinement', path: '/id', message: 'No such order.' },
    ]);
    expect((await gate.checkAsync('{"id": 1}')).value).toEqual({ id: 1 });
    expect(() => gate.check('{"id": 1}')).toThrow(/checkAsync/);
  });

  test('a regular expression keeps its flags', () => {
    const gate = createGate(z.string().regex(/^a(?!b)/i));
    expect([gate.check('"AC"').ok, gate.check('"AB"').ok]).toEqual([true, false]);
  });

  test('what Zod would silently strip is repaired instead', () => {
    const gate = createGate(z.object({ max_items: z.int().optional() }));
    expect(gate.check('{"maxItems": 5}').value).toEqual({ max_items: 5 });
    expect(gate.check('{"output": {"max_items": 5}}').value).toEqual({ max_items: 5 });
    expect(gate.check('{}')).toEqual({ ok: true, value: {}, repairs: [] });
  });

  test.each([
    ['Zod 3', z3.object({ size: z3.enum(['S', 'M']), qty: z3.number() })],
    ['zod/mini', mini.object({ size: mini.enum(['S', 'M']), qty: mini.number() })],
  ])('%s', (_, schema) => {
    const gate = createGate(schema);
    expect(gate.jsonSchema.properties.size.enum).toEqual(['S', 'M']);
    expect(gate.check(`{size: 's', "qty": "4", "extra": 1}`).value).toEqual({ size: 'S', qty: 4 });
    expect(gate.check('{"size": "L", "qty": 4}').issues).toContainEqual(expect.objectContaining({ path: '/size' }));
  });

  test.each([
    ['z.date()', z.object({ at: z.array(z.date()) })],
    ['z.coerce.date()', z.object({ at: z.array(z.coerce.date()) })],
    ["Zod 3's z.date()", z3.object({ at: z3.array(z3.date()) })],
  ])('%s is asked for as text, and given as a Date', (_, schema) => {
    const gate = createGate(schema);
    expect(gate.jsonSchema.properties.at.items).toEqual({ type: 'string', format: 'date-time' });
    expect(gate.checkAsync('{"at": ["2030-01-31T09:00:00+01:00"]}')).toMatchObject({
      value: { at: [new Date('2030-01-31T08:00:00Z')] },
      json: { at: ['2030-01-31T09:00:00+01:00'] },
    });
    expect(gate.check('{"at": ["soon"]}').ok).toBe(false);
  });

  test.each(['2030-02-30', '2030-01-31T09:00:00', '5'])('z.date() does not guess at %s', (text) => {
    expect(createGate(z.date()).check(`"${text}"`).issues[0].message).toContain('with its zone');
  });

  test('where fitting fails, the schema has the last word', () => {
    const tags = z.preprocess((value) => (typeof value === 'string' ? value.split(', ') : value), z.array(z.string()));
    const gate = createGate(z.object({ kind: z.enum(['bug', 'other']).catch('other'), tags, qty: z.int() }));
    const reply = '{"kind": "praise", "tags": "a, b", "qty": "4"}';
    expect(gate.check(reply).value).toEqual({ kind: 'other', tags: ['a', 'b'], qty: 4 });
    expect(gate.checkAsync(`Perhaps:\n${reply}`)).toMatchObject({ ok: true, amidProse: true });
    expect(gate.validate({ kind: 'praise', tags: 'a', qty: 4 })).toEqual([]);
    expect(kinds(gate.check(reply.replace('"4"', '"many"')))).toContain('schema');
    expect(gate.check(`I will not return ${reply}.`).ok).toBe(false);
  });

  test('gateFor compiles a schema once', () => {
    const schema = z.string();
    expect(gateFor(schema)).toBe(gateFor(schema));
    expect(gateFor(z.string())).not.toBe(gateFor(schema));
  });
});

describe('limits', () => {
  const anything = createGate({});
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

  test('nesting', () => {
    expect(anything.check(nested(GATE_LIMITS.replyDepth)).ok).toBe(true);
    expect(kinds(anything.check(nested(GATE_LIMITS.replyDepth + 1)))).toEqual(['limit']);
  });

  test.each(['{', '[', '{"a":', '{} '])('megabytes of %s', (unit) => {
    expect(kinds(anything.check(unit.repeat(4_000_000 / unit.length)))).toEqual(['limit']);
  });

  test('length', () => {
    expect(kinds(anything.check(' '.repeat(GATE_LIMITS.replyLength + 1)))).toEqual(['limit']);
  });

  test('thousands of other values do not hide the answer', () => {
    const gate = createGate(z.object({ id: z.int() }));
    expect(gate.check(`${'see [1] and {"x": 2} '.repeat(5000)}\n{"id": 7}`).value).toEqual({ id: 7 });
  });
});

test('orderKeys follows references, lists and unions', () => {
  const branch = (kind, first, second) => ({
    properties: { [first]: {}, kind: { const: kind }, [second]: {} },
    required: ['kind'],
  });
  const schema = {
    properties: { why: {}, steps: { items: { $ref: '#/$defs/step' } } },
    $defs: { step: { anyOf: [branch('a', 'x', 'y'), branch('b', 'y', 'x')] } },
  };
  const value = JSON.parse('{"__proto__":0,"steps":[{"x":1,"y":2,"kind":"b"},{"y":2,"x":1,"kind":"a"}],"why":""}');
  expect(JSON.stringify(orderKeys(value, schema))).toBe(
    '{"why":"","steps":[{"y":2,"kind":"b","x":1},{"x":1,"kind":"a","y":2}],"__proto__":0}',
  );
});
