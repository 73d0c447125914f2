import { createHash } from 'node:crypto';
import type { Queries } from './db/queries.js';

export async function readIdentity(queries: Queries): Promise<{ id: string }> {
  const first = queries.selectFrom('cuecard_migrations').select('applied_at').orderBy('name').limit(1);
  const { applied_at } = await first.executeTakeFirstOrThrow();
  return { id: createHash('sha256').update(applied_at).digest('hex').slice(0, 32) };
}
