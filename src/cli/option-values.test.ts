import { expect, it } from 'vitest';
import { fraction, milliseconds, moment, pair, wholeNumber } from './option-values.js';

it('reads shares, durations and pairs', () => {
  expect(['0.25', '25%', '7%', '.5', '1', '100%'].map(fraction)).toEqual([0.25, 0.25, 0.07, 0.5, 1, 1]);
  expect(['0', '90s', '1.5h', '2w'].map(milliseconds)).toEqual([0, 90_000, 5_400_000, 1_209_600_000]);
  expect(pair('url=a=b')).toEqual(['url', 'a=b']);
});

it('reads a time as UTC unless it names a zone', () => {
  const nine = Date.UTC(2027, 0, 31, 9);
  expect(['2027-01-31T09:00', '2027-01-31 09:00Z', '2027-01-31T10:00:00+01:00'].map(moment)).toEqual([
    nine,
    nine,
    nine,
  ]);
  expect(moment('2027-01-31')).toBe(Date.UTC(2027, 0, 31));
  expect(Date.now() - moment('2d')).toBeGreaterThanOrEqual(172_800_000);
});

it.each([
  [fraction, '25'],
  [fraction, '0,5'],
  [fraction, ''],
  [milliseconds, '30'],
  [wholeNumber, '0'],
  [wholeNumber, '1e3'],
  [moment, '30'],
  [moment, '01/02/2027'],
  [moment, '2027-02-31'],
  [moment, '2027-13-01'],
  [pair, '=x'],
])('%o refuses "%s"', (read, text) => {
  expect(() => read(text)).toThrow(/Give|Write/);
});
