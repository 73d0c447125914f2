import type { Options } from 'csv-parse/sync';
import { InputError, messageOf } from '../core/index.js';
import { columnKey, type Table, type TableRow } from './columns.js';

const DELIMITERS = [',', ';', '\t', '|'];
/** How many records are read to find the delimiter and the header. */
const SAMPLE = 50;
const LINE_BREAK = /\r\n|\n|\r/g;

interface Layout {
  delimiter: string;
  /** The header's place among the records. */
  at: number;
  header: string[];
  /** Compared left to right; the higher wins. */
  rank: number[];
}

/** Text with one row to a record, under a header that may have a title, or Excel's `sep=` line, above it. */
export async function parseDelimited(
  source: string,
  { name, known }: { name: string; known: readonly string[] },
): Promise<Table> {
  const { parse } = await import('csv-parse/sync');
  // A spreadsheet ends records with CRLF and breaks cells with LF. CRLF throughout is a converted file.
  const unified = /(?<!\r)\n/.test(source) ? source : source.replace(LINE_BREAK, '\n');
  const [hint = '', declared] = /^"?sep=(.)"?[,;\t]*(?=[\r\n])/i.exec(unified) ?? [];
  const bytes = Buffer.from(unified.slice(hint.length));
  const read = (options: Options): string[][] =>
    parse(bytes, { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true, ...options });

  const keys = new Set(known.map(columnKey));
  const layouts = (declared ? [declared] : DELIMITERS).map((delimiter) =>
    layoutOf(read({ delimiter, to: SAMPLE, skip_records_with_error: true }), delimiter, keys),
  );
  const { delimiter, at, header } = best(layouts);

  let records: string[][];
  try {
    // Spaces around a cell are its own, unless the header shows that the file pads its columns.
    const trim = header.length > 1 && header.slice(1).every((cell) => cell.startsWith(' '));
    records = read({ delimiter, trim });
  } catch (cause) {
    const advice = 'A quoted cell must be closed, and a quote inside it doubled.';
    throw new InputError(`${name} is not valid CSV. ${messageOf(cause)}. ${advice}`, { cause });
  }
  refuseStrayQuotes(records, { source: unified, delimiter, width: header.length, name });
  return { ...toTable(records, at, name), delimiter };
}

/**
 * A text that merely begins with a quote runs on to the next one, such as an inch mark, and swallows the cells between.
 * That shows as a cell with a separator or line break in it, which is not quoted as a CSV writer would quote it. With
 * tabs, which are rare in text, it also shows as a record whose every line would be a full row by itself.
 */
function refuseStrayQuotes(
  records: string[][],
  { source, delimiter, width, name }: { source: string; delimiter: string; width: number; name: string },
): void {
  if (!source.includes('"')) return;
  const lines = source.split(LINE_BREAK);
  const isFullRow = (line: string): boolean => line.split('\t').length === width && !/^"?\t/.test(line);
  let next = 0;
  for (const record of records) {
    const start = next;
    next += countLines(record);
    const own = lines.slice(start, next);
    const written = own.join('\n');
    const spanning = record.filter((cell) => cell.includes(delimiter) || /[\r\n]/.test(cell));
    const isQuoted = (cell: string): boolean =>
      written.includes(`"${cell.replace(LINE_BREAK, '\n').replaceAll('"', '""')}"`);
    const isRows =
      delimiter === '\t' && width > 1 && own.length > 1 && own.every((line) => line === '' || isFullRow(line));
    if (!isRows && spanning.every(isQuoted)) continue;
    throw new InputError(
      `${name}, line ${start + 1}: a cell opens with a quote (") that runs on to another on line ${next}, over other cells. ` +
        (isRows ? 'If that is one cell, save the file with commas. Otherwise put' : 'Put') +
        ' each text that holds a quote in quotes, and double those inside it.',
    );
  }
}

function countLines(record: readonly string[]): number {
  return record.reduce((count, cell) => count + (cell.match(LINE_BREAK)?.length ?? 0), 1);
}

/** The header is the record with the most known names; failing that, the first that is as full as most. */
function layoutOf(sample: string[][], delimiter: string, known: ReadonlySet<string>): Layout {
  const widths = sample.map(countFilled).filter((width) => width > 0);
  const usual = widths.sort((a, b) => a - b)[widths.length >> 1] ?? 1;
  const candidates = sample.map((header, at) => {
    const names = new Set(header.map((cell) => columnKey(cell).replaceAll('"', '')));
    const recognised = [...names].filter((key) => known.has(key)).length;
    return { at, header, recognised, rank: [recognised, Number(countFilled(header) >= usual)] };
  });
  if (candidates.length === 0) return { delimiter, at: 0, header: [], rank: [-1] };

  const { at, header, recognised } = best(candidates);
  const overflowing = sample.slice(at + 1).filter((record) => countFilled(record.slice(header.length)) > 0).length;
  return { delimiter, at, header, rank: [recognised, Math.min(countFilled(header), usual), -overflowing] };
}

/** The first of those that rank highest. */
function best<T extends { rank: number[] }>(candidates: T[]): T {
  return candidates.reduce((leader, next) => {
    const margin = next.rank.map((value, place) => value - (leader.rank[place] ?? 0)).find((gap) => gap !== 0);
    return (margin ?? 0) > 0 ? next : leader;
  });
}

function countFilled(record: readonly string[]): number {
  return record.reduce((count, cell) => count + Number(/\S/.test(cell)), 0);
}

function toTable(records: string[][], headerAt: number, name: string): Table {
  const header = (records[headerAt] ?? []).map((cell) => cell.trim());
  const named = [...header.entries()].filter(([, column]) => column !== '');
  const columns = new Set<string>();
  for (const [, column] of named) {
    if (columns.has(column)) throw new InputError(`${name} has two columns named "${column}". Rename one of them.`);
    columns.add(column);
  }
  const width = header.findLastIndex((column) => column !== '') + 1;
  const repeatsHeader = (record: string[]): boolean =>
    named.length > 1 && named.every(([place, column]) => record[place]?.trim() === column);

  const rows: TableRow[] = [];
  let nextLine = 1;
  for (const [at, record] of records.entries()) {
    const line = nextLine;
    nextLine += countLines(record);
    if (at <= headerAt || countFilled(record) === 0 || repeatsHeader(record)) continue;
    if (countFilled(record.slice(width)) > 0) {
      throw new InputError(
        `${name}, line ${line} has more cells than the header has names (${[...columns].join(', ')}). ` +
          'Put quotes around a cell that holds the separator, or name the extra column.',
      );
    }
    rows.push({ line, cells: Object.fromEntries(named.map(([place, column]) => [column, record[place] ?? ''])) });
  }
  return { columns: [...columns], rows };
}
