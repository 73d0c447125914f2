import {
  type Compilable,
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type SelectQueryBuilder,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  sql,
} from 'kysely';
import type { Page } from '../../../contract/index.js';
import { remember } from '../../../data/index.js';
import type { Dialect, SqlConnection } from './backend.js';
import type { Tables, VersionRow } from './tables.js';

/** For each prompt's name, the rows that were last read with their hashes, by stamp. See `readVersions`. */
export type VersionCache = Map<string, Map<string, { row: VersionRow; hash: string }>>;

/** Builds and runs the queries of one database, or of one transaction in it. */
export type Queries = Kysely<Tables> & { readonly dialect: Dialect; readonly versionCache: VersionCache };

const PARTS = {
  sqlite: { Adapter: SqliteAdapter, Compiler: SqliteQueryCompiler, Introspector: SqliteIntrospector },
  postgres: { Adapter: PostgresAdapter, Compiler: PostgresQueryCompiler, Introspector: PostgresIntrospector },
};

/** Kysely as a query builder only: its own transactions do not take SQLite's write lock at the start. */
export function queryBuilder(dialect: Dialect, versionCache: VersionCache, execute: SqlConnection['execute']): Queries {
  const unsupported = (): never => {
    throw new Error('Use Database.read or Database.write, and page through large results.');
  };
  const connection: DatabaseConnection = {
    executeQuery: ({ sql, parameters }) => execute(sql, parameters),
    streamQuery: unsupported,
  };
  const driver: Driver = {
    init: async () => {},
    acquireConnection: async () => connection,
    releaseConnection: async () => {},
    beginTransaction: unsupported,
    commitTransaction: unsupported,
    rollbackTransaction: unsupported,
    destroy: async () => {},
  };
  const { Adapter, Compiler, Introspector } = PARTS[dialect];
  const kysely = new Kysely<Tables>({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new Adapter(),
      createQueryCompiler: () => new Compiler(),
      createIntrospector: (db) => new Introspector(db),
    },
  });
  return Object.assign(kysely, { dialect, versionCache });
}

/** Splits rows or keys so that each statement stays under both databases' limits on parameters. */
export function* chunks<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** A page's size and start, once the contract has checked them. */
export interface Paging {
  limit: number;
  cursor?: string;
}

/** Makes a page from up to `limit + 1` items; the extra one shows that there are more. */
export function toPage<T>(items: readonly T[], limit: number, cursorOf: (last: T) => string): Page<T> {
  const last = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), next: last === undefined ? null : cursorOf(last) };
}

/** One page of a selection, in falling order of a column that numbers its rows. */
export async function newestFirst<Tables, From extends keyof Tables, Row>(
  select: SelectQueryBuilder<Tables, From, Row>,
  column: keyof NoInfer<Row> & string,
  { limit, cursor }: Paging,
): Promise<Page<Row>> {
  const earlier = cursor === undefined ? select : select.where(sql.ref(column), '<', Number(cursor));
  const rows = await earlier
    .orderBy(sql.ref(column), 'desc')
    .limit(limit + 1)
    .execute();
  return toPage(rows as Row[], limit, (row) => String(row[column]));
}

const MOST_ROWS = 64;

/**
 * Makes an insert that is compiled once and then only bound, since compiling costs more than the insert itself. Rows
 * go in chunks whose sizes are powers of two, so that few statements are ever prepared, and a column is left out until
 * some row has a value for it. Every row must have the same keys in the same order, a column's default must be null,
 * and `build` may bind nothing but the rows.
 */
export function bulkInsert<Row extends object, Result>(
  build: (tx: Queries, rows: Row[]) => Compilable<Result>,
): (tx: Queries, rows: readonly Row[]) => Promise<Result[]> {
  const compiled = new Map<string, CompiledQuery<Result>>();
  /** The positions of the columns that have ever had a value. It only grows, so its size names it. */
  const used = new Set<number>();

  function statement(tx: Queries, sample: Row, size: number): CompiledQuery<Result> {
    return remember(compiled, `${tx.dialect} ${used.size} ${size}`, () => {
      // Compiled from blanks, so that no user content stays in memory with the statement.
      const columns = Object.keys(sample);
      const blank = Object.fromEntries([...used].map((position) => [columns[position], 0]));
      return build(tx, Array(size).fill(blank)).compile();
    });
  }

  function parametersOf(rows: readonly Row[]): unknown[] {
    const table: unknown[][] = rows.map((row) => Object.values(row));
    for (const position of table[0]?.keys() ?? []) {
      if (!used.has(position) && table.some((values) => values[position] !== null)) used.add(position);
    }
    const positions = [...used];
    const parameters: unknown[] = [];
    for (const values of table) for (const position of positions) parameters.push(values[position]);
    return parameters;
  }

  return async (tx, rows) => {
    const results: Result[] = [];
    for (let start = 0, size = MOST_ROWS; start < rows.length; start += size) {
      while (size > rows.length - start) size /= 2;
      const parameters = parametersOf(rows.slice(start, start + size));
      const query = { ...statement(tx, rows[start] as Row, size), parameters };
      results.push(...(await tx.executeQuery<Result>(query)).rows);
    }
    return results;
  };
}
