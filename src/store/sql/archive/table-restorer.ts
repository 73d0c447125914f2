import { type RawBuilder, sql } from 'kysely';
import { ConflictError, InputError } from '../../../core/index.js';
import type { RestoredTable } from '../../archive-store.js';
import { dialectOf, type Queries } from '../query-builder.js';
import { bulkInsert } from '../runs/index.js';
import { readColumns, toArchived } from './columns.js';
import { forPostgres, meaningOfAgent, meaningOfVersion } from './public-rows.js';
import type { ArchivedTable, Row } from './tables.js';

export interface TableRestorer {
  readonly table: ArchivedTable;
  readonly tally: RestoredTable;
  readonly wasEmpty: boolean;
  /** `ahead`: the store has every event of the archive's, so where its state differs, its own is the later one. */
  restore(rows: Row[], ahead: boolean): Promise<void>;
}

const MEANINGS: Partial<Record<string, (row: Row) => Row>> = {
  prompt_templates: meaningOfVersion,
  agent_definitions: meaningOfAgent,
};

export async function openRestorer(tx: Queries, table: ArchivedTable): Promise<TableRestorer> {
  const { name, key, serial, state = [], loose = [], local = [] } = table;
  const columns = await readColumns(tx, table);
  const wasEmpty = (await sql`select 1 from ${sql.id(name)} limit 1`.execute(tx)).rows.length === 0;
  const tally = { table: name, added: 0, unchanged: 0, superseded: 0 };
  const keyOf = (row: Row): string => JSON.stringify(key.map((column) => row[column]));
  const inserted = [...columns.keys()].filter((column) => wasEmpty || column !== serial);
  const needsTypes = name in MEANINGS && dialectOf(tx) === 'postgres';
  const insert = bulkInsert((queries, rows: object[]) => queries.insertInto(name).values(rows as never));

  function toInsert(row: Row): object {
    const unknown = Object.keys(row).find((column) => !columns.has(column));
    if (unknown)
      throw new InputError(`The export has a column ${name}.${unknown} that this store lacks. Upgrade Cuecard.`);
    const typed = needsTypes ? forPostgres(row) : row;
    const values: Record<string, unknown> = {};
    for (const column of inserted) values[column] = typed[column] ?? null;
    for (const column of local) values[column] = 0;
    return values;
  }

  async function findStored(rows: Row[]): Promise<Map<string, Row>> {
    if (wasEmpty) return new Map();
    const matches = key.map((column) => among(column, rows));
    const found = await sql<Row>`select * from ${sql.id(name)} where ${sql.join(matches, sql` and `)}`.execute(tx);
    return new Map(found.rows.map((stored) => toArchived(stored, columns)).map((row) => [keyOf(row), row]));
  }

  function differences(stored: Row, archived: Row): string[] {
    const [a = stored, b = archived] = [stored, archived].map((row) => MEANINGS[name]?.(row));
    const all = Object.keys({ ...a, ...b });
    return all.filter((column) => a[column] !== b[column] && column !== serial && !loose.includes(column));
  }

  /** SQL seeds and changes agents without a word in the log, so only one that the log knows of can have moved on. */
  async function isExplained(row: Row): Promise<boolean> {
    if (name !== 'agent_definitions') return true;
    const entries = tx.selectFrom('cuecard_log').select('id').where('agent', '=', String(row.agent_definition_id));
    return (await entries.limit(1).executeTakeFirst()) !== undefined;
  }

  async function restore(rows: Row[], ahead: boolean): Promise<void> {
    const known = await findStored(rows);
    const missing: Row[] = [];
    for (const row of rows) {
      const stored = known.get(keyOf(row));
      const changed = stored ? differences(stored, row) : [];
      const isState = state === 'all' || (stored !== undefined && changed.every((column) => state.includes(column)));
      if (stored && changed.length === 0) tally.unchanged += 1;
      else if (ahead && isState && (await isExplained(row))) tally.superseded += 1;
      else if (stored) throw clash(table, row, changed);
      else missing.push(row);
    }
    await insert(tx, missing.map(toInsert));
    tally.added += missing.length;
  }

  return { table, tally, wasEmpty, restore };
}

/** True of every row that has one of these rows' values in the column. */
function among(column: string, rows: readonly Row[]): RawBuilder<unknown> {
  const values = new Set(rows.map((row) => row[column]));
  const tests = values.delete(undefined) ? [sql`${sql.id(column)} is null`] : [];
  if (values.size > 0) tests.push(sql`${sql.id(column)} in (${sql.join([...values])})`);
  return sql`(${sql.join(tests, sql` or `)})`;
}

function clash({ noun, key }: ArchivedTable, row: Row, columns: string[]): ConflictError {
  return new ConflictError(
    `The store already has the ${noun} ${key.map((column) => row[column]).join('@')}, with another ` +
      `${columns.join(', ')}. An import never overwrites, so nothing was restored. Restore into an empty store.`,
    { code: 'archive_clash' },
  );
}
