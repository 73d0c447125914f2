import {
  type DatabaseConnection,
  type Driver,
  Kysely,
  PostgresAdapter,
  PostgresIntrospector,
  PostgresQueryCompiler,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type { Connection, Dialect } from './backend.js';
import type { Tables } from './tables.js';

export type Queries = Kysely<Tables>;

const PARTS = {
  sqlite: { Adapter: SqliteAdapter, Compiler: SqliteQueryCompiler, Introspector: SqliteIntrospector },
  postgres: { Adapter: PostgresAdapter, Compiler: PostgresQueryCompiler, Introspector: PostgresIntrospector },
};

/** Kysely as a query builder only: its own transactions do not take SQLite's write lock at the start. */
export function queryBuilder(dialect: Dialect, execute: Connection['execute']): Queries {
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
  return new Kysely<Tables>({
    dialect: {
      createDriver: () => driver,
      createAdapter: () => new Adapter(),
      createQueryCompiler: () => new Compiler(),
      createIntrospector: (db) => new Introspector(db),
    },
  });
}

export function dialectOf(queries: Queries): Dialect {
  return queries.introspection instanceof PostgresIntrospector ? 'postgres' : 'sqlite';
}

/** Splits rows or keys so that each statement stays under both databases' limits on parameters. */
export function* chunks<T>(items: readonly T[], size = 500): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}
