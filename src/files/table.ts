import { basename } from 'node:path';
import { CuecardError, InputError, LimitError, messageOf } from '../core/index.js';
import { isObject } from '../data/index.js';
import type { Table, TableRow } from './columns.js';
import { parseDelimited } from './delimited.js';
import { checkJsonComplexity } from './json-complexity.js';
import { readTextFile } from './walk.js';

const TABLE_LIMITS = { bytes: 256 * 1024 * 1024, rows: 1_000_000 } as const;

interface TableOptions {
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

/** JSON Lines, a JSON array of objects, or an object that wraps one such array. */
function parseJsonRows(text: string, name: string): Table {
  const lines = text.split(/\r\n|\n|\r/);
  const [first = '', second] = lines.filter((line) => line.trim() !== '');
  const wholeObject = /^\s*\{.*\}\s*$/s.test(first);
  // A `.json` file with a single object on a single line is a wrapper, not a row.
  const oneToALine = wholeObject
    ? second !== undefined || !/\.json$/i.test(name)
    : /\.(jsonl|ndjson)$/i.test(name) && !/^\s*\[/.test(first);

  const rows: TableRow[] = oneToALine
    ? lines.flatMap((json, index) => {
        const where = `${name}, line ${index + 1}`;
        return json.trim() === '' ? [] : { line: index + 1, cells: toCells(parseJson(json, where), where) };
      })
    : listIn(first === '' ? [] : parseJson(text, name), name).map((value, index) => ({
        cells: toCells(value, `${name}, row ${index + 1}`),
      }));

  const columns = new Set<string>();
  for (const { cells } of rows) for (const column of Object.keys(cells)) columns.add(column);
  return { columns: [...columns], rows };
}

function parseJson(text: string, where: string): unknown {
  checkJsonComplexity(text, where);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new InputError(`${where} is not valid JSON: ${messageOf(cause)}`, { cause });
  }
}

function listIn(document: unknown, name: string): unknown[] {
  if (Array.isArray(document)) return document;
  const [list, other] = Object.values(document ?? {}).filter((value) => Array.isArray(value) && isObject(value[0]));
  if (Array.isArray(list) && !other) return list;
  throw new InputError(`${name} must hold one array of rows, or one object on each line.`);
}

function toCells(value: unknown, where: string): TableRow['cells'] {
  if (isObject(value)) return value;
  throw new InputError(`${where} must be an object with a key for each column.`);
}
