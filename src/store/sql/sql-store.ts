import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { StoreDriver, StoreOptions } from '../../contract/index.js';
import { archiveHandlers } from './archive/index.js';
import { createCatalogFeed } from './catalog/feed.js';
import { createOutbox } from './catalog/outbox.js';
import { datasetHandlers } from './datasets/index.js';
import type { Dialect } from './db/backend.js';
import { Database } from './db/database.js';
import { evalHandlers } from './evals.js';
import { createCredentials, keyHandlers } from './keys.js';
import { migrate, pendingScript } from './migrate.js';
import { processHandlers } from './processes.js';
import { agentHandlers } from './prompts/agents.js';
import { promptHandlers } from './prompts/index.js';
import { recordPair, rolloutHandlers } from './rollouts/index.js';
import { acceptRowIds } from './row-ids.js';
import { runHandlers } from './runs/index.js';
import { createUpstreamIds } from './upstream-ids.js';
import { queueHandlers, recordScore, scorerHandlers } from './work/index.js';

export async function openSqlStore(dialect: Dialect, url: string, options: StoreOptions): Promise<StoreDriver> {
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
    handlers: acceptRowIds(db, {
      prompts: promptHandlers(db),
      agents: agentHandlers(db),
      runs: runHandlers(db),
      rollouts: rolloutHandlers(db),
      evals: evalHandlers(db),
      scorers: scorerHandlers(db),
      queues: queueHandlers(db, { score: recordScore, shadow: recordPair }),
      datasets: datasetHandlers(db),
      keys: keyHandlers(db),
      archive: archiveHandlers(db, url === ':memory:' ? undefined : openReader),
      processes: processHandlers(db),
    }),
    outbox: createOutbox(db.queries),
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
      ? (await import('./db/postgres.js')).openPostgres(url, options)
      : await (await import('./db/sqlite.js')).openSqlite(url, options),
  );
}
