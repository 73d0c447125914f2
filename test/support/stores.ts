import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, afterEach, describe } from 'vitest';
import { openStore, type Store, type StoreOptions } from '../../src/store/index.js';
import { dropDatabase, executeOnPostgres, freshDatabase, hasPostgres } from './postgres.js';

type Rows = Record<string, unknown>[];

export interface StoreFixture {
  kind: Store['kind'];
  /** The address of a new, empty store, which is removed after the suite. */
  freshUrl(): Promise<string>;
  /** Opens a store, a fresh one by default, and closes it after the test. */
  open(url?: string, options?: StoreOptions): Promise<Store>;
  /** Runs plain SQL as another program would. A lone SELECT gives its rows. */
  execute(url: string, script: string): Promise<Rows>;
}

interface StoreKind {
  kind: Store['kind'];
  available(): boolean;
  create(): Promise<string>;
  remove(url: string): Promise<void>;
  execute: StoreFixture['execute'];
  /** What `openStore` needs besides the URL. */
  options?: StoreOptions;
}

const sqlite: StoreKind = {
  kind: 'sqlite',
  available: () => true,
  create: async () => join(mkdtempSync(join(tmpdir(), 'cuecard-')), 'cuecard.db'),
  remove: async (path) => rmSync(join(path, '..'), { recursive: true, force: true }),
  async execute(path, script) {
    const db = new Sqlite(path);
    try {
      if (/^\s*select/i.test(script)) return db.prepare(script).all() as Rows;
      db.exec(script);
      return [];
    } finally {
      db.close();
    }
  },
};

const postgres: StoreKind = {
  kind: 'postgres',
  available: hasPostgres,
  create: freshDatabase,
  remove: dropDatabase,
  execute: executeOnPostgres,
};

/** Runs a suite on every kind of store. */
export function eachStore(suite: (fixture: StoreFixture) => void): void {
  for (const kind of [sqlite, postgres]) describeStore(kind, suite);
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

    async function freshUrl(): Promise<string> {
      const url = await kind.create();
      urls.push(url);
      return url;
    }

    async function open(url?: string, options?: StoreOptions): Promise<Store> {
      const store = await openStore(url ?? (await freshUrl()), { ...kind.options, ...options });
      stores.push(store);
      return store;
    }

    suite({ kind: kind.kind, freshUrl, open, execute: kind.execute });
  });
}
