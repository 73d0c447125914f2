import { setImmediate } from 'node:timers/promises';
import type { UpstreamIds } from '../../contract/index.js';
import type { Database } from './db/database.js';
import { bulkInsert, selectAmong } from './db/queries.js';

const TABLE = 'cuecard_upstream_ids';
/** SQLite blocks the thread for the length of a statement. */
const PRUNE_ROWS = 1_000;

const upsert = bulkInsert(TABLE, { onConflict: ['id'], replace: ['turns', 'expires_at'], ifSame: 'key_id' });

export function createUpstreamIds(db: Database): UpstreamIds {
  return {
    async write(ids) {
      const rows = ids.map(({ id, keyId, turns, expiresAt }) => ({ id, key_id: keyId, turns, expires_at: expiresAt }));
      await db.append((tx) => upsert(tx, rows));
    },

    async find(ids) {
      const columns = ['id', 'key_id as keyId', 'turns', 'expires_at as expiresAt'] as const;
      return selectAmong(db.queries.selectFrom(TABLE).select(columns), 'id', ids);
    },

    async prune(before) {
      for (let deleted = PRUNE_ROWS; deleted === PRUNE_ROWS; await setImmediate()) {
        const { numDeletedRows } = await db.append((tx) =>
          tx
            .deleteFrom(TABLE)
            .where('id', 'in', tx.selectFrom(TABLE).select('id').where('expires_at', '<', before).limit(PRUNE_ROWS))
            .executeTakeFirst(),
        );
        deleted = Number(numDeletedRows);
      }
    },
  };
}
