import { sql } from 'kysely';
import { dialectOf, type Queries } from '../query-builder.js';
import type { ArchivedTable, Row, Value } from './tables.js';

/** The archived columns of a table, in order of name, with their types in this database. */
export async function readColumns(tx: Queries, table: ArchivedTable): Promise<Map<string, string>> {
  type Column = { name: string; type: string };
  const query =
    dialectOf(tx) === 'sqlite'
      ? sql<Column>`select name, lower(type) as type from pragma_table_info(${table.name})`
      : sql<Column>`select attname as name, atttypid::regtype::text as type from pg_attribute
          where attrelid = ${table.name}::regclass and attnum > 0 and not attisdropped`;
  const { rows } = await query.execute(tx);
  return new Map(
    rows
      .filter(({ name }) => (table.columns?.includes(name) ?? true) && !table.local?.includes(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, type }) => [name, type]),
  );
}

/** A row in the form that both databases share. */
export function toArchived(stored: Record<string, unknown>, columns: ReadonlyMap<string, string>): Row {
  const row: Row = {};
  for (const [column, type] of columns) {
    const value = stored[column];
    if (value == null) continue;
    if (type === 'boolean' && (value === 0 || value === 1)) row[column] = value === 1;
    else row[column] = value instanceof Uint8Array ? String(value) : (value as Value);
  }
  return row;
}
