/** Readers for values that a spreadsheet wrote as text. Each gives undefined for what it cannot read in just one way. */

const BOOLEANS = new Map([
  ...['true', 'yes', 'y', '1', 'wahr', 'vrai', 'verdadero'].map((word) => [word, true] as const),
  ...['false', 'no', 'n', '0', 'falsch', 'faux', 'falso'].map((word) => [word, false] as const),
]);

export function readBoolean(text: string): boolean | undefined {
  return BOOLEANS.get(text.trim().toLowerCase());
}

const PLAIN = /^[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i;
const GROUPED = /^([+-]?[1-9]\d{0,2}([.,\s'’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
const THOUSANDS_OR_DECIMALS = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/;

/** What is known of the marks in one column's numbers. */
export interface Notation {
  decimal?: string;
  thousands?: string;
}

/** `1234.5`, `1234,5`, `1,234.5`, `1.234,5` or `1 234`. What `1,234` or `1.234` is, only the notation can say. */
export function readNumber(cell: string, { decimal, thousands }: Notation): number | undefined {
  const text = cell
    .trim()
    .replace(/[\uFF0B-\uFF19]+/g, (wide) => wide.normalize('NFKC'))
    .replace('\u2212', '-');
  const mark = THOUSANDS_OR_DECIMALS.exec(text)?.[1];
  if (mark && mark !== decimal) return mark === thousands ? Number(text.replace(mark, '')) : undefined;

  const [, whole, , decimals = '0'] = GROUPED.exec(text) ?? [];
  const digits = PLAIN.test(text) ? text.replace(',', '.') : `${whole?.replace(/[.,\s'’]/g, '')}.${decimals}`;
  const number = Number(digits);
  const losesDigits = /^[+-]?\d+$/.test(text) && !Number.isSafeInteger(number);
  return Number.isFinite(number) && !losesDigits ? number : undefined;
}

/**
 * A column's notation, as shown by those of its numbers that have one reading. Without any, a point is the decimal
 * mark, except between semicolons: spreadsheets write those where the decimal mark is a comma.
 */
export function notationOf(cells: readonly unknown[], delimiter: string | undefined): Notation {
  const marks = new Set<string>();
  for (const cell of cells) {
    if (typeof cell !== 'string' || readNumber(cell, {}) === undefined) continue;
    const [, mark] = /([.,])\d+\s*$/.exec(cell) ?? [];
    if (mark && cell.indexOf(mark) === cell.lastIndexOf(mark)) marks.add(mark);
  }
  if (marks.size === 1) return marks.has('.') ? { decimal: '.', thousands: ',' } : { decimal: ',', thousands: '.' };
  return marks.size === 0 && delimiter !== ';' ? { decimal: '.' } : {};
}
