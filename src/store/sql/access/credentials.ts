import type { Selectable, SelectQueryBuilder } from 'kysely';
import type { AccessKey, Credentials, NewKey, PassKind } from '../../key-store.js';
import type { Database } from '../database.js';
import type { Queries } from '../query-builder.js';
import type { Tables } from '../tables.js';
import { digest, insertKey, randomToken, toKey } from './keys.js';
import type { KeysTable } from './tables.js';

type KeyQuery = SelectQueryBuilder<Tables, 'cuecard_keys', Selectable<KeysTable>>;

export function createCredentials(db: Database): Credentials {
  return {
    findKey: (secret) => first(keysInUse(db.queries).where('hash', '=', digest(secret))),

    ensureAdmin: (secret) =>
      db.changeCatalog(async (tx) => {
        const oldest = await first(keysInUse(tx).where('role', '=', 'admin').orderBy('position').limit(1));
        return oldest ?? makeAdmin(tx, secret);
      }),

    async issuePass(kind, key, lifeMs) {
      const token = randomToken();
      const pass = { hash: digest(token), kind, key_id: key.id, expires_at: Date.now() + lifeMs };
      await db.write(async (tx) => {
        await tx.deleteFrom('cuecard_passes').where('expires_at', '<', Date.now()).execute();
        await tx.insertInto('cuecard_passes').values(pass).execute();
      });
      return token;
    },

    findPass: (kind, token) => holderOf(db.queries, kind, token),

    takePass: (kind, token) =>
      db.write(async (tx) => {
        const key = await holderOf(tx, kind, token);
        if (!key) return undefined;
        const remove = tx.deleteFrom('cuecard_passes').where('hash', '=', digest(token));
        return (await remove.returning('hash').executeTakeFirst()) && key;
      }),
  };
}

async function makeAdmin(tx: Queries, secret: string | undefined): Promise<NewKey> {
  const known =
    secret && (await tx.selectFrom('cuecard_keys').select('id').where('hash', '=', digest(secret)).execute());
  const chosen = known?.length === 0 ? secret || undefined : undefined;
  for (let count = 1; ; count++) {
    const name = count === 1 ? 'admin' : `admin-${count}`;
    const key = await insertKey(tx, { name, role: 'admin', actor: 'cuecard', chosen });
    if (key) return key;
  }
}

function holderOf(queries: Queries, kind: PassKind, token: string): Promise<AccessKey | undefined> {
  const pass = queries
    .selectFrom('cuecard_passes')
    .select('key_id')
    .where((eb) => eb.and({ hash: digest(token), kind }))
    .where('expires_at', '>', Date.now());
  return first(keysInUse(queries).where('id', 'in', pass));
}

function keysInUse(queries: Queries): KeyQuery {
  return queries.selectFrom('cuecard_keys').selectAll().where('revoked_at', 'is', null);
}

async function first(query: KeyQuery): Promise<AccessKey | undefined> {
  const row = await query.executeTakeFirst();
  return row && toKey(row);
}
