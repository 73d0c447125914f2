import { type RawBuilder, sql } from 'kysely';
import type { Queries } from '../db/queries.js';
import { versionIn, withExactCopies } from './public-rows.js';
import { FORMAT } from './read-archive.js';
import { ARCHIVED, type ArchivedTable, readColumns, toArchived } from './tables.js';

const PAGE = 200;

type Stored = Record<string, unknown>;

/** A header, a line for each row, and a last line that counts them. Equal stores give equal bytes. */
export async function* writeArchive(tx: Queries, { runs }: { runs: boolean }): AsyncGenerator<string> {
  yield toLine({ cuecard: 'export', format: FORMAT, runs });
  let rows = 0;
  for (const table of ARCHIVED.filter(({ history }) => runs || history !== 'runs')) {
    const columns = await readColumns(tx, table);
    for await (const found of tx.dialect === 'sqlite' ? seek(tx, table) : scroll(tx, table, columns)) {
      // A dataset's copies of runs go only where runs do.
      const page = runs || table.name !== 'cuecard_dataset_rows' ? found : found.filter((row) => !row.from_run);
      rows += page.length;
      for (const stored of page) {
        const row = withExactCopies(toArchived(stored, columns));
        yield toLine({
          table: table.publicName ?? table.name,
          hash: table.name === 'prompt_templates' ? versionIn(row).hash : undefined,
          row,
        });
      }
    }
  }
  yield toLine({ end: true, rows });
}

function toLine(value: object): string {
  return `${JSON.stringify(value)}\n`;
}

function orderOf({ serial, key }: ArchivedTable): readonly string[] {
  return serial ? [serial] : key;
}

/** Triggers work out a prompt's highest number again, unless SQL has deleted the version that had it. */
function filterOf({ name }: ArchivedTable): RawBuilder<unknown> {
  if (name !== 'cuecard_changes') return sql`true`;
  return sql`kind = 'prompt' and highest_version >
    coalesce((select max(version) from prompt_templates as kept where kept.name = cuecard_changes.name or kept.prompt_template_id = cuecard_changes.name), 0)`;
}

/** SQLite's indexes are in byte order, so each page starts after the last. */
async function* seek(tx: Queries, table: ArchivedTable): AsyncGenerator<Stored[]> {
  const order = sql.join(orderOf(table).map((column) => sql.id(column)));
  for (let after = sql`true`; ; ) {
    const { rows } = await sql<Stored>`select * from ${sql.id(table.name)}
      where ${after} and ${filterOf(table)} order by ${order} limit ${PAGE}`.execute(tx);
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = sql`(${order}) > (${sql.join(orderOf(table).map((column) => last[column]))})`;
  }
}

/** Postgres's indexes follow a locale. So the table is sorted by bytes once, and a cursor hands out the result. */
async function* scroll(tx: Queries, table: ArchivedTable, types: Map<string, string>): AsyncGenerator<Stored[]> {
  const order = orderOf(table).map((column) =>
    /^(text|character)/.test(types.get(column) ?? '') ? sql`${sql.id(column)} collate "C"` : sql.id(column),
  );
  await sql`declare archive no scroll cursor for
    select * from ${sql.id(table.name)} where ${filterOf(table)} order by ${sql.join(order)}`.execute(tx);
  for (;;) {
    const { rows } = await sql<Stored>`fetch ${sql.lit(PAGE)} from archive`.execute(tx);
    if (rows.length === 0) break;
    yield rows;
  }
  await sql`close archive`.execute(tx);
}
