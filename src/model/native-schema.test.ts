import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { enforceSchema } from '../../test/support/providers/openai-rules.js';
import { createGate } from '../gate/index.js';
import { sampleValue } from './sample-value.js';
import { toAnthropicSchema, toGeminiSchema, toGrammarSchema, toOpenAiSchema } from './schema-dialects.js';

const object = (properties, required = Object.keys(properties)) => ({ type: 'object', properties, required });
const many = (count, property) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`p${at}`, property]));
const nested = (depth) => (depth === 0 ? { type: 'string' } : object({ a: nested(depth - 1) }));
const TREE = object({ children: { type: 'array', items: { $ref: '#' } } });

test('OpenAI: optional properties become nullable, and the original is untouched', () => {
  const schema = object({ b: { type: 'string', minLength: 1 }, a: { enum: ['x'] }, c: { type: ['number', 'null'] } }, [
    'b',
  ]);
  const before = structuredClone(schema);
  expect(toOpenAiSchema(schema)).toEqual({
    nullForAbsent: true,
    schema: {
      ...object({
        b: { type: 'string' },
        a: { anyOf: [{ type: 'string', enum: ['x'] }, { type: 'null' }] },
        c: { type: ['number', 'null'] },
      }),
      additionalProperties: false,
    },
  });
  expect(schema).toEqual(before);
  expect(toOpenAiSchema(schema)).toBe(toOpenAiSchema(schema));
});

test("OpenAI: takes Zod's unions, references and patterns", () => {
  const item = z.object({ code: z.string().regex(/^A\d$/), word: z.string().regex(/^(?!x)/) }).meta({ id: 'Item' });
  const kind = z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('a') }),
    z.object({ kind: z.literal('b'), item }),
  ]);
  const { schema } = toOpenAiSchema(z.toJSONSchema(z.object({ kind, other: item.describe('Other').optional() })));
  expect(() => enforceSchema({ name: 'x', strict: true, schema })).not.toThrow();
  expect(schema.$defs.Item.properties).toEqual({
    code: { type: 'string', pattern: '^A\\d$' },
    word: { type: 'string' },
  });
});

test.each([
  ['a list', { type: 'array', items: { type: 'string' } }],
  ['a union', { anyOf: [object({ a: { type: 'string' } }), object({ b: { type: 'string' } })] }],
  ['any value', object({ a: {} })],
  ['an open object', object({ a: { type: 'object' } })],
  ['a tuple', object({ a: { type: 'array', prefixItems: [{ type: 'string' }] } })],
  ['an intersection', object({ a: { allOf: [nested(1), nested(2)] } })],
  ['an undeclared required property', object({ a: { type: 'string' } }, ['b'])],
  ['11 levels', nested(11)],
  ['1,001 enum values', object({ a: { enum: Object.keys(many(1_001)) } })],
  ['a reference to nothing', { ...object({ a: { $ref: '#/$defs/a' } }), $defs: { b: {} } }],
])('OpenAI: %s is left to the prompt', (_, schema) => {
  expect(toOpenAiSchema(schema)).toBeUndefined();
});

test("each provider's own limits", () => {
  const fits = (schema) =>
    [toOpenAiSchema, toAnthropicSchema, toGeminiSchema].map((adapt) => adapt(schema) !== undefined);
  expect(fits(nested(10))).toEqual([true, true, true]);
  expect(fits(TREE)).toEqual([true, false, false]);
  expect(fits(object(many(24, { type: 'string' }), []))).toEqual([true, true, true]);
  expect(fits(object(many(25, { type: 'string' }), []))).toEqual([true, false, true]);
  expect(fits(object(many(17, { type: ['string', 'null'] })))).toEqual([true, false, true]);
  expect(fits({ type: 'array', items: nested(1) })).toEqual([false, false, true]);
});

test('a shared definition counts towards the limits wherever it is used', () => {
  const $defs = { wide: object(many(13, { type: 'string' }), []), deep: nested(9) };
  const [wide, deep] = [{ $ref: '#/$defs/wide' }, { $ref: '#/$defs/deep' }];
  expect(toAnthropicSchema({ ...object({ a: wide, b: wide }), $defs })).toBeUndefined();
  expect(toOpenAiSchema({ ...object({ a: deep, b: object({ c: deep }) }), $defs })).toBeUndefined();
});

test('references that double at every level are refused quickly', () => {
  const next = (at) => (at < 28 ? { $ref: `#/$defs/d${at + 1}` } : { type: 'string' });
  const $defs = Object.fromEntries(Array.from({ length: 29 }, (_, at) => [`d${at}`, { anyOf: [next(at), next(at)] }]));
  expect(toGeminiSchema({ ...object({ a: next(-1) }), $defs })).toBeUndefined();
});

const { root } = fc.letrec((tie) => ({
  root: fc
    .dictionary(fc.constantFrom('a', 'b', 'type', 'if'), tie('node'), { minKeys: 1, noNullPrototype: true })
    .chain((properties) => fc.subarray(Object.keys(properties)).map((required) => object(properties, required))),
  node: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      { type: 'string', minLength: 12 },
      { type: 'string', format: 'uri' },
      { type: 'integer', exclusiveMinimum: 3, multipleOf: 2 },
      { type: 'number', minimum: -1, exclusiveMaximum: 0 },
      { type: ['boolean', 'null'] },
      { enum: [2, 'x', null] },
      { const: 'only' },
    ),
    tie('root'),
    tie('node').map((items) => ({ type: 'array', items, minItems: 2 })),
    fc.tuple(tie('node'), tie('node')).map((anyOf) => ({ anyOf })),
  ),
}));

test('an adapted schema is one that the provider takes, and allows what the original does', () => {
  const property = fc.property(root, (schema) => {
    const value = sampleValue(schema, undefined);
    expect(createGate(schema).validate(value)).toEqual([]);
    enforceSchema({ name: 'x', strict: true, schema: toOpenAiSchema(schema).schema });
    for (const adapt of [toAnthropicSchema, toGeminiSchema, toGrammarSchema]) {
      expect(createGate(adapt(schema)?.schema ?? schema).validate(value)).toEqual([]);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
