import { type ConnectedProcess, HEARTBEAT_MS, type StoreHandlers } from '../../contract/index.js';
import { readRevision } from './catalog/feed.js';
import type { Database } from './db/database.js';
import { bulkInsert, readPage } from './db/queries.js';
import type { Tables } from './db/tables.js';

const LISTED_MS = 10 * 60_000;

const upsert = bulkInsert('cuecard_processes', {
  onConflict: ['id'],
  replace: ['revision', 'seen_at'],
  ifSame: 'key_name',
});

export function processHandlers(db: Database): StoreHandlers['processes'] {
  let sweptAt = 0;
  return {
    identify: () => db.queries.selectFrom('cuecard_identity').select('id').executeTakeFirstOrThrow(),

    async report({ id, host, pid, revision, key = '' }) {
      const now = Date.now();
      await db.append((tx) => upsert(tx, [{ id, key_name: key, host, pid, revision, started_at: now, seen_at: now }]));
      if (now - sweptAt < LISTED_MS) return;
      sweptAt = now;
      const oldest = now - LISTED_MS;
      await db.append((tx) => tx.deleteFrom('cuecard_processes').where('seen_at', '<', oldest).execute());
    },

    async leave({ id, key = '' }) {
      await db.append((tx) =>
        tx.deleteFrom('cuecard_processes').where('id', '=', id).where('key_name', '=', key).execute(),
      );
    },

    list: (paging) =>
      db.read(async (tx) => {
        const revision = await readRevision(tx);
        const recent = tx.selectFrom('cuecard_processes').where('seen_at', '>=', Date.now() - LISTED_MS);
        const { items, next } = await readPage(recent.selectAll(), ['id', 'asc'], paging);
        return { items: items.map((row) => toProcess(row, revision)), next, revision };
      }),
  };
}

function toProcess(row: Tables['cuecard_processes'], storeRevision: number): ConnectedProcess {
  const { id, host, pid, revision, key_name: key } = row;
  return {
    id,
    host,
    pid,
    revision,
    ...(key ? { kind: 'client', key } : { kind: 'server' }),
    current: revision === storeRevision,
    connected: Date.now() - row.seen_at < 3 * HEARTBEAT_MS,
    startedAt: new Date(row.started_at).toISOString(),
    seenAt: new Date(row.seen_at).toISOString(),
  };
}
