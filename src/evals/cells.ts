import { InputError } from '../core/index.js';
import { isRecord, own, parseJson, remember } from '../data/index.js';
import { type DataRow, type Dataset, jsonExcerpt, placeOf } from '../datasets/index.js';
import { findColumn } from '../files/index.js';
import { compilePrompt, type PromptVersion, variableUses } from '../prompt/index.js';
import type { VariableDeclaration, VariableUse } from '../template/index.js';

type Type = NonNullable<VariableDeclaration['type']>;

interface CellReader {
  read(text: string, notation: Notation): unknown;
  wanted: string;
}

const only =
  (fits: (value: unknown) => boolean, read: CellReader['read']): CellReader['read'] =>
  (text, notation) => {
    const value = read(text, notation);
    return fits(value) ? value : undefined;
  };

const readStructure = only((value) => typeof value === 'object', parseJson);

const READERS: Record<Exclude<Type, 'string' | 'any'>, CellReader> = {
  number: { read: readNumber, wanted: 'a number with one reading, such as 1234 or 1234.5' },
  integer: { read: only(Number.isInteger, readNumber), wanted: 'a whole number with one reading, such as 1234' },
  boolean: { read: readBoolean, wanted: 'true or false' },
  array: { read: only(Array.isArray, parseJson), wanted: 'a JSON array' },
  object: { read: only(isRecord, parseJson), wanted: 'a JSON object' },
};

/** The names that a version can be given. */
export function variablesOf(version: PromptVersion | undefined): string[] {
  if (!version) return [];
  return [...new Set([...compilePrompt(version).template.variables, ...Object.keys(version.variables ?? {})])];
}

/** Where one variable's value comes from, and how it is read. */
interface VariableSource {
  name: string;
  /** Absent for `input`, which a row keeps apart. */
  column?: string;
  type?: Exclude<Type, 'any'>;
  /** For a variable with no declared type. What it cannot read stays text. */
  guess?: CellReader['read'];
  notation: Notation;
  optional: boolean;
}

/** Makes the function that turns a row's cells into one version's variables, under their own names and types. */
export function variableReader(
  version: PromptVersion | undefined,
  dataset: Dataset,
): (row: DataRow) => Record<string, unknown> {
  // A stored dataset may hold rows from files of several kinds.
  const byDelimiter = new Map<string | undefined, VariableSource[]>();
  return (row) => {
    if (!version || row.setup) return row.variables;
    const sources = remember(byDelimiter, row.delimiter, () => variableSources(version, dataset, row.delimiter));
    const variables = new Map(Object.entries(row.variables));
    for (const source of sources) {
      if (source.column !== undefined && source.column !== source.name) variables.delete(source.column);
      variables.set(source.name, readCell(source, row, dataset));
    }
    return Object.fromEntries(variables);
  };
}

function variableSources(version: PromptVersion, dataset: Dataset, delimiter?: string): VariableSource[] {
  const rows = dataset.rows.filter((row) => !row.setup && row.delimiter === delimiter);
  const columns = [...new Set(rows.flatMap(({ variables }) => Object.keys(variables)))];
  const allUses = variableUses(version);
  const { required } = compilePrompt(version);

  return [...new Set([...variablesOf(version), 'domain', 'framework'])].flatMap((name) => {
    const column = findColumn(columns, name);
    if (column === undefined && name !== 'input') return [];
    const { type, default: fallback } = (own(version.variables, name) ?? {}) as VariableDeclaration;
    const uses = allUses.filter((use) => use.name === name);
    const cells = rows.map((row) => cellOf(row, column));
    return {
      name,
      column,
      type: type === 'any' ? undefined : type,
      guess: delimiter ? guessReader(fallback, uses) : undefined,
      notation: notationOf(cells, delimiter),
      optional: !required.includes(name),
    };
  });
}

function cellOf(row: DataRow, column: string | undefined): unknown {
  return column === undefined ? row.input : own(row.variables, column);
}

function readCell(
  { name, column, type, guess, notation, optional }: VariableSource,
  row: DataRow,
  dataset: Dataset,
): unknown {
  const cell = cellOf(row, column);
  const refuse = (why: string): never => {
    throw new InputError(`${placeOf(dataset, row)}: "${name}" ${why}.`);
  };
  if (Number.isInteger(cell) && !Number.isSafeInteger(cell))
    refuse('has too many digits to stay exact. Put it in quotes');
  if (typeof cell !== 'string')
    return type === 'string' && ['number', 'boolean'].includes(typeof cell) ? String(cell) : cell;

  const empty = cell.trim() === '';
  if (empty && optional && row.delimiter) return undefined;
  if (type === undefined) return guess?.(cell, notation) ?? cell;
  if (type === 'string') return cell;
  const { read, wanted } = READERS[type];
  return (
    read(cell, notation) ??
    refuse(`must be ${wanted}, but is ${empty ? 'empty and has no default' : jsonExcerpt(cell)}`)
  );
}

/** Goes by a variable's default and its uses. Left as text, `FALSE` would pass an `{{#if}}` and `["a"]` be no list. */
function guessReader(fallback: unknown, uses: readonly VariableUse[]): CellReader['read'] | undefined {
  const structured = uses.some(({ as, path }) => as === 'list' || as === 'messages' || path.length > 1);
  if (structured || (typeof fallback === 'object' && fallback !== null)) return readStructure;
  if (typeof fallback === 'boolean') return readBoolean;
  if (typeof fallback === 'number') return readNumber;
  if (!uses.some(({ as, compared }) => as === 'condition' && !compared)) return undefined;

  // Where it is also printed or compared, `no` and `0` are text. A section tests its variable, but may also loop over it.
  const onlyTested = uses.every(({ as, compared }) => as === 'condition' && !compared);
  return (text, notation) =>
    (onlyTested || /^\s*(true|false)\s*$/i.test(text) ? readBoolean(text) : undefined) ?? readStructure(text, notation);
}

// Parsers for values that a spreadsheet wrote as text. Each returns undefined for text that is invalid or ambiguous.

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
