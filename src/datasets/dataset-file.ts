// A dataset as a file. It has an eval's columns, and one more for what those cannot say, so that it reads back the same.
import { InputError } from '../core/index.js';
import { defined, isObject, type JsonObject, objectOf, own, parseJson, unlessEmpty } from '../data/index.js';
import { columnKey } from '../files/index.js';
import { UNSTORABLE } from '../record/index.js';
import { type DatasetRow, loadSchemas, type NewDatasetRow } from '../store/index.js';
import { type DataFile, DETAILS_COLUMN, isDetailsColumn, SPECIAL_COLUMNS } from './data-rows.js';

/** What a spreadsheet would take for a formula, behind any apostrophes. One more apostrophe makes it text. */
const FORMULA = /^'*(\s*[=+\-@＝＋－＠]|[\t\r])/;

/** What the details column holds: the rest of the row, with any variables whose names cannot head a column. */
interface Details extends Partial<NewDatasetRow> {
  /** In a CSV, the columns whose cells are JSON, and those in which an empty cell means that the row has no value. */
  json?: string[];
  absent?: string[];
}

interface FileRow {
  cells: JsonObject;
  details: Details;
}

export async function writeDatasetFile(rows: readonly DatasetRow[], format: 'jsonl' | 'csv'): Promise<string> {
  const split = rows.map(splitRow);
  return format === 'csv' ? toCsv(split) : split.map(toLine).join('');
}

function splitRow({ id: _, input, variables, expected, ...rest }: DatasetRow): FileRow {
  const entries = Object.entries(variables);
  const others = unlessEmpty(Object.fromEntries(entries.filter(([name]) => !canHeadColumn(name))));
  return {
    cells: defined({ input, ...Object.fromEntries(entries.filter(([name]) => canHeadColumn(name))), expected }),
    details: defined({ ...rest, variables: others }),
  };
}

function canHeadColumn(name: string): boolean {
  const isSpecial = SPECIAL_COLUMNS.some((column) => columnKey(column) === columnKey(name));
  return !isSpecial && name !== '' && name === name.trim() && !/\p{C}/u.test(name);
}

/** A row with no input would be taken for a mistake, unless the file has the details column. */
function toLine({ cells, details }: FileRow): string {
  const isPlain = cells.input !== undefined && !unlessEmpty(details);
  return `${JSON.stringify(isPlain ? cells : { ...cells, [DETAILS_COLUMN]: details })}\n`;
}

async function toCsv(rows: readonly FileRow[]): Promise<string> {
  const { stringify } = await import('csv-stringify/sync');
  const columns = [...new Set(rows.flatMap(({ cells }) => Object.keys(cells)))];
  const records = rows.map(({ cells, details }) => {
    const absent = columns.filter((column) => !Object.hasOwn(cells, column));
    const json = Object.keys(cells).filter((column) => !isPlainText(cells[column]));
    const texts = columns.map((column) =>
      json.includes(column) ? JSON.stringify(cells[column]) : String(own(cells, column) ?? ''),
    );
    return [...texts, JSON.stringify({ ...details, json: unlessEmpty(json), absent: unlessEmpty(absent) })];
  });
  const escaped = [[...columns, DETAILS_COLUMN], ...records].map((record) =>
    record.map((text) => (FORMULA.test(text) ? `'${text}` : text)),
  );
  // Without the byte-order mark, Excel misreads whatever is not ASCII. Quoting all text keeps `;` in its cell.
  return stringify(escaped, { bom: true, quoted_string: true, record_delimiter: 'windows' });
}

/** Whether a cell can hold it as it is. Programs that save CSV change its line breaks. */
function isPlainText(value: unknown): boolean {
  return typeof value === 'string' && !value.includes('\r') && !UNSTORABLE.test(value);
}

export function isDatasetFile({ columns }: DataFile): boolean {
  return columns.some(isDetailsColumn);
}

/** The rows of a file that `writeDatasetFile` wrote. People may have edited its cells, and added rows and columns. */
export async function readDatasetFile(file: DataFile): Promise<NewDatasetRow[]> {
  const { NewDatasetRow: schema } = await loadSchemas();
  const { delimiter } = file;
  const detailsColumn = file.columns.find(isDetailsColumn) ?? DETAILS_COLUMN;
  return file.rows.map(({ cells: { [detailsColumn]: given, ...written }, line }, index) => {
    // A row that someone added is like one of any other file.
    const details = given ? objectIn(given) : { delimiter };
    if (!details || !schema.safeParse({ variables: {}, ...details }).success) {
      const place = line === undefined ? `row ${index + 1}` : `line ${line}`;
      throw new InputError(
        `${file.name}, ${place}: "${DETAILS_COLUMN}" is damaged. Put it back as it was, or empty it.`,
      );
    }
    const { json, absent, variables: others, ...rest } = details;
    const cells = delimiter ? fromCsv(written, { json, absent }) : written;
    const variables = Object.entries(cells).filter(([column]) => column !== file.input && column !== file.expected);
    return {
      ...rest,
      input: own(cells, file.input),
      variables: { ...Object.fromEntries(variables), ...objectOf(others) },
      expected: own(cells, file.expected),
    };
  });
}

function objectIn(cell: unknown): Details | undefined {
  const value = typeof cell === 'string' ? parseJson(cell) : cell;
  return isObject(value) && [value.json ?? [], value.absent ?? []].every(Array.isArray) ? value : undefined;
}

function fromCsv(cells: JsonObject, { json = [], absent = [] }: Details): JsonObject {
  const unescaped = (text: string): string => (text[0] === "'" && FORMULA.test(text) ? text.slice(1) : text);
  const entries = Object.entries(cells).flatMap(([header, cell]) => {
    const [column, text] = [unescaped(header), unescaped(String(cell))];
    if (text === '' && absent.includes(column)) return [];
    // A spreadsheet saves `true` as TRUE.
    const value = json.includes(column)
      ? parseJson(text.replace(/^(TRUE|FALSE)$/, (word) => word.toLowerCase()))
      : text;
    return [[column, value === undefined ? text : value]];
  });
  return Object.fromEntries(entries);
}
