import { type ArchiveText, isArchive } from '../../../contract/index.js';
import { InputError, LimitError } from '../../../core/index.js';
import { isObject, parseJson } from '../../../data/index.js';
import { digest } from '../../../record/index.js';
import { versionIn } from './public-rows.js';
import { ARCHIVED, type ArchivedRow, type ArchivedTable } from './tables.js';

/** Rises when an older program could no longer restore an archive exactly. */
export const FORMAT = 2;

const MAX_LINE = 128 * 1024 * 1024;
const BATCH = { rows: 200, characters: 4_000_000 };

export interface Batch {
  table: ArchivedTable;
  rows: ArchivedRow[];
  /** The archive's. */
  format: number;
}

/** An archive's rows, a few of one table at a time. It throws at the end if the archive is not whole. */
export async function* readArchive(archive: ArchiveText): AsyncGenerator<Batch> {
  let batch: Batch | undefined;
  let state: 'start' | 'rows' | 'ended' = 'start';
  let [format, number, rows, characters] = [FORMAT, 0, 0, 0];
  for await (const text of linesOf(archive)) {
    number += 1;
    if (text.trim() === '') continue;
    if (state === 'start' && !isArchive(text)) break;
    if (state === 'ended') throw damaged(`line ${number} comes after its end`);
    const line = parseLine(text, number);
    if (state === 'start') {
      format = readFormat(line.format);
      state = 'rows';
    } else if (line.end === true) {
      if (line.rows !== rows) throw damaged(`it should have ${line.rows} rows, and has ${rows}`);
      state = 'ended';
    } else {
      const { table, row } = readRow(line, number);
      if (batch && ARCHIVED.indexOf(table) < ARCHIVED.indexOf(batch.table))
        throw damaged(`line ${number} is misplaced`);
      if (batch?.table !== table || batch.rows.length === BATCH.rows || characters > BATCH.characters) {
        if (batch) yield batch;
        [batch, characters] = [{ table, rows: [], format }, 0];
      }
      batch.rows.push(row);
      characters += text.length;
      rows += 1;
    }
  }
  if (state === 'start') throw invalid('This is not a file that `cuecard export` wrote.');
  if (state === 'rows') throw damaged('its last line is missing');
  if (batch) yield batch;
}

async function* linesOf(archive: ArchiveText): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const decode = (bytes: Uint8Array): string => {
    try {
      return decoder.decode(bytes, { stream: true });
    } catch {
      throw damaged('it is not UTF-8 text');
    }
  };
  let begun = '';
  for await (const piece of typeof archive === 'string' || archive instanceof Uint8Array ? [archive] : archive) {
    const lines = (typeof piece === 'string' ? piece : decode(piece)).split('\n');
    lines[0] = begun + lines[0];
    begun = lines.pop() ?? '';
    if (begun.length > MAX_LINE) throw new LimitError(`A line of the export is longer than ${MAX_LINE} characters.`);
    yield* lines;
  }
  yield begun;
}

function parseLine(text: string, number: number): Record<string, unknown> {
  const value = parseJson(text.trim());
  if (value === undefined) throw damaged(`line ${number} is not JSON`);
  return Object(value);
}

function readFormat(format: unknown): number {
  if (format === 1 || format === FORMAT) return format;
  throw invalid(`The export has format ${format}, and this program reads up to format ${FORMAT}. Upgrade Cuecard.`);
}

function readRow(
  { table: name, row, hash }: Record<string, unknown>,
  number: number,
): { table: ArchivedTable; row: ArchivedRow } {
  const table = ARCHIVED.find((candidate) => (candidate.publicName ?? candidate.name) === name);
  if (!table || !isObject(row) || Object.values(row).some((value) => typeof value === 'object')) {
    throw damaged(`line ${number} is not a row of a table that this program knows`);
  }
  if (name === 'prompt_templates' && versionIn(row as ArchivedRow).hash !== hash) {
    throw damaged(`the version on line ${number} does not match its hash`);
  }
  if (name === 'cuecard_pieces' && digest(String(row.json ?? row.children)) !== row.hash) {
    throw damaged(`the part of a conversation on line ${number} does not match its hash`);
  }
  return { table, row: { ...table.defaults, ...(row as ArchivedRow) } };
}

function damaged(reason: string): InputError {
  return invalid(`The export is cut off or damaged: ${reason}. Nothing was restored. Export it again.`);
}

function invalid(message: string): InputError {
  return new InputError(message, { code: 'invalid_archive' });
}
