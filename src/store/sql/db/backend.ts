import type { QueryResult } from 'kysely';

export type Dialect = 'sqlite' | 'postgres';

/** `read` sees one snapshot. `append` is a `write` that a power cut, though not a crash, may undo. */
export type TransactionMode = 'read' | 'write' | 'append';

/** How long a change waits for another process's lock. */
export const LOCK_TIMEOUT_MS = 30_000;

/**
 * All that differs between the two drivers. Both throw only `StoreError`, bind booleans, and give counts as numbers
 * and JSON and timestamps as text.
 */
export interface Backend {
  readonly dialect: Dialect;
  /** The schemas that a Postgres URL names, as a value of `search_path`. */
  readonly searchPath?: string;
  /** A connection that is the caller's alone until released: inside a new transaction, or on SQLite with no mode in none. */
  connect(mode?: TransactionMode): Promise<SqlConnection>;
  /** Calls `listener` when another connection may have changed the catalog. Returns a function that stops it. */
  watch(listener: () => void): () => void;
  close(): Promise<void>;
}

export interface SqlConnection {
  execute<Row>(sql: string, parameters?: readonly unknown[]): Promise<QueryResult<Row>>;
  release(): void;
}
