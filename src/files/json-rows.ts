import { InputError, messageOf } from '../core/index.js';
import { isObject } from '../data/index.js';
import type { Table, TableRow } from './table.js';
import { refuseTangledJson } from './tangled-json.js';

/** JSON Lines, a JSON array of objects, or an object that wraps one such array. */
export function parseJsonRows(text: string, name: string): Table {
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
  refuseTangledJson(text, where);
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new InputError(`${where} is not valid JSON: ${messageOf(cause)}`, { cause });
  }
}

function listIn(document: unknown, name: string): unknown[] {
  if (Array.isArray(document)) return document;
  const [list, rival] = Object.values(document ?? {}).filter((value) => Array.isArray(value) && isObject(value[0]));
  if (Array.isArray(list) && !rival) return list;
  throw new InputError(`${name} must hold one array of rows, or one object on each line.`);
}

function toCells(value: unknown, where: string): TableRow['cells'] {
  if (isObject(value)) return value;
  throw new InputError(`${where} must be an object with a key for each column.`);
}
