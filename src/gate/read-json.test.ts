import { expect, test } from 'vitest';
import { createGate } from './index.js';

const gate = createGate({ type: 'array' });

test('objects that repeat a layout get the same values and repairs as the first', () => {
  const { value, repairs } = gate.check(`[${"{'a/b': 1, c: {d: 2} /* x */, e: 3},".repeat(3)} {'a/b': 4, e: 5}]`);
  expect(value).toEqual([...Array(3).fill({ 'a/b': 1, c: { d: 2 }, e: 3 }), { 'a/b': 4, e: 5 }]);
  const of = (index) =>
    repairs.filter(({ path }) => path.startsWith(`/${index}`)).map(({ kind, path }) => kind + path.slice(2));
  expect(of(0)).toEqual(['quotes/a~1b', 'unquoted_key/c', 'unquoted_key/c/d', 'comment/c', 'unquoted_key/e']);
  expect([of(1), of(2)]).toEqual([of(0), of(0)]);
});

test.each([
  '[{a: 1, b: 2}, {a: 1, b: 2, b: 3}]',
  '[{a: 1, b: 2}, {b: 1, b: 2}]',
  '[{a: 1, a: 1}, {a: 1, a: 2}]',
  '[{a: 1, b: 2, c: 3}, {a: 1, c: 2, c: 3}]',
])('a layout that has been seen hides no duplicate key: %s', (text) => {
  expect(gate.check(text).issues).toMatchObject([{ kind: 'duplicate_key' }]);
});

test('a number that would be rounded is found at any offset', () => {
  for (let pad = 0; pad < 34; pad++) {
    for (const number of ['9007199254740993', '1e-400']) {
      const text = `${' '.repeat(pad % 3)}[${' '.repeat(pad)}${number}]`;
      expect(gate.check(text).issues).toMatchObject([{ kind: 'lossy_number' }]);
    }
  }
});
