import { expect, it } from 'vitest';
import { z } from 'zod';
import { promotionRisks, toPromptContent } from './index.js';

it('objects only to a variable that callers are not known to send', () => {
  const next = toPromptContent({ template: '{{a}}{{b}}{{c}}{{d}}{{e}}{{#if f}}{{/if}}', variables: { d: 'x' } });
  const live = toPromptContent({ template: '{{a}}{{e}}', variables: { e: 'x' } });
  expect(promotionRisks({ live, next, sentVariables: ['b'] }).map(({ message }) => /"(.)"/.exec(message)[1])).toEqual([
    'c',
    'e',
  ]);
  expect(promotionRisks({ live: undefined, next })).toEqual([]);
});

it('lets a malformed live version be replaced, and refuses a malformed next one', () => {
  const broken = { id: 'seed', template: 'Hi {{name}} {{#if x}}' };
  expect(promotionRisks({ live: broken, next: { template: 'Hi {{name}}' } })).toEqual([]);
  expect(() => promotionRisks({ live: { template: 'ok' }, next: broken })).toThrow(/malformed/);
});

const { object, string, number, int, array, literal, union } = z;
const tree = (leaf) => {
  const node = object({
    leaf,
    get kids() {
      return array(node);
    },
  });
  return node;
};

it.each([
  [object({ a: number() }), object({ a: int(), b: string() }), []],
  [object({ a: string().nullable() }), object({ a: z.enum(['x']) }), []],
  [object({ a: string(), b: string() }), object({ a: string() }), ['It removes the output field "b".']],
  [object({ a: int() }), object({ a: number() }), ['It changes the output field "a" from integer to number.']],
  [
    object({ a: string() }),
    object({ a: string().nullable() }),
    ['It changes the output field "a" from string to string or null.'],
  ],
  [
    object({ a: string() }),
    object({ a: string().optional() }),
    ['It changes the output field "a" from required to optional.'],
  ],
  [
    object({ l: array(object({ p: number() })) }),
    object({ l: array(object({ q: number() })) }),
    ['It removes the output field "l[].p".'],
  ],
  [
    union([object({ k: literal('a'), x: string() }), object({ k: literal('b') })]),
    object({ k: string() }),
    ['It changes the output field "k" from one of "a", "b" to any string.', 'It removes the output field "x".'],
  ],
  [
    tree(string()),
    tree(number()),
    ['leaf', 'kids[].leaf'].map((path) => `It changes the output field "${path}" from string to number.`),
  ],
  [z.enum(['a', 'b']).nullable(), z.enum(['a']), []],
  [
    array(z.enum(['a']).nullable()),
    array(z.enum(['a', 'b'])),
    ['It changes the output field "[]" from one of "a" to one of "a", "b".'],
  ],
  [object({ a: string() }), undefined, ['It changes the output from object to string.']],
  [undefined, object({ a: string() }), ['It changes the output from string to object.']],
])('compares outputs %#', (before, after, messages) => {
  const [live, next] = [before, after].map((output) => toPromptContent({ template: '', output }));
  expect(promotionRisks({ live, next }).map(({ message }) => message)).toEqual(messages);
});
