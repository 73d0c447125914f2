import { sql } from 'kysely';
import type { ArchiveText, RestoredTable } from '../../archive-store.js';
import { dialectOf, type Queries } from '../query-builder.js';
import { lockTotals } from '../runs/index.js';
import { withoutAnnouncing } from '../sql-outbox.js';
import { readArchive } from './read-archive.js';
import { openRestorer, type TableRestorer } from './table-restorer.js';
import type { ArchivedTable } from './tables.js';

/** Call it inside `changeCatalog`. */
export async function restoreArchive(tx: Queries, archive: ArchiveText): Promise<RestoredTable[]> {
  const restorers = new Map<ArchivedTable, TableRestorer>();

  function isAhead({ history }: ArchivedTable): boolean {
    const events = [...restorers.values()].filter(({ table }) => table.events && table.history === history);
    return events.some(({ tally }) => tally.unchanged > 0) && events.every(({ tally }) => tally.added === 0);
  }

  await withoutAnnouncing(tx, async () => {
    for await (const { table, rows } of readArchive(archive)) {
      let restorer = restorers.get(table);
      if (!restorer) {
        if (table.history === 'runs') await lockTotals(tx);
        restorer = table.name === 'cuecard_changes' ? numberKeeper(tx, table) : await openRestorer(tx, table);
        restorers.set(table, restorer);
      }
      await restorer.restore(rows, isAhead(table));
    }
  });

  for (const { table, tally, wasEmpty } of restorers.values()) {
    if (tally.added === 0) continue;
    if (table.serial && dialectOf(tx) === 'postgres') await advanceSequence(tx, table.name, table.serial);
    if (table.name === 'observability_events' && !wasEmpty) await recountSetups(tx);
  }
  return Array.from(restorers.values(), ({ tally }) => tally);
}

/** A version's number is never used again, even if SQL deleted the version. Of two highest numbers the higher holds. */
function numberKeeper(tx: Queries, table: ArchivedTable): TableRestorer {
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
    from (select setup_hash, count(*) as runs from observability_events group by setup_hash) as counted
    where counted.setup_hash = cuecard_run_setups.hash`.execute(tx);
}
