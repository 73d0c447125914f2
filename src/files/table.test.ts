import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { folderWith } from '../../test/support/folder-with.js';
import { findColumn } from './columns.js';
import { parseTable, readTable } from './table.js';

const known = ['input', 'expected'];
const cellsOf = async (text, name = 'cases.csv') =>
  (await parseTable(text, { name, known })).rows.map((row) => row.cells);
const ROWS = [
  { input: 'Hi, there; you', expected: 'pass' },
  { input: 'Bye', expected: 'fail' },
];

describe('a table', () => {
  it.each([
    ['commas', 'input,expected\n"Hi, there; you",pass\nBye,fail\n'],
    ['semicolons', 'input;expected\r\n"Hi, there; you";pass\r\nBye;fail'],
    ['tabs', 'input\texpected\nHi, there; you\tpass\nBye\tfail'],
    ['a byte-order mark and sep=', '\uFEFFsep=|\r\ninput|expected\r\nHi, there; you|pass\r\nBye|fail'],
    ['empty rows', '\n,\ninput,expected\n\n"Hi, there; you",pass\n,\n  \nBye,fail\n,\n'],
    ['a title', 'Cases, March, final\nInput\n\ninput;expected\n"Hi, there; you";pass\nBye;fail'],
    ['a padded title and empty columns', ',Cases,,\n,input,expected,\n,"Hi, there; you",pass,\n,Bye,fail,'],
    ['padded columns', 'input, expected\n"Hi, there; you", pass\nBye, fail'],
    ['bare carriage returns', 'input,expected\r"Hi, there; you",pass\rBye,fail'],
    ['a header repeated by pasting', 'input,expected\n"Hi, there; you",pass\ninput,expected\nBye,fail'],
  ])('is read with %s', async (_, text) => {
    expect(await cellsOf(text)).toEqual(ROWS);
  });

  it.each([
    ['cases.jsonl', `\uFEFF${ROWS.map((row) => JSON.stringify(row)).join('\r\n\r\n')}\r\n`],
    ['cases.json', JSON.stringify(ROWS, null, 2)],
    ['cases.json', JSON.stringify({ title: 'Cases', rows: ROWS })],
    ['cases.json', ROWS.map((row) => JSON.stringify(row)).join('\n')],
    ['cases.txt', JSON.stringify(ROWS)],
  ])('is read from JSON in %s', async (name, text) => {
    expect(await cellsOf(text, name)).toEqual(ROWS);
  });

  it('finds a header that has no known name', async () => {
    expect(await cellsOf('My data\n\na;b\n1,5;2\n3;4')).toEqual([
      { a: '1,5', b: '2' },
      { a: '3', b: '4' },
    ]);
  });

  it('keeps the commas of a single column', async () => {
    expect(await cellsOf('input\nHello, project\nA 5" disk')).toEqual([
      { input: 'Hello, project' },
      { input: 'A 5" disk' },
    ]);
  });

  it('numbers rows by the line on which they start', async () => {
    const { rows } = await parseTable('sep=,\r\nTitle\r\ninput,expected\r\n"a\r\nb",1\r\n\r\nc,2', { known });
    expect(rows.map(({ line, cells }) => [line, cells.input])).toEqual([
      [4, 'a\nb'],
      [7, 'c'],
    ]);
  });

  it('takes __proto__ for a column like any other', async () => {
    expect(Object.entries((await cellsOf('__proto__,input\nx,y'))[0])).toEqual([
      ['__proto__', 'x'],
      ['input', 'y'],
    ]);
  });

  it('gives back whatever a spreadsheet wrote', async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'a ,;\t|"\né'), maxLength: 8 }).map((text) => `${text}x`);
    const table = fc.array(fc.record({ input: cell, expected: cell }, { noNullPrototype: true }), { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(table, fc.constantFrom(',', ';', '\t'), async (rows, delimiter) => {
        // With tabs, such a cell reads just like two rows with stray quotes, and is refused.
        fc.pre(
          delimiter !== '\t' || !rows.flatMap(Object.values).some((text) => text.includes('\t') && text.includes('\n')),
        );
        const write = (text) =>
          /["\n]/.test(text) || text.includes(delimiter) ? `"${text.replaceAll('"', '""')}"` : text;
        const records = [known, ...rows.map((row) => [row.input, row.expected])];
        expect(await cellsOf(records.map((record) => record.map(write).join(delimiter)).join('\r\n'))).toEqual(rows);
      }),
      { seed: 1 },
    );
  });

  it.each([
    ['cases.csv', 'input,expected\na,b\nHi, there,pass', /line 3 has more cells/],
    ['cases.csv', 'input,expected\n"never closed,pass\na,b', /not valid CSV.*must be closed/],
    ['cases.csv', 'input,input\na,b', /two columns named "input"/],
    ['cases.jsonl', '{"input": 1}\n\n{"input": }', /line 3 is not valid JSON/],
    ['cases.json', '[{"input": 1}, 2]', /row 2 must be an object/],
  ])('refuses what it cannot read in %s', async (name, text, message) => {
    await expect(cellsOf(text, name)).rejects.toThrow(message);
  });

  it.each([
    ['Windows-1252', Buffer.from('input\ncafé', 'latin1')],
    ['UTF-16', Buffer.from('\uFEFFinput\nx', 'utf16le')],
    ['UTF-16 without its mark', Buffer.from('input\nx', 'utf16le')],
  ])('refuses %s', async (_, bytes) => {
    await expect(readTable(join(folderWith({ 'a.csv': bytes }), 'a.csv'))).rejects.toThrow(/a\.csv.*not UTF-8/);
  });
});

describe('findColumn', () => {
  it('prefers the exact spelling, forgives case and spaces, and never chooses between two', () => {
    expect(findColumn(['Output A', 'x'], 'output_a')).toBe('Output A');
    expect(findColumn(['Name', 'name'], 'name')).toBe('name');
    expect(findColumn(['x'], 'y')).toBeUndefined();
    expect(() => findColumn(['Name', 'NAME'], 'name')).toThrow(/could both be/);
  });
});

describe('a text that opens with a quote', () => {
  it.each([
    ['a.tsv', 'text\tlabel\nFine\tpos\n"Never again\tneg\nOK\tpos\nA 5" screen\tpos\n', /line 3.*quote.*line 5/],
    ['a.tsv', 'text\tlabel\n"Never again\tneg\nIt is 5"\tpos\n', /line 2.*quote.*line 3/],
    ['a.tsv', 'a\tb\tc\n"One\t5" wide\tpos\n', /line 2.*quote/],
    ['a.csv', 'text,label\r\n"Never again,neg\r\nA 5" screen,pos\r\n', /line 2.*quote.*line 3/],
  ])('does not swallow the cells after it (%#)', async (name, text, message) => {
    await expect(parseTable(text, { name })).rejects.toThrow(message);
  });

  it.each([
    ['a.tsv', 'text\tlabel\n"Never" again\tneg\nA 5" screen\tpos\n', ['"Never" again', 'A 5" screen']],
    ['a.tsv', 'text\tlabel\n"if x:\n\tsay(""hi"")"\tpos\n', ['if x:\n\tsay("hi")']],
    ['a.csv', 'sep=,\ntext,label\n"Hi, you\n5"" tall",pos\n', ['Hi, you\n5" tall']],
  ])('is read where it has one reading (%#)', async (name, text, texts) => {
    expect((await parseTable(text, { name })).rows.map(({ cells }) => cells.text)).toEqual(texts);
  });
});
