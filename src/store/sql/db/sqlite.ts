import { chmodSync, closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import type { QueryResult } from 'kysely';
import { messageOf, StoreError } from '../../../core/index.js';
import { boundedCache, remember } from '../../../data/index.js';
import { type Backend, LOCK_TIMEOUT_MS, type SqlConnection, type TransactionMode } from './backend.js';

const POLL_MS = 25;
const CACHED_STATEMENTS = 200;
const GROUP_WRITE = 0o020;

/** With `readonly`, the file is neither made nor changed. */
export async function openSqlite(path: string, { readonly = false } = {}): Promise<Backend> {
  const file = path === ':memory:' ? path : resolve(path);
  let db: Sqlite.Database | undefined;
  try {
    if (file !== ':memory:' && !readonly) createPrivately(file);
    // The driver's own wait for a lock would block the thread.
    const opened = new Sqlite(file, { timeout: 0, readonly });
    db = opened;
    if (!readonly && !opened.memory) await whenUnlocked(() => prepareFile(opened));
    return new SqliteBackend(opened);
  } catch (error) {
    db?.close();
    throw storeError(error, file);
  }
}

/** SQLite gives its `-wal` and `-shm` files the permissions of this one. */
function createPrivately(file: string): void {
  // Closing any handle on a file drops all of this process's locks on it, so one that exists is left alone.
  if (existsSync(file)) return;
  mkdirSync(dirname(file), { recursive: true });
  closeSync(openSync(file, 'a', 0o600));
}

/**
 * A file that another program made is about to hold runs, so it is closed to others too. That happens once, and spares a
 * group that may write, so that an operator's own choice stands.
 */
function prepareFile(db: Sqlite.Database): void {
  const isStore = db.prepare("select 1 from sqlite_master where name = 'cuecard_migrations'").get();
  for (const file of isStore ? [] : [db.name, `${db.name}-wal`, `${db.name}-shm`]) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats || stats.uid !== process.getuid?.() || (stats.mode & 0o077) === 0) continue;
    chmodSync(file, stats.mode & (stats.mode & GROUP_WRITE ? 0o770 : 0o700));
  }
  db.pragma('journal_mode = wal');
  // Erased runs would otherwise stay readable in the file's free pages.
  db.pragma('secure_delete = on');
  // Each checkpoint waits for the disk. At 16 MB, four times the default, a stream of runs waits much less in all.
  db.pragma('wal_autocheckpoint = 4000');
}

class SqliteBackend implements Backend {
  readonly dialect = 'sqlite';
  readonly #db: Sqlite.Database;
  readonly #statements = boundedCache<string, Sqlite.Statement>(CACHED_STATEMENTS);
  #lastInLine: Promise<void> = Promise.resolve();
  #synchronous: 'full' | 'normal' | undefined;

  constructor(db: Sqlite.Database) {
    this.#db = db;
  }

  async connect(mode?: TransactionMode): Promise<SqlConnection> {
    const release = await this.#explained(() => this.#take(mode));
    return {
      execute: (sql, parameters = []) => this.#explained(() => this.#run(sql, parameters)),
      release,
    };
  }

  watch(listener: () => void): () => void {
    if (this.#db.memory) return () => {};
    let seen: unknown;
    const timer = setInterval(() => {
      try {
        const version = this.#prepare('pragma data_version').pluck().get();
        if (version === seen) return;
        seen = version;
      } catch (error) {
        // A lock passes by itself. Any other fault is met, and reported, by the listener's own read.
        if (isLocked(error)) return;
      }
      listener();
    }, POLL_MS).unref();
    return () => clearInterval(timer);
  }

  async close(): Promise<void> {
    this.#db.close();
  }

  /** Waits for the one connection. A writer that finds the file locked gives it back, so that reads go on. */
  async #take(mode: TransactionMode | undefined): Promise<() => void> {
    const ahead = this.#lastInLine;
    let release = (): void => {};
    this.#lastInLine = new Promise((resolve) => {
      release = resolve;
    });
    await ahead;
    try {
      const synchronous = mode === 'append' ? 'normal' : 'full';
      if (mode !== 'read' && synchronous !== this.#synchronous) {
        this.#db.pragma(`synchronous = ${synchronous}`);
        this.#synchronous = synchronous;
      }
      if (mode) this.#prepare(mode === 'read' ? 'begin' : 'begin immediate').run();
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  #run<Row>(sql: string, parameters: readonly unknown[]): QueryResult<Row> {
    const statement = this.#prepare(sql);
    const values = parameters.map((value) => (typeof value === 'boolean' ? Number(value) : value));
    // The driver binds arguments faster than the items of an array.
    if (statement.reader) return { rows: statement.all(...values) as Row[] };
    return { rows: [], numAffectedRows: BigInt(statement.run(...values).changes) };
  }

  #prepare(sql: string): Sqlite.Statement {
    return remember(this.#statements, sql, () => this.#db.prepare(sql));
  }

  #explained<T>(attempt: () => T | Promise<T>): Promise<T> {
    return whenUnlocked(attempt).catch((error) => {
      throw storeError(error, this.#db.name);
    });
  }
}

async function whenUnlocked<T>(attempt: () => T | Promise<T>): Promise<T> {
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  for (let pause = 1; ; pause = Math.min(pause * 2, 16)) {
    try {
      return await attempt();
    } catch (error) {
      if (!isLocked(error) || performance.now() > deadline) throw error;
      await sleep(pause * (0.5 + Math.random()));
    }
  }
}

function isLocked(error: unknown): boolean {
  return error instanceof Sqlite.SqliteError && /^SQLITE_(BUSY|PROTOCOL)/.test(error.code);
}

function storeError(cause: unknown, file: string): StoreError {
  if (isLocked(cause)) {
    return new StoreError(
      `Another process has kept ${file} locked for ${LOCK_TIMEOUT_MS / 1000} s. End its transaction, then try again.`,
      { code: 'store_locked', retryable: true, cause },
    );
  }
  const kind = cause instanceof Sqlite.SqliteError ? cause.code : '';
  return new StoreError(`The SQLite store ${file} failed: ${messageOf(cause)}.`, {
    code: /^SQLITE_(TOOBIG|MISMATCH|CONSTRAINT_CHECK)/.test(kind) ? 'value_refused' : undefined,
    retryable: /^SQLITE_(FULL|IOERR)/.test(kind),
    cause,
  });
}
