import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findPhrases } from './ungrounded.js';

test('finds exactly what a search for each phrase finds', () => {
  const lists = (maxLength) => fc.array(fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength }));
  const agrees = (phrases, texts) => {
    const expected = phrases.map((phrase) => texts.some((text) => text.join('').includes(phrase.join(''))));
    expect(findPhrases(phrases, texts)).toEqual(expected);
  };
  fc.assert(fc.property(lists(5), lists(12), agrees), { seed: 1, numRuns: 500 });
});
