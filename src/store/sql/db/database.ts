import { setTimeout as sleep } from 'node:timers/promises';
import { CompiledQuery, sql } from 'kysely';
import { StoreError } from '../../../core/index.js';
import { type Backend, type Dialect, LOCK_TIMEOUT_MS, type SqlConnection, type TransactionMode } from './backend.js';
import { type Queries, queryBuilder, type VersionCache } from './queries.js';

/** Must use only `tx`: SQLite has one connection, so any other query would wait for this transaction for ever. */
type Work<T> = (tx: Queries) => Promise<T>;

interface TransactionOptions {
  end?: 'commit' | 'rollback';
  /** It does not take a connection before this resolves. */
  turn?: Promise<unknown>;
}

/** An open SQLite or Postgres database. */
export class Database {
  readonly dialect: Dialect;
  readonly searchPath: string | undefined;
  /** For statements that stand alone. On Postgres each gets a transaction, which sets its schema. */
  readonly queries: Queries;
  readonly #backend: Backend;
  readonly #versionCache: VersionCache = new Map();
  readonly #listeners = new Set<() => void>();
  readonly #pending = new Set<Promise<unknown>>();
  #lastChange: Promise<unknown> | undefined;
  #stopWatching: (() => void) | undefined;
  #closing: Promise<void> | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
    this.dialect = backend.dialect;
    this.searchPath = backend.searchPath;
    this.queries = queryBuilder(this.dialect, this.#versionCache, (text, parameters) =>
      this.dialect === 'postgres'
        ? this.write((tx) => tx.executeQuery(CompiledQuery.raw(text, [...(parameters ?? [])])))
        : this.#withConnection(undefined, (connection) => connection.execute(text, parameters)),
    );
  }

  /** Reads from one snapshot. */
  read<T>(work: Work<T>): Promise<T> {
    return this.#transaction('read', work);
  }

  /** All or nothing, and on disk when it resolves. On Postgres other writers run beside it, at `READ COMMITTED`. */
  write<T>(work: Work<T>): Promise<T> {
    return this.#transaction('write', work);
  }

  /** A `write` for records that come in bulk: SQLite does not block the thread until the disk confirms it. */
  append<T>(work: Work<T>): Promise<T> {
    return this.#transaction('append', work);
  }

  /**
   * A `write` that runs alone among all changes to prompts, labels, agents and rollouts, plain SQL included.
   * A dry run executes the real code, then rolls back.
   */
  async changeCatalog<T>(work: Work<T>, { dryRun = false } = {}): Promise<T> {
    const options = { end: dryRun ? 'rollback' : 'commit' } as const;
    const result = await (this.dialect === 'postgres'
      ? this.#underCatalogLock(work, options)
      : this.#transaction('write', work, options));
    if (!dryRun) this.#notifyListeners();
    return result;
  }

  watch(listener: () => void): () => void {
    if (this.#closing) return () => {};
    this.#listeners.add(listener);
    this.#stopWatching ??= this.#backend.watch(() => this.#notifyListeners());
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size === 0) this.#unwatch();
    };
  }

  /** Lets the work that has begun finish, and refuses any more. */
  close(): Promise<void> {
    this.#listeners.clear();
    this.#unwatch();
    this.#closing ??= Promise.allSettled(this.#pending).then(() => this.#backend.close());
    return this.#closing;
  }

  /** Changes wait in line here first, or a burst of them would hold every connection while waiting for the lock. */
  #underCatalogLock<T>(work: Work<T>, options: TransactionOptions): Promise<T> {
    const locked: Work<T> = async (tx) => {
      await sql.raw(`set local lock_timeout = ${LOCK_TIMEOUT_MS}; select from cuecard_revision for update`).execute(tx);
      return work(tx);
    };
    const turn =
      this.#lastChange && Promise.race([this.#lastChange, sleep(LOCK_TIMEOUT_MS, undefined, { ref: false })]);
    const change = this.#transaction('write', locked, { ...options, turn });
    const ended = Promise.allSettled([change]).then(() => {
      if (this.#lastChange === ended) this.#lastChange = undefined;
    });
    this.#lastChange = ended;
    return change;
  }

  #unwatch(): void {
    this.#stopWatching?.();
    this.#stopWatching = undefined;
  }

  #notifyListeners(): void {
    for (const listener of this.#listeners) queueMicrotask(listener);
  }

  #transaction<T>(mode: TransactionMode, work: Work<T>, { end = 'commit', turn }: TransactionOptions = {}): Promise<T> {
    const transact = async (connection: SqlConnection): Promise<T> => {
      try {
        const result = await work(queryBuilder(this.dialect, this.#versionCache, connection.execute));
        await connection.execute(end);
        return result;
      } catch (error) {
        // Some failures have ended the transaction already, and the first error is the one that explains them.
        await connection.execute('rollback').catch(() => {});
        throw error;
      }
    };
    return this.#withConnection(mode, transact, turn);
  }

  async #withConnection<T>(
    mode: TransactionMode | undefined,
    use: (connection: SqlConnection) => Promise<T>,
    turn?: Promise<unknown>,
  ): Promise<T> {
    if (this.#closing) throw new StoreError('The store is closed. Open it again to use it.', { code: 'store_closed' });
    const connected = turn ? turn.then(() => this.#backend.connect(mode)) : this.#backend.connect(mode);
    const task = connected.then((connection) => use(connection).finally(connection.release));
    this.#pending.add(task);
    try {
      return await task;
    } finally {
      this.#pending.delete(task);
    }
  }
}
