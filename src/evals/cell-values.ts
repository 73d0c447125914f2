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

/**
 * `1234.5`, `1234,5`, `1,234.5`, `1.234,5` or `1 234`. `1,234` has two readings. So has `1.234` in a file with
 * semicolons, which spreadsheets write where the comma is the decimal mark.
 */
export function readNumber(cell: string, delimiter?: string): number | undefined {
  const text = cell.trim().replace('\u2212', '-');
  const mark = THOUSANDS_OR_DECIMALS.exec(text)?.[1];
  if (mark === ',' || (mark === '.' && delimiter === ';')) return undefined;

  const [, whole, , decimals = '0'] = GROUPED.exec(text) ?? [];
  const digits = PLAIN.test(text) ? text.replace(',', '.') : `${whole?.replace(/[.,\s'’]/g, '')}.${decimals}`;
  const number = Number(digits);
  const losesDigits = /^[+-]?\d+$/.test(text) && !Number.isSafeInteger(number);
  return Number.isFinite(number) && !losesDigits ? number : undefined;
}

export function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
