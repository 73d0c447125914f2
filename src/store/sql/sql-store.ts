import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Store, StoreOptions } from '../store.js';
import { createCredentials, createKeyStore, createProcessStore } from './access/index.js';
import { createAgentStore } from './agents.js';
import { createArchiveStore } from './archive/index.js';
import type { Dialect } from './backend.js';
import { createCatalogFeed } from './catalog-feed.js';
import { Database } from './database.js';
import { createEvalStore, withEvalCopies } from './evals/index.js';
import { migrate, pendingScript } from './migrate.js';
import { createPromptStore } from './prompts/index.js';
import { createRolloutStore } from './rollouts/index.js';
import { createRunStore } from './runs/index.js';
import { createOutbox } from './sql-outbox.js';
import { createUpstreamIds } from './upstream-ids/index.js';

export async function openSqlStore(dialect: Dialect, url: string, options: StoreOptions): Promise<Store> {
  const db = await openDatabase(dialect, url, options);
  try {
    await migrate(db, { upgrade: dialect === 'sqlite' || options.migrate === true });
  } catch (error) {
    await db.close();
    throw error;
  }
  const address = dialect === 'sqlite' ? resolve(url) : url;
  const openReader = (): Promise<Database> => openDatabase(dialect, address, { ...options, readonly: true });
  return {
    kind: dialect,
    catalog: createCatalogFeed(db, options),
    prompts: createPromptStore(db),
    agents: createAgentStore(db),
    runs: withEvalCopies(createRunStore(db), db),
    rollouts: createRolloutStore(db),
    evals: createEvalStore(db),
    archive: createArchiveStore(db, url === ':memory:' ? undefined : openReader),
    outbox: createOutbox(db.queries),
    keys: createKeyStore(db),
    processes: createProcessStore(db),
    credentials: createCredentials(db),
    upstreamIds: createUpstreamIds(db),
    close: () => db.close(),
  };
}

export async function migrationScript(dialect: Dialect, url?: string): Promise<string> {
  if (url === undefined || (dialect === 'sqlite' && !existsSync(url))) return pendingScript(dialect);
  const db = await openDatabase(dialect, url, { readonly: true });
  return pendingScript(dialect, db).finally(() => db.close());
}

async function openDatabase(
  dialect: Dialect,
  url: string,
  options: StoreOptions & { readonly?: boolean },
): Promise<Database> {
  return new Database(
    dialect === 'postgres'
      ? (await import('./postgres.js')).openPostgres(url, options)
      : await (await import('./sqlite.js')).openSqlite(url, options),
  );
}
