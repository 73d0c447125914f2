import { basename } from 'node:path';
import { CuecardError, InputError, LimitError, messageOf } from '../core/index.js';
import { parseDelimited } from './delimited.js';
import { parseJsonRows } from './json-rows.js';
import { readTextFile } from './walk.js';

const TABLE_LIMITS = { bytes: 256 * 1024 * 1024, rows: 1_000_000 } as const;

export interface Table {
  /** As the header spells them, without the spaces around them. Look one up with `findColumn`. */
  columns: string[];
  rows: TableRow[];
  /** Set when the cells were separated text, and so are all strings. */
  delimiter?: string;
}

export interface TableRow {
  /** The line on which it starts. A JSON document's rows have none. */
  line?: number;
  /** By column. Look them up as own properties. */
  cells: Record<string, unknown>;
}

export interface TableOptions {
  /** Columns that the caller knows of. They tell the header from a title above it. */
  known?: readonly string[];
}

/** Reads CSV, TSV, JSON Lines or JSON, as spreadsheets and scripts save them. */
export async function readTable(path: string, options: TableOptions = {}): Promise<Table> {
  let text: string;
  try {
    text = readTextFile(path, TABLE_LIMITS.bytes);
  } catch (cause) {
    const hint = /\.(xlsx?|ods|numbers)$/i.test(path) ? ' From a spreadsheet, choose "CSV UTF-8".' : '';
    const code = cause instanceof CuecardError ? cause.code : undefined;
    throw new InputError(`Cannot read ${path}: ${messageOf(cause)}${hint}`, { code, cause });
  }
  return parseTable(text, { ...options, name: basename(path) });
}

/** The same for a file's text. `name` stands in errors, and its extension says the format; without one the text does. */
export async function parseTable(source: string, options: TableOptions & { name?: string } = {}): Promise<Table> {
  const { name = 'The data', known = [] } = options;
  const text = source.replace(/^\uFEFF/, '');
  if (text.includes('\0'))
    throw new InputError(`${name} holds a NUL character, so it is not UTF-8 text. Save it with that encoding.`);
  const isJson = /\.(json|jsonl|ndjson)$/i.test(name) || (!/\.[ct]sv$/i.test(name) && /^\s*[[{]/.test(text));
  const table = isJson ? parseJsonRows(text, name) : await parseDelimited(text, { name, known });
  if (table.rows.length > TABLE_LIMITS.rows) {
    throw new LimitError(`${name} has more than ${TABLE_LIMITS.rows} rows. Split it, or take a sample.`);
  }
  return table;
}
