import { toStandardJsonSchema } from '@valibot/to-json-schema';
import { type } from 'arktype';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { createGate, SchemaError } from '../../src/gate/index.js';
import { toOpenAiSchema } from '../../src/model/schema-dialects.js';

// One schema in each library, with a label, an optional key, a default, a refinement and a transform.
const isEven = (qty) => qty % 2 === 0;
const SCHEMAS = {
  ArkType: type({
    size: "'small' | 'large'",
    qty: type('number.integer').narrow((qty, context) => isEven(qty) || context.mustBe('even')),
    name: type('string').pipe((name) => name.toUpperCase()),
    'ship_to?': 'string',
    unit: "string = 'box'",
  }),
  Valibot: toStandardJsonSchema(
    v.object({
      size: v.picklist(['small', 'large']),
      qty: v.pipe(v.number(), v.integer(), v.check(isEven, 'must be even')),
      name: v.pipe(
        v.string(),
        v.transform((name) => name.toUpperCase()),
      ),
      ship_to: v.optional(v.string()),
      unit: v.optional(v.string(), 'box'),
    }),
  ),
};
const PEGS = { size: 'small', qty: 4, name: 'PEG', unit: 'box' };

describe.each(Object.entries(SCHEMAS))('%s', (_, schema) => {
  const check = (text) => createGate(schema).check(text);

  test('repairs a reply, then runs transforms and defaults', () => {
    const text = `Sure: {size: 'Small', qty: "4", name: 'peg', shipTo: 'Oslo',}`;
    expect(check(text).value).toEqual({ ...PEGS, ship_to: 'Oslo' });
  });

  test('reports a failed refinement at its path', () => {
    expect(check('{"size": "small", "qty": 3, "name": "peg"}').issues).toEqual([
      { kind: 'refinement', path: '/qty', message: expect.stringContaining('must be even') },
    ]);
  });

  test("fits OpenAI's strict mode, whose nulls are taken out again", () => {
    expect(toOpenAiSchema(createGate(schema).jsonSchema)?.nullForAbsent).toBe(true);
    expect(check('{"size": "small", "qty": 4, "name": "peg", "ship_to": null, "unit": null}').value).toEqual(PEGS);
  });
});

test.each([
  ['ArkType', type("'pass' | 'fail'")],
  ['Valibot', toStandardJsonSchema(v.picklist(['pass', 'fail']))],
])('%s takes a bare label', (_, schema) => {
  expect(createGate(schema).check('**Pass.**').value).toBe('pass');
});

test('a Valibot type that JSON lacks is refused', () => {
  expect(() => createGate(toStandardJsonSchema(v.object({ at: v.date() })))).toThrow(SchemaError);
});

test('a Valibot schema without its converter says what to do', () => {
  expect(() => createGate(v.object({ name: v.string() }))).toThrow(/toStandardJsonSchema/);
});
