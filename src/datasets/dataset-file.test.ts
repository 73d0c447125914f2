import { parse } from 'csv-parse/sync';
import { expect, it } from 'vitest';
import { openForTest } from '../../test/support/engines.js';

const VALUES = [
  ...[
    '',
    ' ',
    'plain',
    '=1+1',
    "'=1+1",
    "''@x",
    ' +1',
    '\t-',
    '＝A1',
    "'",
    '"',
    'a,b;c',
    'a\nb',
    'a\r\nb',
    '\0',
    '\ud800',
  ],
  ...['007', 'true', 'null', '{"a":1}', 'input', -1, 0.5, true, false, null, ['=x'], { b: 1, a: {} }, undefined],
];
const NAMES = [
  'a',
  'A',
  'input',
  'Expected Output',
  '_cuecard',
  '=x',
  "'=x",
  ' a',
  '',
  'a\nb',
  '__proto__',
  'inputs',
  'é;',
];

it.each(['csv', 'jsonl'])(
  'reads back from %s the rows that it wrote, whatever their names and values',
  async (format) => {
    const { datasets } = await openForTest();
    const at = (list, index) => list[index % list.length];
    const rows = Array.from({ length: VALUES.length * NAMES.length }, (_, n) => ({
      input: at(VALUES, n + 3),
      variables: Object.fromEntries([[at(NAMES, n), at(VALUES, n)]]),
      expected: at(VALUES, n * 7),
      ...at([{}, { delimiter: ';' }, { unit: '=u', run: `r${n}`, setup: { instructions: '@i' }, output: '-o' }], n),
    }));
    await datasets.addRows('d', rows);
    const { name, text } = await datasets.export('d', { format });
    await datasets.add('copy', { file: { name, text } });

    expect(await datasets.rows('copy', { limit: 1000 })).toEqual(await datasets.rows('d', { limit: 1000 }));
    const cells = format === 'csv' ? parse(text, { bom: true }).flat() : [];
    expect(cells.filter((cell) => /^\s*[=+\-@＝]|^[\t\r]/.test(cell))).toEqual([]);
  },
);

it('takes the cells and rows that someone changed in a spreadsheet', async () => {
  const { datasets } = await openForTest();
  await datasets.add('d', { rows: [{ input: 'a', expected: true }, { input: 'b' }] });
  const { text } = await datasets.export('d', { format: 'csv' });
  const edited = `${text
    .replace('_cuecard', '_CUECARD')
    .replace('"true"', 'FALSE')
    .replace(/"b",("")?,/, 'b,yes,')}c,no,\r\n`;
  await datasets.add('d', { file: { text: edited }, replace: true });
  expect((await datasets.rows('d')).items.map(({ expected }) => expected)).toEqual([false, 'yes', 'no']);
});
