import { describe, expect, test } from 'vitest';
import { z as zod4 } from 'zod';
import { z as zod3 } from 'zod/v3';
import { createGate } from './index.js';

describe.each([
  ['Zod 4', zod4],
  ['Zod 3', zod3],
])('%s', (_, z) => {
  const check = (field, value) =>
    createGate(z.object({ rows: z.array(z.object({ field })) })).check(JSON.stringify({ rows: [{ field: value }] }));

  test.each([
    ['boolean', ['no', 'non', 'нет', undefined, null, []]],
    ['number', ['', null, [], true, '1.000']],
    ['string', [undefined, null, { a: 1 }]],
    ['date', [null, 0, '2024-02-30', '03/04/2024', '2024-01-01T10:00:00']],
  ])('z.coerce.%s makes nothing up', (type, values) => {
    for (const field of [
      z.coerce[type](),
      z.coerce[type]().refine(() => true),
      z.union([z.literal('n/a'), z.coerce[type]()]),
      z.lazy(() => z.coerce[type]()),
    ]) {
      for (const value of values) expect(check(field, value).issues?.[0].path, String(value)).toBe('/rows/0/field');
    }
  });

  test.each([
    [z.coerce.boolean(), 'false', false],
    [z.coerce.number(), '12', 12],
    [z.coerce.string(), 12, '12'],
    [z.coerce.date(), '2024-02-29', new Date('2024-02-29')],
    [z.coerce.number().nullable(), null, null],
    [z.coerce.number().optional(), null, undefined],
    [z.union([z.literal('no'), z.coerce.boolean()]), 'no', 'no'],
    [z.union([z.coerce.number(), z.string()]), 'many', 'many'],
    [z.coerce.number().catch(-1), 'many', -1],
    [z.preprocess((word) => word === 'yes', z.coerce.boolean()), 'no', false],
  ])('keeps what has one reading, or what the schema provides for (%#)', (field, value, expected) => {
    expect(check(field, value).value).toEqual({ rows: [{ field: expected }] });
  });

  test('a key that the schema strips is listed as a repair', () => {
    const person = z.object({ name: z.string() });
    expect(check(person.nullable(), { name: 'Ada', age: 36 })).toEqual({
      ok: true,
      value: { rows: [{ field: { name: 'Ada' } }] },
      repairs: [{ kind: 'unknown_key', path: '/rows/0/field/age' }],
    });
    expect(check(person.passthrough(), { name: 'Ada', age: 36 }).repairs).toEqual([]);
    expect(
      check(
        person.transform(({ name }) => ({ who: name })),
        { name: 'Ada' },
      ).repairs,
    ).toEqual([]);
  });

  test('an object with none of the keys does not pass as an empty one', () => {
    const gate = createGate(z.object({ allergens: z.array(z.string()).default([]) }));
    for (const reply of ['{"error":"I cannot read it"}', '{"alérgenos":["soja"]}', '{"label":{"allergens":["soy"]}}']) {
      expect(gate.check(reply).ok).toBe(false);
    }
    expect(gate.check('{}').value).toEqual({ allergens: [] });
    expect(gate.check('{"result":{"allergens":["soy"]}}').value).toEqual({ allergens: ['soy'] });
  });
});
