import { InputError } from '../../../core/index.js';
import { checkInteger, checkKeys, checkText, optionalText, pageLimit, toPage } from '../../arguments.js';
import { type ConnectedProcess, HEARTBEAT_MS, type ProcessStore } from '../../process-store.js';
import { readRevision } from '../catalog-feed.js';
import type { Database } from '../database.js';
import type { AccessTables } from './tables.js';

const LISTED_MS = 10 * 60_000;

export function createProcessStore(db: Database): ProcessStore {
  let sweptAt = 0;
  return {
    async report(report) {
      checkKeys(report, 'The report', ['id', 'host', 'pid', 'revision', 'key']);
      const now = Date.now();
      const news = { revision: checkInteger(report.revision, 'revision', 0), seen_at: now };
      const row = {
        ...news,
        id: checkShort(report.id, 'id'),
        key_name: optionalText(report.key, 'key') ?? '',
        host: checkShort(report.host, 'host'),
        pid: checkInteger(report.pid, 'pid', 0),
        started_at: now,
      };
      await db.append((tx) =>
        tx
          .insertInto('cuecard_processes')
          .values(row)
          .onConflict((conflict) =>
            conflict.column('id').doUpdateSet(news).where('cuecard_processes.key_name', '=', row.key_name),
          )
          .execute(),
      );
      if (now - sweptAt < LISTED_MS) return;
      sweptAt = now;
      await db.append((tx) =>
        tx
          .deleteFrom('cuecard_processes')
          .where('seen_at', '<', now - LISTED_MS)
          .execute(),
      );
    },

    async leave(id, { key = '' } = {}) {
      const own = { id: checkShort(id, 'id'), key_name: key };
      await db.append((tx) =>
        tx
          .deleteFrom('cuecard_processes')
          .where((eb) => eb.and(own))
          .execute(),
      );
    },

    async list(query = {}) {
      const limit = pageLimit(checkKeys(query, 'The query', ['limit', 'cursor']));
      return db.read(async (tx) => {
        const revision = await readRevision(tx);
        const rows = await tx
          .selectFrom('cuecard_processes')
          .selectAll()
          .where('seen_at', '>=', Date.now() - LISTED_MS)
          .where('id', '>', optionalText(query.cursor, 'cursor') ?? '')
          .orderBy('id')
          .limit(limit + 1)
          .execute();
        const processes = rows.map((row) => toProcess(row, revision));
        return { ...toPage(processes, limit, ({ id }) => id), revision };
      });
    },
  };
}

function toProcess(row: AccessTables['cuecard_processes'], storeRevision: number): ConnectedProcess {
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

function checkShort(value: unknown, what: string): string {
  const text = checkText(value, what);
  if (text === '' || text.length > 255) throw new InputError(`${what} must have 1 to 255 characters.`);
  return text;
}
