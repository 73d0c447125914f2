import { InputError, likelyMeant, messageOf } from '../core/index.js';
import { isRecord, own, parseJson, unlessEmpty } from '../data/index.js';
import { findColumn, parseTable, readTable, type Table } from '../files/index.js';
import type { EvalRow, NewDatasetRow } from '../store/index.js';

/** A file's path, a file's text, or rows. Columns are variables; `input` and `expected` are special. */
export type DataSource = string | { name?: string; text: string } | readonly object[];

export interface DataRow extends Omit<EvalRow, 'flipped' | 'results'> {
  /** Set when its cells are text that a spreadsheet wrote. */
  delimiter?: string;
  /** Set on a replayed row, whose values are exactly what was sent: what else shaped that call. */
  setup?: NewDatasetRow['setup'];
  /** The tools that a replayed run called first. */
  expectedCalls?: unknown[];
}

export interface Dataset {
  /** Where the rows came from, in words. */
  name: string;
  rows: DataRow[];
  /** The names among the rows' `variables`. */
  columns: string[];
  /** Set when it has recorded runs. `model` answered the newest. */
  replayed?: { model?: string };
  /** Set for a stored dataset. */
  stored?: { name: string; revision: number };
  warnings: string[];
}

/** Langfuse calls the second "Expected Output". */
const EXPECTED_COLUMNS = ['expected', 'expected_output'];
/** In a file that a dataset was written to, it holds what the other columns cannot say. */
export const DETAILS_COLUMN = '_cuecard';
export const SPECIAL_COLUMNS = ['input', ...EXPECTED_COLUMNS, DETAILS_COLUMN];

export function isDetailsColumn(column: string): boolean {
  return column.toLowerCase() === DETAILS_COLUMN;
}

/** The columns that hold the input and the expected value, if they have other names. */
export interface SpecialColumns {
  input?: string;
  expected?: string;
}

/** A table with its name, and its columns for the input and the expected value. */
export type DataFile = Table & SpecialColumns & { name: string };

/** `known` are the other columns that the eval will look for. */
export async function readDataFile(
  data: DataSource,
  named: SpecialColumns,
  known: readonly string[],
): Promise<DataFile> {
  const inputNames = [named.input ?? 'input'];
  const expectedNames = named.expected === undefined ? EXPECTED_COLUMNS : [named.expected];
  const { name, table } = await openTable(data, [...inputNames, ...expectedNames, DETAILS_COLUMN, ...known]);
  if (table.rows.length === 0) throw new InputError(`${name} has no rows. It needs a header, and a row for each case.`);

  const find = (names: string[], given: string | undefined): string | undefined => {
    const column = names.map((each) => findColumn(table.columns, each)).find(Boolean);
    if (column !== undefined || given === undefined) return column;
    throw new InputError(
      `There is no column "${given}" in ${name}. The columns are: ${table.columns.slice(0, 50).join(', ')}.`,
    );
  };
  const [input, expected] = [find(inputNames, named.input), find(expectedNames, named.expected)];
  const misspelt =
    input || table.columns.some(isDetailsColumn)
      ? undefined
      : table.columns.find((column) => isTypoOfInput(column) && !findColumn(known, column));
  if (misspelt) {
    const line = table.rows.find(({ cells }) => Object.hasOwn(cells, misspelt))?.line;
    const place = line && !table.delimiter ? `Line ${line} of ${name}` : name;
    throw new InputError(`${place} has "${misspelt}" but no \`input\`. Rename it, or pass --input ${misspelt}.`);
  }
  return { ...table, name, input, expected };
}

/** `input1` and `input_a` are variables. */
function isTypoOfInput(column: string): boolean {
  return /^[a-z]+$/i.test(column) && likelyMeant(column, ['input']) !== undefined;
}

/** A row for each of the file's. Columns other than the input and the expected value are variables. */
export function toDataset({ name, input, expected, delimiter, ...table }: DataFile): Dataset {
  const isVariable = (column: string): boolean => column !== input && column !== expected;
  const rows = table.rows.map(({ line, cells }, index) => ({
    number: index + 1,
    line,
    input: own(cells, input),
    variables: Object.fromEntries(Object.entries(cells).filter(([column]) => isVariable(column))),
    expected: own(cells, expected),
    delimiter,
  }));
  const dataset = { name, rows, columns: table.columns.filter(isVariable), warnings: [] };
  const empty = input === undefined ? undefined : rows.find((row) => row.input === undefined);
  if (!empty) return dataset;
  const keys = Object.keys(table.rows[empty.number - 1]?.cells ?? {})
    .slice(0, 50)
    .join(', ');
  throw new InputError(
    `${placeOf(dataset, empty)} has no "${input}", though other rows do. Its keys are: ${keys}. For a row with no input, write null.`,
  );
}

/**
 * Langfuse and LangSmith keep a row's variables in its input object. This moves out those among `names` that have no
 * column. What is left stays the input; all of it does if `input` is itself among the names.
 */
export function withInputVariables(dataset: Dataset, names: readonly string[]): Dataset {
  const columns = new Set(dataset.columns);
  const rows = dataset.rows.map((row) => {
    const fields = structured(row.input);
    if (row.setup || !isRecord(fields)) return row;
    const given = Object.keys(row.variables);
    const wanted = names.filter((name) => name !== 'input' && findColumn(given, name) === undefined);
    if (!wanted.some((name) => Object.hasOwn(fields, name))) return row;
    const moved = Object.entries(fields).filter(([key]) => wanted.includes(key));
    const rest = Object.fromEntries(Object.entries(fields).filter(([key]) => !wanted.includes(key)));
    for (const [key] of moved) columns.add(key);
    const input =
      Object.keys(rest).join() === 'input' ? rest.input : names.includes('input') ? row.input : unlessEmpty(rest);
    return { ...row, input, variables: { ...row.variables, ...Object.fromEntries(moved) } };
  });
  return { ...dataset, rows, columns: [...columns] };
}

/** The object that text spells, or else the value as it is. */
export function structured(value: unknown): unknown {
  return (typeof value === 'string' && /^\s*\{/.test(value) && parseJson(value)) || value;
}

async function openTable(data: DataSource, known: string[]): Promise<{ name: string; table: Table }> {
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
export function jsonExcerpt(value: unknown): string {
  const json = JSON.stringify(value) ?? String(value);
  return json.length > 80 ? `${json.slice(0, 79)}…` : json;
}
