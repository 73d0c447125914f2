import type { RunOptions } from '../agent/index.js';
import { InputError, messageOf } from '../core/index.js';
import { isRecord, own } from '../data/index.js';
import { findColumn, parseTable, readTable, type Table } from '../files/index.js';
import type { EvalRow } from '../store/index.js';
import type { EvalData } from './options.js';

export interface DataRow extends Omit<EvalRow, 'flipped' | 'results'> {
  /** What else shaped the call that a replayed row repeats. */
  setup?: Pick<RunOptions, 'history' | 'instructions' | 'output'>;
}

export interface Dataset {
  /** Where the rows came from, in words. */
  name: string;
  rows: DataRow[];
  /** The names among the rows' `variables`. */
  columns: string[];
  /** Set when every cell is text that a spreadsheet wrote. */
  delimiter?: string;
  /** Set for recorded runs, whose values are exactly what was sent. `model` answered the newest. */
  replayed?: { model?: string };
  warnings: string[];
}

/** `known` are the columns that the eval will look for. */
export async function readDataset(data: EvalData, known: readonly string[]): Promise<Dataset> {
  const { name, table } = await openTable(data, ['input', 'expected', ...known]);
  if (table.rows.length === 0) throw new InputError(`${name} has no rows. It needs a header, and a row for each case.`);

  const [input, expected] = ['input', 'expected'].map((special) => findColumn(table.columns, special));
  const columns = table.columns.filter((column) => column !== input && column !== expected);
  const rows = table.rows.map(({ line, cells }, index) => ({
    number: index + 1,
    line,
    input: own(cells, input),
    variables: Object.fromEntries(Object.entries(cells).filter(([key]) => key !== input && key !== expected)),
    expected: own(cells, expected),
  }));
  return { name, rows, columns, delimiter: table.delimiter, warnings: [] };
}

async function openTable(data: EvalData, known: string[]): Promise<{ name: string; table: Table }> {
  if (typeof data === 'string') return { name: data, table: await readTable(data, { known }) };
  // Through JSON, which is how the rows will be stored.
  const file = Array.isArray(data) ? { text: toJson(data) } : data;
  if (!isRecord(file) || typeof file.text !== 'string') {
    throw new InputError("`data` must be a file's path, a list of rows, or `{ name, text }`.");
  }
  const name = typeof file.name === 'string' ? file.name : 'the data';
  return { name, table: await parseTable(file.text, { name, known }) };
}

function toJson(rows: readonly object[]): string {
  try {
    return JSON.stringify(rows);
  } catch (cause) {
    throw new InputError(`The rows must be plain JSON: ${messageOf(cause)}`, { cause });
  }
}

export function placeOf({ name }: Dataset, { number, line, run }: DataRow): string {
  if (run) return `Run ${run}`;
  return line === undefined ? `Row ${number} of ${name}` : `Line ${line} of ${name}`;
}

/** Each row's value in a column, as text. */
export function labelsIn(dataset: Dataset, name: string): string[] {
  const { rows, columns, replayed } = dataset;
  const column = findColumn(columns, name);
  const special = findColumn(['input', 'expected', ...(replayed ? ['unit'] : [])], name) as keyof DataRow | undefined;
  if (column === undefined && special === undefined) {
    throw new InputError(`There is no column "${name}" in ${dataset.name}. ${describeColumns(dataset)}`);
  }
  return rows.map((row) => {
    const value = (column === undefined ? row[special as keyof DataRow] : own(row.variables, column)) ?? '';
    return typeof value === 'string' ? value.trim() : JSON.stringify(value);
  });
}

export function describeColumns({ columns, rows }: Dataset): string {
  const special = (['input', 'expected'] as const).filter((name) => rows.some((row) => row[name] !== undefined));
  return `The columns are: ${[...special, ...columns].slice(0, 50).join(', ') || 'none'}.`;
}

/** The start of a value, for a message. */
export function excerpt(value: unknown): string {
  const json = JSON.stringify(value) ?? String(value);
  return json.length > 80 ? `${json.slice(0, 79)}…` : json;
}
