import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkJsonComplexity } from './json-complexity.js';

test('only brackets outside strings count, however a string is escaped', () => {
  const text = fc.string({ unit: fc.constantFrom('[', ']', '{', '}', '"', '\\', ',', 'a') });
  fc.assert(
    fc.property(text, text, (before, inside) => {
      const nested = (depth) =>
        `[${JSON.stringify(before)},${'['.repeat(depth - 1)}${JSON.stringify(inside)}${']'.repeat(depth)}`;
      checkJsonComplexity(nested(1000), 'It');
      expect(() => checkJsonComplexity(nested(1001), 'It')).toThrow('It is nested more than 1000 deep');
    }),
    { seed: 1 },
  );
});
