import { expect, it } from 'vitest';
import { notationOf, readNumber } from './cells.js';

it.each([
  ['42', 42],
  [' -0.125 ', -0.125],
  ['0,125', 0.125],
  ['1,5', 1.5],
  ['1.234', 1.234],
  ['1,234.5', 1234.5],
  ['1.234,5', 1234.5],
  ['1\u00a0234', 1234],
  ['1,234,567', 1234567],
  ['１２．５', 12.5],
  ['1.2E+3', 1200],
  ['1,234', undefined],
  ['1,2,3', undefined],
  ['12%', undefined],
  ['0x10', undefined],
  ['', undefined],
  ['12345678901234567891', undefined],
])('reads %j as %s', (text, number) => {
  expect(readNumber(text, notationOf([text], ','))).toBe(number);
});

it.each([
  [';', ['15.000', '2'], undefined],
  [';', ['15.000', '0,75'], 15000],
  [';', ['15.000', '0.75'], 15],
  [',', ['15,000', '1,234.5'], 15000],
  [',', ['15,000', '1,5'], 15],
  [',', ['15,000', '1,5', '1.5'], undefined],
])('between %j, reads the first of the column %j as %s', (delimiter, cells, number) => {
  expect(readNumber(cells[0], notationOf(cells, delimiter))).toBe(number);
});
