import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { createGate, GATE_LIMITS } from './index.js';
import { gateForClientSchema } from './internal.js';

const passes = (schema, value) => createGate(schema).validate(value).length === 0;
const nest = (depth) => (depth === 0 ? {} : { items: nest(depth - 1) });

describe('schemas that cannot be used', () => {
  const circular = { properties: {} };
  circular.properties.self = circular;
  test.each([
    ['no object', null, /JSON Schema object/],
    ['a misspelt type', { type: 'text' }, /#\/type/],
    ['a type name for a schema', { properties: { a: 'string' } }, /#\/properties\/a/],
    ['a remote reference', { $ref: 'http://127.0.0.1:9/schema.json' }, /nothing is fetched/],
    ['a missing reference', { $ref: '#/$defs/gone' }, /"#\/\$defs\/gone" is not in it/],
    ['a reference to itself', { anyOf: [{ $ref: '#' }] }, /refers to itself/],
    ['a reference into a value', { const: {}, items: { $ref: '#/const' } }, /points into a value/],
    ['a circular object', circular, /cannot be written/],
    ['a type with no JSON form', z.object({ id: z.bigint() }), /BigInt/],
    ['false', false, /no value fits/],
    ['a Zod type from before Standard Schema', { _def: {}, parse() {} }, /Zod 3.24/],
    ['a dynamic reference', { items: { $dynamicRef: '#item' } }, /\$dynamicRef/],
    ['$id beside $ref', { definitions: { a: { $id: 'https://example.com/a', $ref: 'b' } } }, /\$id beside \$ref/],
    ['unevaluatedItems with contains', { contains: {}, unevaluatedItems: false }, /unevaluatedItems with contains/],
    [
      'unevaluatedProperties with a test of other keys',
      { if: { properties: { a: {} } }, unevaluatedProperties: false },
      /does not declare/,
    ],
    ['no Standard JSON Schema', { '~standard': { vendor: 'old', validate: () => ({}) } }, /this old schema/],
    ['a backreference', { pattern: '(a)\\1' }, /linear time/],
    ['a malformed pattern', { pattern: '(' }, /pattern/],
    ['huge patterns', { pattern: 'a{1000}'.repeat(60) }, /too large/],
    ['too deep', nest(GATE_LIMITS.schemaDepth), /levels deep/],
    ['too wide', { anyOf: Array(GATE_LIMITS.schemaWidth + 1).fill({}) }, /more than 1000 entries/],
    ['too many', { anyOf: Array(600).fill(nest(9)) }, /more than 5000/],
    ['too long', { description: 'x'.repeat(GATE_LIMITS.schemaLength) }, /longer than/],
  ])('%s', (_, schema, message) => {
    expect(() => createGate(schema)).toThrow(
      expect.objectContaining({ code: 'invalid_schema', fault: 'prompt', message: expect.stringMatching(message) }),
    );
  });
});

describe('dialects', () => {
  test('draft 7 tuples and definitions', () => {
    const gate = createGate({
      $schema: 'http://json-schema.org/draft-07/schema#',
      items: [{ $ref: '#/definitions/a b' }],
      additionalItems: false,
      definitions: { 'a b': { anyOf: [{ type: 'integer' }, { type: 'null' }] } },
    });
    expect(gate.jsonSchema).not.toHaveProperty('$schema');
    expect([gate.check('["1"]').value, gate.check('[1, 2]').ok]).toEqual([[1], false]);
  });

  test("true, draft 7's anchors and nested $ids", () => {
    expect(createGate(true).check('[1]').value).toEqual([1]);
    const anchored = createGate({ items: { $ref: '#n' }, definitions: { n: { $id: '#n', type: 'integer' } } });
    expect([anchored.check('["1"]').value, anchored.check('["x"]').ok]).toEqual([[1], false]);
    const inner = { $id: 'inner.json', $defs: { n: { type: 'integer' } }, items: { $ref: '#/$defs/n' } };
    const nested = { $id: 'https://example.com/outer.json', $defs: { inner }, items: { $ref: 'inner.json' } };
    expect([passes(nested, [[1]]), passes(nested, [['x']])]).toEqual([true, false]);
  });

  test.each(['date-time', 'time'])('a %s with no zone is told that it needs one', (format) => {
    const value = '2030-01-31T09:00:00'.slice(format === 'time' ? 11 : 0);
    expect(createGate({ format }).validate(value)[0].message).toContain('time zone');
  });

  test("a client's own schema leaves it formats and the patterns that cannot be run, and nothing else", () => {
    const properties = { at: { format: 'date-time' }, twice: { pattern: '(a)\\1' }, code: { pattern: '^[A-Z]+$' } };
    const gate = gateForClientSchema({ properties });
    expect(gate.validate({ at: '2030-01-31T09:00:00', twice: 'aa', code: 'A' })).toEqual([]);
    expect(gate.validate({ code: 'a' })).toMatchObject([{ path: '/code' }]);
  });

  test('schemas with one $id stay apart', () => {
    const withId = (type) => ({
      $id: 'https://example.com/s',
      properties: { a: { anyOf: [{ type }, { const: 'x' }] } },
    });
    const gates = [createGate(withId('integer')), createGate(withId('boolean'))];
    expect(gates.map((gate) => gate.check('{"a": "1"}').value)).toEqual([{ a: 1 }, undefined]);
  });

  test('changing a schema later does not change its gate', () => {
    const schema = { enum: ['a'] };
    const gate = createGate(schema);
    schema.enum.push('b');
    expect(gate.check('b').ok).toBe(false);
  });

  test('keys of Object.prototype are keys like any other', () => {
    const gate = createGate(JSON.parse('{"properties": {"__proto__": {"type": "integer"}, "a": {"const": {"b": 1}}}}'));
    expect(gate.check('{"a": {"valueOf": 1, "toString": 2}}').ok).toBe(false);
    expect(gate.check('{"__proto__": "x"}').ok).toBe(false);
  });

  test('multipleOf is decimal', () => {
    expect([19.99, 1234567.89, 19.991].map((price) => passes({ multipleOf: 0.01 }, price))).toEqual([
      true,
      true,
      false,
    ]);
  });

  test.each([
    ['date', '2024-02-29', '2023-02-29'],
    ['email', 'a@example.com', 'a@'],
    ['url', 'https://example.com/a', 'example'],
  ])('format %s', (format, good, bad) => {
    expect([passes({ format }, good), passes({ format }, bad)]).toEqual([true, false]);
  });
});

describe('patterns', () => {
  const texts = ['', 'a', 'ab1', 'a b', 'a\u00a0b', 'a\rb', 'a\n', 'é', '🌧', 'A-1', 'a.b', '['];
  test.each([
    ...['^\\S+$', '^a\\sb$', '^[^\\s]+$', '^[\\S]+$', '^a.b$', '^.$', '^[^]+$', '^a$', '^\\u00e9$', '^\\p{L}+$', '[[]'],
    ...['^(?=.*\\d)(?!.*-)\\w+$', '^(?<first>a)', '^[\\w-.]+$', '^\\u{1F327}$', '^\\p{Script=Latin}$', '^[\\s-]+$'],
    ...['^\\p{Letter}+$', 'a(?!b)', '(?<=a)b', '^(?![-+.]*$)[+-]?(?:\\w{0,2}|(?=[\\w.]{1,3}$)\\w*\\.\\w*)$'],
  ])('%s means what it does in JavaScript', (pattern) => {
    const native = new RegExp(pattern, pattern.includes('w-.') ? '' : 'u');
    const gate = createGate({ pattern });
    expect(texts.filter((text) => gate.validate(text).length === 0)).toEqual(texts.filter((text) => native.test(text)));
  });

  test.each([
    ['email', z.email(), 'a.b@example.com', 'a..b@example.com'],
    ['hostname', z.hostname(), 'example.com', '-a.com'],
    ['uuid', z.uuid(), '123e4567-e89b-42d3-a456-426614174000', '123'],
    ['datetime', z.iso.datetime(), '2024-02-29T10:00:00Z', '2023-02-29T10:00:00Z'],
    ['duration', z.iso.duration(), 'P1DT2H', 'P'],
    ['ipv6', z.ipv6(), '::1', ':::'],
    ['emoji', z.emoji(), '🌧', 'a'],
    ['base64', z.base64(), 'YQ==', 'YQ='],
    ['e164', z.e164(), '+4512345678', '45'],
  ])("Zod's %s works as stored JSON Schema", (_, type, good, bad) => {
    const stored = JSON.parse(JSON.stringify(z.toJSONSchema(type)));
    expect([passes(stored, good), passes(stored, bad)]).toEqual([true, false]);
  });
});

// Each of these would run for hours if its guard were gone.
describe('schemas that would stall the process', () => {
  const almost = `${'a'.repeat(5000)}!`;

  test('backtracking patterns', () => {
    expect(passes({ pattern: '^(a+)+$' }, almost)).toBe(false);
    expect(passes({ patternProperties: { '^(a|a)*$': {} }, additionalProperties: false }, { [almost]: 1 })).toBe(false);
  });

  test('a backtracking pattern that RE2 cannot run, after which the gate still works', () => {
    const gate = createGate({ pattern: '^(a+)+(?=b)' });
    expect([gate.validate(almost), gate.validate('aab')]).toMatchObject([[{ kind: 'limit' }], []]);
  });

  test('unique objects', () => {
    const items = Array.from({ length: 100_000 }, (_, id) => ({ id, a: 1 }));
    expect([passes({ uniqueItems: true }, items), passes({ uniqueItems: true }, [...items, { a: 1, id: 5 }])]).toEqual([
      true,
      false,
    ]);
  });

  test('references that double at each step', () => {
    const twice = (step) => ({ allOf: [{ $ref: `#/$defs/${step + 1}` }, { $ref: `#/$defs/${step + 1}` }] });
    const $defs = { ...Array.from({ length: 50 }, (_, step) => twice(step)), 50: { type: 'integer' } };
    expect(createGate({ $ref: '#/$defs/0', $defs }).check('1').issues).toMatchObject([{ kind: 'limit' }]);
  });

  test('recursive unions that fail at the bottom', () => {
    const branch = { type: 'array', items: { $ref: '#' } };
    expect(createGate({ anyOf: [branch, branch] }).check(`${'['.repeat(60)}null${']'.repeat(60)}`).ok).toBe(false);
  });
});
