import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Selectable, SelectQueryBuilder } from 'kysely';
import { PRODUCTION } from '../../catalog/index.js';
import {
  type AccessKey,
  type Credentials,
  KEY_LEASE_MS,
  type NewKey,
  type PassKind,
  type StoreHandlers,
} from '../../contract/index.js';
import { ConflictError, InputError, NotFoundError } from '../../core/index.js';
import { authorOf } from './db/author.js';
import type { Database } from './db/database.js';
import { type Queries, readPage } from './db/queries.js';
import { withoutNulls } from './db/stored-json.js';
import type { KeysTable, Tables } from './db/tables.js';

export function keyHandlers(db: Database): StoreHandlers['keys'] {
  return {
    async create({ name, role, environment, ...by }) {
      if (role === 'admin' && (environment ?? PRODUCTION) !== PRODUCTION) {
        throw new InputError(
          `An admin changes production, so a key for ${environment} must be an app's or an editor's.`,
        );
      }
      const made = await db.write((tx) => insertKey(tx, { name, role, environment, actor: authorOf(by).actor }));
      if (made) return made;
      throw new ConflictError(`A key named "${name}" is in use. Revoke it, or choose another name.`, {
        code: 'key_exists',
      });
    },

    async list(query) {
      const all = db.queries.selectFrom('cuecard_keys').selectAll();
      const { items, next } = await readPage(all, ['position', 'desc'], query);
      return { items: items.map(toKey), next };
    },

    async revoke({ id, force, ...by }) {
      const key = await db.changeCatalog((tx) => revokeKey(tx, id, { actor: authorOf(by).actor, force }));
      await sleep(KEY_LEASE_MS);
      return key;
    },
  };
}

/** Gives nothing when the name or the secret is taken. */
async function insertKey(
  tx: Queries,
  { name, role, environment, actor }: Pick<AccessKey, 'name' | 'role' | 'environment'> & { actor: string },
  chosen?: string,
): Promise<NewKey | undefined> {
  const secret = chosen ?? `cue_${randomToken()}`;
  const row = await tx
    .insertInto('cuecard_keys')
    .values({
      id: `key_${randomBytes(8).toString('hex')}`,
      name,
      role,
      environment: environment ?? null,
      hash: hashSecret(secret),
      hint: chosen ? '' : secret.slice(0, 8),
      created_at: new Date().toISOString(),
      created_by: actor,
    })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  return row && { ...toKey(row), secret };
}

/** Needs the catalog's lock, or two admins could revoke each other. */
async function revokeKey(
  tx: Queries,
  idOrName: string,
  { actor, force }: { actor: string; force?: boolean },
): Promise<AccessKey> {
  const newest = tx.selectFrom('cuecard_keys').selectAll().orderBy('position', 'desc').limit(1);
  const row =
    (await newest.where('id', '=', idOrName).executeTakeFirst()) ??
    (await newest.where('name', '=', idOrName).executeTakeFirst());
  // What was given is not repeated, since it may be a secret pasted by mistake.
  if (!row) throw new NotFoundError('key', 'No key has that id or name. List the keys to find it.');
  if (row.revoked_at) return toKey(row);
  const otherAdmins = keysInUse(tx).where('role', '=', 'admin').where('id', '<>', row.id);
  if (row.role === 'admin' && !force && !(await first(otherAdmins.limit(1)))) {
    throw new ConflictError(
      `"${row.name}" is the last admin key. Without one, nobody could release, roll back or make keys through a server. ` +
        'Make another first, or use force (--force).',
      { code: 'last_admin_key' },
    );
  }
  const revoked = { revoked_at: new Date().toISOString(), revoked_by: actor };
  await tx.updateTable('cuecard_keys').set(revoked).where('id', '=', row.id).execute();
  return toKey({ ...row, ...revoked });
}

function toKey(row: Selectable<KeysTable>): AccessKey {
  const { id, name, role, hint, created_at: createdAt, created_by: createdBy } = row;
  const optional = withoutNulls({ environment: row.environment, revokedAt: row.revoked_at, revokedBy: row.revoked_by });
  return { id, name, role, hint, createdAt, createdBy, ...optional };
}

function randomToken(): string {
  return randomBytes(24).toString('hex');
}

/** A fast hash is enough: 192 random bits cannot be found by trying. */
export function hashSecret(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}

type KeyQuery = SelectQueryBuilder<Tables, 'cuecard_keys', Selectable<KeysTable>>;

export function createCredentials(db: Database): Credentials {
  return {
    findKey: (secret) => first(keysInUse(db.queries).where('hash', '=', hashSecret(secret))),

    ensureAdmin: (secret) =>
      db.changeCatalog(async (tx) => {
        const oldest = await first(keysInUse(tx).where('role', '=', 'admin').orderBy('position').limit(1));
        return oldest ?? makeAdmin(tx, secret);
      }),

    async issuePass(kind, key, lifeMs) {
      const token = randomToken();
      const pass = { hash: hashSecret(token), kind, key_id: key.id, expires_at: Date.now() + lifeMs };
      await db.write(async (tx) => {
        await tx.deleteFrom('cuecard_passes').where('expires_at', '<', Date.now()).execute();
        await tx.insertInto('cuecard_passes').values(pass).execute();
      });
      return token;
    },

    findPass: (kind, token) => keyOfPass(db.queries, kind, token),

    takePass: (kind, token) =>
      db.write(async (tx) => {
        const key = await keyOfPass(tx, kind, token);
        if (!key) return undefined;
        const remove = tx.deleteFrom('cuecard_passes').where('hash', '=', hashSecret(token));
        return (await remove.returning('hash').executeTakeFirst()) && key;
      }),
  };
}

async function makeAdmin(tx: Queries, secret: string | undefined): Promise<NewKey> {
  const known =
    secret && (await tx.selectFrom('cuecard_keys').select('id').where('hash', '=', hashSecret(secret)).execute());
  const chosen = known?.length === 0 ? secret || undefined : undefined;
  for (let count = 1; ; count++) {
    const name = count === 1 ? 'admin' : `admin-${count}`;
    const key = await insertKey(tx, { name, role: 'admin', actor: 'cuecard' }, chosen);
    if (key) return key;
  }
}

function keyOfPass(queries: Queries, kind: PassKind, token: string): Promise<AccessKey | undefined> {
  const pass = queries
    .selectFrom('cuecard_passes')
    .select('key_id')
    .where((eb) => eb.and({ hash: hashSecret(token), kind }))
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
