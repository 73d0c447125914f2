import { type RawBuilder, sql } from 'kysely';
import type { ArchiveText, RestoredTable } from '../../../contract/index.js';
import { ConflictError, InputError } from '../../../core/index.js';
import { fillLabelHashes } from '../catalog/labels.js';
import { withoutWebhooks } from '../catalog/outbox.js';
import { noteDeletedVersions, numberTaken, readUsedNumbers } from '../catalog/version-numbers.js';
import { bulkInsert, type Queries } from '../db/queries.js';
import { countStoredRuns } from '../migrations/0018-costs.js';
import { lockTotals, recountPieces } from '../runs/index.js';
import { upgradeFormat1 } from './format-1.js';
import { comparableAgent, comparableVersion, forPostgres, versionIn } from './public-rows.js';
import { readArchive } from './read-archive.js';
import { type ArchivedRow, type ArchivedTable, readColumns, toArchived } from './tables.js';

/** Call it inside `changeCatalog`. */
export async function restoreArchive(tx: Queries, archive: ArchiveText): Promise<RestoredTable[]> {
  const restorers = new Map<ArchivedTable, TableRestorer>();

  function isAhead({ history }: ArchivedTable): boolean {
    const events = [...restorers.values()].filter(({ table }) => table.events && table.history === history);
    return events.some(({ tally }) => tally.unchanged > 0) && events.every(({ tally }) => tally.added === 0);
  }

  await withoutWebhooks(tx, async () => {
    for await (const { table, rows } of upgradeFormat1(tx, readArchive(archive))) {
      let restorer = restorers.get(table);
      if (!restorer) {
        if (table.history === 'runs') await lockTotals(tx);
        restorer = table.name === 'cuecard_changes' ? highestVersionRestorer(tx, table) : await openRestorer(tx, table);
        restorers.set(table, restorer);
      }
      await restorer.restore(rows, isAhead(table));
    }
  });

  for (const { table, tally, wasEmpty } of restorers.values()) {
    if (tally.added === 0) continue;
    if (table.serial && tx.dialect === 'postgres') await advanceSequence(tx, table.name, table.serial);
    if (table.name === 'cuecard_runs' && !wasEmpty) {
      await recountSetups(tx);
      await recountPieces(tx);
    }
  }
  const restored = new Set(Array.from(restorers.keys(), ({ name }) => name));
  // An export from before costs were totalled has only the runs.
  if (restored.has('cuecard_runs') && !restored.has('cuecard_costs')) {
    for (const statement of countStoredRuns(tx.dialect)) await sql.raw(statement).execute(tx);
  }
  await fillLabelHashes(tx);
  await noteDeletedVersions(tx);
  return Array.from(restorers.values(), ({ table, tally }) => ({ ...tally, table: table.publicName ?? table.name }));
}

/** A version's number is never used again, even if SQL deleted the version. Of two highest numbers the higher holds. */
function highestVersionRestorer(tx: Queries, table: ArchivedTable): TableRestorer {
  const tally = { table: table.name, added: 0, unchanged: 0, superseded: 0 };
  return {
    table,
    tally,
    wasEmpty: false,
    async restore(rows) {
      for (const { name, highest_version } of rows) {
        const { numAffectedRows } =
          await sql`insert into cuecard_changes values ('prompt', ${name}, 0, ${highest_version})
          on conflict (kind, name) do update set highest_version = excluded.highest_version
          where cuecard_changes.highest_version < excluded.highest_version`.execute(tx);
        tally[numAffectedRows ? 'added' : 'unchanged'] += 1;
      }
    },
  };
}

/** Unlike SQLite, Postgres does not notice rows that bring their own numbers. */
async function advanceSequence(tx: Queries, table: string, column: string): Promise<void> {
  const sequence = sql`pg_get_serial_sequence(${table}, ${column})`;
  await sql`select setval(${sequence}, greatest(max(${sql.id(column)}), pg_sequence_last_value(${sequence})))
    from ${sql.id(table)}`.execute(tx);
}

/** A setup is deleted with the last of its runs, which may now come from both stores. */
async function recountSetups(tx: Queries): Promise<void> {
  await sql`update cuecard_run_setups set runs = counted.runs
    from (select setup_hash, count(*) as runs from cuecard_runs group by setup_hash) as counted
    where counted.setup_hash = cuecard_run_setups.hash`.execute(tx);
}

export interface TableRestorer {
  readonly table: ArchivedTable;
  readonly tally: RestoredTable;
  readonly wasEmpty: boolean;
  /** `ahead`: the store has every event of the archive's, so where its state differs, its own is the later one. */
  restore(rows: ArchivedRow[], ahead: boolean): Promise<void>;
}

const COMPARABLE: Partial<Record<string, (row: ArchivedRow) => ArchivedRow>> = {
  prompt_templates: comparableVersion,
  agent_definitions: comparableAgent,
};

async function openRestorer(tx: Queries, table: ArchivedTable): Promise<TableRestorer> {
  const { name, key, serial, state = [], loose = [], local = [] } = table;
  const columns = await readColumns(tx, table);
  const wasEmpty = (await sql`select 1 from ${sql.id(name)} limit 1`.execute(tx)).rows.length === 0;
  const tally = { table: name, added: 0, unchanged: 0, superseded: 0 };
  const keyOf = (row: ArchivedRow): string => JSON.stringify(key.map((column) => row[column]));
  const inserted = [...columns.keys()].filter((column) => wasEmpty || column !== serial);
  const needsTypes = name in COMPARABLE && tx.dialect === 'postgres';
  const insert = bulkInsert(name);

  function toInsert(row: ArchivedRow): object {
    const unknown = Object.keys(row).find((column) => !columns.has(column));
    if (unknown)
      throw new InputError(`The export has a column ${name}.${unknown} that this store lacks. Upgrade Cuecard.`);
    const typed = needsTypes ? forPostgres(row) : row;
    const values: Record<string, unknown> = {};
    for (const column of inserted) values[column] = typed[column] ?? null;
    for (const column of local) values[column] = 0;
    return values;
  }

  async function findStored(rows: ArchivedRow[]): Promise<Map<string, ArchivedRow>> {
    if (wasEmpty) return new Map();
    const matches = key.map((column) => among(column, rows));
    const found = await sql<ArchivedRow>`select * from ${sql.id(name)} where ${sql.join(matches, sql` and `)}`.execute(
      tx,
    );
    return new Map(found.rows.map((stored) => toArchived(stored, columns)).map((row) => [keyOf(row), row]));
  }

  function differences(stored: ArchivedRow, archived: ArchivedRow): string[] {
    const [a = stored, b = archived] = [stored, archived].map((row) => COMPARABLE[name]?.(row));
    const all = Object.keys({ ...a, ...b });
    return all.filter((column) => a[column] !== b[column] && column !== serial && !loose.includes(column));
  }

  /** SQL seeds and changes agents without a log entry, so only one that the log knows of can have moved on. */
  async function isExplained(row: ArchivedRow): Promise<boolean> {
    if (name !== 'agent_definitions') return true;
    const entries = tx.selectFrom('cuecard_log').select('id').where('agent', '=', String(row.agent_definition_id));
    return (await entries.limit(1).executeTakeFirst()) !== undefined;
  }

  async function restore(rows: ArchivedRow[], ahead: boolean): Promise<void> {
    const known = await findStored(rows);
    const missing: ArchivedRow[] = [];
    for (const row of rows) {
      const stored = known.get(keyOf(row));
      const changed = stored ? differences(stored, row) : [];
      const isState = state === 'all' || (stored !== undefined && changed.every((column) => state.includes(column)));
      if (stored && changed.length === 0) tally.unchanged += 1;
      else if (ahead && isState && (await isExplained(row))) tally.superseded += 1;
      else if (stored) throw clash(table, row, changed);
      else missing.push(row);
    }
    if (name === 'prompt_templates') await refuseTakenNumbers(tx, missing);
    await insert(tx, missing.map(toInsert) as never[]);
    tally.added += missing.length;
  }

  return { table, tally, wasEmpty, restore };
}

/** A deleted version may come back from an export. Another, which was made at another time, may not take its number. */
async function refuseTakenNumbers(tx: Queries, rows: readonly ArchivedRow[]): Promise<void> {
  const usedBy = await readUsedNumbers(
    tx,
    rows.map(({ name }) => String(name)),
  );
  for (const row of rows) {
    const [name, version] = [String(row.name), Number(row.version)];
    const created_at = usedBy(name).deleted.get(version);
    if (created_at && versionIn({ ...row, created_at }).createdAt !== versionIn(row).createdAt)
      throw numberTaken(name, version);
  }
}

/** True of every row that has one of these rows' values in the column. */
function among(column: string, rows: readonly ArchivedRow[]): RawBuilder<unknown> {
  const values = new Set(rows.map((row) => row[column]));
  const tests = values.delete(undefined) ? [sql`${sql.id(column)} is null`] : [];
  if (values.size > 0) tests.push(sql`${sql.id(column)} in (${sql.join([...values])})`);
  return sql`(${sql.join(tests, sql` or `)})`;
}

function clash({ noun, key }: ArchivedTable, row: ArchivedRow, columns: string[]): ConflictError {
  return new ConflictError(
    `The store already has the ${noun} ${key.map((column) => row[column]).join('@')}, with another ` +
      `${columns.join(', ')}. An import never overwrites, so nothing was restored. Restore into an empty store.`,
    { code: 'archive_clash' },
  );
}
