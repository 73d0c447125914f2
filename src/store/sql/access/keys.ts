import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Selectable } from 'kysely';
import { ConflictError, InputError, NotFoundError } from '../../../core/index.js';
import { authorOf, checkKeys, checkText } from '../../arguments.js';
import { type AccessKey, KEY_LEASE_MS, type KeyStore, type NewKey, type Role } from '../../key-store.js';
import type { Database } from '../database.js';
import { newestFirst } from '../newest-first.js';
import type { Queries } from '../query-builder.js';
import { withoutNulls } from '../stored-json.js';
import type { KeysTable } from './tables.js';

export function createKeyStore(db: Database): KeyStore {
  return {
    async create(key) {
      const { name, role } = checkKeys(key, 'A key', ['name', 'role', 'actor']);
      if (!/^(?!\s)[^\p{C}]{1,100}(?<!\s)$/u.test(checkText(name, "A key's name"))) {
        throw new InputError("A key's name has 1 to 100 printable characters, and no space at either end.");
      }
      if (role !== 'app' && role !== 'editor' && role !== 'admin') {
        throw new InputError(`A key's role is app, editor or admin, not ${JSON.stringify(role)}.`);
      }
      const made = await db.write((tx) => insertKey(tx, { name, role, actor: authorOf(key).actor }));
      if (made) return made;
      throw new ConflictError(`A key named "${name}" is in use. Revoke it, or choose another name.`, {
        code: 'key_exists',
      });
    },

    async list(query = {}) {
      checkKeys(query, 'The query', ['limit', 'cursor']);
      const { items, next } = await newestFirst(db.queries.selectFrom('cuecard_keys').selectAll(), 'position', query);
      return { items: items.map(toKey), next };
    },

    async revoke(id, by = {}) {
      const { actor } = authorOf(checkKeys(by, 'The options', ['actor']));
      const key = await db.write((tx) => revokeKey(tx, checkText(id, "The key's id or name"), actor));
      await sleep(KEY_LEASE_MS);
      return key;
    },
  };
}

/** Gives nothing when the name or the secret is taken. */
export async function insertKey(
  tx: Queries,
  { name, role, actor, chosen }: { name: string; role: Role; actor: string; chosen?: string },
): Promise<NewKey | undefined> {
  const secret = chosen ?? `cue_${randomToken()}`;
  const row = await tx
    .insertInto('cuecard_keys')
    .values({
      id: `key_${randomBytes(8).toString('hex')}`,
      name,
      role,
      hash: digest(secret),
      hint: chosen ? '' : secret.slice(0, 8),
      created_at: new Date().toISOString(),
      created_by: actor,
    })
    .onConflict((conflict) => conflict.doNothing())
    .returningAll()
    .executeTakeFirst();
  return row && { ...toKey(row), secret };
}

async function revokeKey(tx: Queries, idOrName: string, actor: string): Promise<AccessKey> {
  const newest = tx.selectFrom('cuecard_keys').selectAll().orderBy('position', 'desc').limit(1);
  const row =
    (await newest.where('id', '=', idOrName).executeTakeFirst()) ??
    (await newest.where('name', '=', idOrName).executeTakeFirst());
  // What was given is not repeated, since it may be a secret pasted by mistake.
  if (!row) throw new NotFoundError('key', 'No key has that id or name. List the keys to find it.');
  if (row.revoked_at) return toKey(row);
  const revoked = { revoked_at: new Date().toISOString(), revoked_by: actor };
  await tx.updateTable('cuecard_keys').set(revoked).where('id', '=', row.id).execute();
  return toKey({ ...row, ...revoked });
}

export function toKey(row: Selectable<KeysTable>): AccessKey {
  const { id, name, role, hint, created_at: createdAt, created_by: createdBy } = row;
  const revocation = withoutNulls({ revokedAt: row.revoked_at, revokedBy: row.revoked_by });
  return { id, name, role, hint, createdAt, createdBy, ...revocation };
}

export function randomToken(): string {
  return randomBytes(24).toString('hex');
}

/** A fast hash is enough: 192 random bits cannot be found by trying. */
export function digest(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}
