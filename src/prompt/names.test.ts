import { expect, it } from 'vitest';
import { checkReference, formatRef, parseRef, versionNumber } from './index.js';

it.each([
  ['a/b c', { id: 'a/b c' }, 'a/b c'],
  ['a@3', { id: 'a', version: 3 }, 'a@3'],
  ['a@v3', { id: 'a', version: 3 }, 'a@3'],
  ['a@latest', { id: 'a', version: 'latest' }, 'a@latest'],
  ['a@v3-beta', { id: 'a', label: 'v3-beta' }, 'a@v3-beta'],
])('reads and writes %s', (text, reference, printed) => {
  expect(parseRef(text)).toEqual(reference);
  expect(formatRef(reference)).toBe(printed);
});

it.each(['', '@3', 'a@', 'a@1@2'])('refuses "%s"', (text) => expect(() => parseRef(text)).toThrow(/name@3/));

it.each([1.5, -1, '3.0', '', 'latest', '9'.repeat(20), true, null])('does not take %j for a version', (version) => {
  expect(() => versionNumber(version)).toThrow(/whole number/);
});

it('keeps the spelling of a reference, and counts null as absent', () => {
  expect(checkReference({ id: 'a', version: 'v3', label: null, variables: null })).toStrictEqual({
    id: 'a',
    version: 'v3',
  });
});

it.each([
  ['a', /is an object/],
  [{}, /"prompt.id"/],
  [{ id: 'a', verison: 2 }, /Did you mean "version"/],
  [{ id: 'a', version: 1, label: 'b' }, /both/],
  [{ id: 'a', variables: [] }, /must be an object/],
])('refuses the reference %j', (value, message) => expect(() => checkReference(value)).toThrow(message));
