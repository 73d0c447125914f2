import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  type Insertable,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  type RawBuilder,
  type SelectQueryBuilder,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type StringReference,
  sql,
} from 'kysely';
import type { Page } from '../../../contract/index.js';
import { type JsonObject, remember } from '../../../data/index.js';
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

/** The rows that have one of `values` in a column, however many values there are. Without `values`, all rows. */
export async function selectAmong<Tables, From extends keyof Tables, Row>(
  select: SelectQueryBuilder<Tables, From, Row>,
  column: NoInfer<StringReference<Tables, From>>,
  values: Iterable<string> | undefined,
): Promise<Row[]> {
  if (!values) return select.execute() as Promise<Row[]>;
  const parts: unknown[][] = [];
  for (const chunk of chunks([...new Set(values)]))
    parts.push(await select.where(sql.ref(column), 'in', chunk).execute());
  return parts.flat() as Row[];
}

/** Makes a page from up to `limit + 1` items; the extra one shows that there are more. */
export function toPage<T>(items: readonly T[], limit: number, cursorOf: (last: T) => string): Page<T> {
  const last = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), next: last === undefined ? null : cursorOf(last) };
}

/** One page of a selection, in the order of a column whose values are unique. The last one is the next cursor. */
export async function readPage<Tables, From extends keyof Tables, Row>(
  select: SelectQueryBuilder<Tables, From, Row>,
  [column, order]: [keyof NoInfer<Row> & string, 'asc' | 'desc'],
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Page<Row>> {
  const rest = cursor === undefined ? select : select.where(sql.ref(column), order === 'asc' ? '>' : '<', cursor);
  const rows = await rest
    .orderBy(sql.ref(column), order)
    .limit(limit + 1)
    .execute();
  return toPage(rows as Row[], limit, (row) => String(row[column]));
}

/**
 * How many of the rows that are left go in one insert. SQLite keeps statements prepared, so it gets few sizes: powers
 * of two. On Postgres each statement is a round trip, often under a lock, so it gets all that its parameters allow.
 */
const ROWS_AT_ONCE = {
  sqlite: (left: number) => Math.min(2 ** Math.floor(Math.log2(left)), 64),
  postgres: (left: number) => Math.min(left, 500),
};

interface InsertOptions<Column extends string> {
  /** `skip` leaves a row that exists as it is. Otherwise, the key by which it is found and updated. */
  onConflict?: 'skip' | Column[];
  /** The columns that an update overwrites, and those that it adds to. */
  replace?: Column[];
  add?: Column[];
  /** Update only a row that has the same value in this column. */
  ifSame?: Column;
  /** Give this column of each row that was written. */
  returning?: Column;
}

function compileInsert(tx: Queries, table: string, rows: JsonObject[], options: InsertOptions<string>): CompiledQuery {
  const { onConflict, replace = [], add = [], ifSame, returning } = options;
  const stored = (column: string): RawBuilder<unknown> => sql.id(table, column);
  const given = (column: string): RawBuilder<unknown> => sql.id('excluded', column);
  const changes = Object.fromEntries([
    ...replace.map((column) => [column, given(column)]),
    ...add.map((column) => [column, sql`${stored(column)} + ${given(column)}`]),
  ]);
  let insert = (tx as unknown as Kysely<Record<string, JsonObject>>).insertInto(table).values(rows);
  if (onConflict) {
    insert = insert.onConflict((conflict) => {
      if (onConflict === 'skip') return conflict.doNothing();
      const update = conflict.columns(onConflict).doUpdateSet(changes);
      return ifSame ? update.where(stored(ifSame), '=', given(ifSame)) : update;
    });
  }
  return (returning ? insert.returning(returning) : insert).compile();
}

/** A Postgres insert of one row, as an insert of this many. */
function withRows(single: CompiledQuery, count: number): CompiledQuery {
  let position = 0;
  const tuples = Array.from({ length: count }, () => `(${single.parameters.map(() => `$${++position}`)})`);
  return { ...single, sql: single.sql.replace(/\(\$1\b[^)]*\)/, () => tuples.join()) };
}

/**
 * Makes an insert that is compiled once and then only bound, since compiling costs more than the insert itself. A
 * column is left out until some row has a value for it. Every row must have the same keys in the same order, and a
 * column's default must be null.
 */
export function bulkInsert<Table extends keyof Tables, Row extends Insertable<Tables[Table]> & object>(
  table: Table,
  options: InsertOptions<keyof Tables[Table] & string> = {},
): (tx: Queries, rows: readonly Row[]) => Promise<JsonObject[]> {
  const compiled = new Map<string, CompiledQuery>();
  /** The positions of the columns that have ever had a value. It only grows, so its size names it. */
  const used = new Set<number>();

  function statement(tx: Queries, sample: Row, size: number): CompiledQuery {
    if (tx.dialect === 'postgres' && size > 1) return withRows(statement(tx, sample, 1), size);
    return remember(compiled, `${tx.dialect} ${used.size} ${size}`, () => {
      // Compiled from blanks, so that no user content stays in memory with the statement.
      const columns = Object.keys(sample);
      const blank = Object.fromEntries([...used].map((position) => [columns[position], 0]));
      return compileInsert(tx, table, Array(size).fill(blank), options);
    });
  }

  function parametersOf(rows: readonly Row[]): unknown[] {
    const matrix: unknown[][] = rows.map((row) => Object.values(row));
    for (const position of matrix[0]?.keys() ?? []) {
      if (!used.has(position) && matrix.some((values) => values[position] !== null)) used.add(position);
    }
    const positions = [...used];
    const parameters: unknown[] = [];
    for (const values of matrix) for (const position of positions) parameters.push(values[position]);
    return parameters;
  }

  return async (tx, rows) => {
    const results: JsonObject[] = [];
    for (let start = 0, size = 0; start < rows.length; start += size) {
      size = ROWS_AT_ONCE[tx.dialect](rows.length - start);
      const parameters = parametersOf(rows.slice(start, start + size));
      const query = { ...statement(tx, rows[start] as Row, size), parameters };
      results.push(...(await tx.executeQuery<JsonObject>(query)).rows);
    }
    return results;
  };
}
