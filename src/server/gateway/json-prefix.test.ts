import fc from 'fast-check';
import { expect, test } from 'vitest';
import { followJson, restAfter } from './json-prefix.js';

const values = fc.oneof(fc.array(fc.jsonValue()), fc.dictionary(fc.string(), fc.jsonValue()));

test('JSON never strays, and any start of it is completed to the same value', () => {
  const property = fc.property(values, fc.nat(4), fc.nat(), (value, indent, cut) => {
    const text = JSON.stringify(value, null, indent);
    const at = cut % text.length;
    const isPlain = followJson();
    isPlain(text.slice(0, at));
    expect(isPlain(text.slice(at))).toBe(true);
    const completed = text.slice(0, at) + restAfter(text.slice(0, at), JSON.stringify(value));
    expect(JSON.parse(completed)).toEqual(JSON.parse(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each(['', ' ', 'Sure: {', '```', '"a"', '{a', "{'", '[1,', '[1,]', '{} x', '{}{', '["a\n', '[None', '[1 //'])(
  '%j is not sent early',
  (text) => expect(followJson()(text)).toBe(false),
);

test('a start that the repair changed cannot be completed', () => {
  expect(restAfter('{"n": "1', '{"n":1}')).toBeUndefined();
  expect(restAfter('{"s": "a b', '{"s":"ab"}')).toBeUndefined();
});
