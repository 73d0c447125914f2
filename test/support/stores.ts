import { afterAll, afterEach, assert, describe } from 'vitest';
import type { RunningServer } from '../../src/server/index.js';
import { openStore, type Store, type StoreOptions } from '../../src/store/index.js';
import { dropDatabase, executeOnPostgres, freshDatabase, hasPostgres } from './postgres.js';
import { emptyFile, executeOnSqlite, migrated, newIdentity, removeFile, storeFile } from './sqlite.js';

type Rows = Record<string, unknown>[];

export interface StoreFixture {
  kind: Store['kind'];
  /** What opens a remote store. */
  key?: string;
  /** The address of a new store, which is removed after the suite. It has its tables already, unless `empty`. */
  freshUrl(options?: { empty?: boolean }): Promise<string>;
  /** Opens a store, a fresh one by default, and closes it after the test. */
  open(url?: string, options?: StoreOptions): Promise<Store>;
  /** Runs plain SQL as another program would. A lone SELECT gives its rows. */
  execute(url: string, script: string): Promise<Rows>;
}

interface StoreKind {
  kind: Store['kind'];
  available(): boolean;
  /** A database with no tables, or a new store. */
  create(empty: boolean): Promise<string>;
  remove(url: string): Promise<void>;
  execute: StoreFixture['execute'];
  /** What `openStore` needs besides the URL. */
  options?: StoreOptions;
}

const sqlite: StoreKind = {
  kind: 'sqlite',
  available: () => true,
  create: async (empty) => (empty ? emptyFile() : storeFile()),
  remove: async (path) => removeFile(path),
  execute: async (path, script) => executeOnSqlite(path, script),
};

let originalDatabase: Promise<string> | undefined;

const postgres: StoreKind = {
  kind: 'postgres',
  available: hasPostgres,
  async create(empty) {
    if (empty) return freshDatabase();
    originalDatabase ??= freshDatabase().then(migrated);
    const url = await freshDatabase(await originalDatabase);
    await executeOnPostgres(url, newIdentity());
    return url;
  },
  remove: dropDatabase,
  execute: executeOnPostgres,
};

const REMOTE_KEY = 'the-admin-key-of-a-remote-test-store';
const servers = new Map<string, { server: RunningServer; path: string }>();
const served = (url: string) => servers.get(url) ?? assert.fail(`No test server is at ${url}.`);

/** A real server on a SQLite file, reached over loopback with an admin key. */
const remote: StoreKind = {
  kind: 'remote',
  available: () => true,
  options: { key: REMOTE_KEY },
  async create(empty) {
    const { startServer } = await import('../../src/server/index.js');
    const path = await sqlite.create(empty);
    const server = await startServer({ url: path, port: 0, adminKey: REMOTE_KEY, logLevel: 'silent' });
    servers.set(server.url, { server, path });
    return server.url;
  },
  async remove(url) {
    await served(url).server.close();
    await sqlite.remove(served(url).path);
  },
  execute: (url, script) => sqlite.execute(served(url).path, script),
};

/** Runs a suite on every kind of store. */
export function eachStore(suite: (fixture: StoreFixture) => void): void {
  for (const kind of [sqlite, postgres, remote]) describeStore(kind, suite);
}

/** Runs a suite that is about the databases themselves. */
export function eachSqlStore(suite: (fixture: StoreFixture) => void): void {
  for (const kind of [sqlite, postgres]) describeStore(kind, suite);
}

function describeStore(kind: StoreKind, suite: (fixture: StoreFixture) => void): void {
  describe.skipIf(!kind.available())(`on ${kind.kind}`, () => {
    const urls: string[] = [];
    const stores: Store[] = [];
    afterEach(() => Promise.all(stores.splice(0).map((store) => store.close())));
    afterAll(() => Promise.all(urls.map(kind.remove)));

    async function freshUrl({ empty = false } = {}): Promise<string> {
      const url = await kind.create(empty);
      urls.push(url);
      return url;
    }

    async function open(url?: string, options?: StoreOptions): Promise<Store> {
      const store = await openStore(url ?? (await freshUrl()), { ...kind.options, ...options });
      stores.push(store);
      return store;
    }

    suite({ kind: kind.kind, key: kind.options?.key, freshUrl, open, execute: kind.execute });
  });
}
