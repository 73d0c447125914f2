import { randomUUID } from 'node:crypto';
import type { Claim, LogAction, Outbox } from '../../../contract/index.js';
import type { Queries } from '../db/queries.js';
import type { Tables } from '../db/tables.js';
import { toLogEntry } from './change-log.js';

/** All are logged under the catalog's lock, so their ids become visible in order and a cursor misses none. */
const ANNOUNCED: LogAction[] = [
  ...(['promote', 'rollback', 'remove-label'] as const),
  ...(['start', 'share', 'stop', 'drop', 'alarm', 'decision'] as const).map((event) => `rollout-${event}` as const),
];

export function createOutbox(queries: Queries): Outbox {
  return {
    async claim(endpoint, { since, leaseMs }): Promise<Claim> {
      const { id, delivered, attempts, busy_until } = await cursorOf(queries, endpoint, since);
      const next = await queries
        .selectFrom('cuecard_log')
        .selectAll()
        .where('id', '>', delivered)
        .where('action', 'in', ANNOUNCED)
        .orderBy('id')
        .limit(1)
        .executeTakeFirst();
      if (!next) return { state: 'empty' };
      const now = Date.now();
      if (busy_until > now) return { state: 'busy', until: busy_until };

      const lease = randomUUID();
      const { numUpdatedRows } = await queries
        .updateTable('cuecard_webhooks')
        .set({ lease, claimed: next.id, attempts: attempts + 1, busy_until: now + leaseMs })
        .where((eb) => eb.and({ endpoint, delivered, attempts }))
        .executeTakeFirst();
      if (!numUpdatedRows) return { state: 'busy', until: now + leaseMs };
      // A restored backup numbers new entries as it did lost ones, so the time tells them apart.
      const messageId = `${id}-${next.id}-${Date.parse(next.at)}`;
      return { state: 'claimed', lease, id: messageId, attempt: attempts + 1, entry: toLogEntry(next) };
    },

    async release(endpoint, { lease, retryAt }) {
      await queries
        .updateTable('cuecard_webhooks')
        .set((eb) =>
          retryAt === undefined
            ? { lease: null, delivered: eb.ref('claimed'), attempts: 0, busy_until: 0 }
            : { lease: null, busy_until: Math.ceil(retryAt) },
        )
        .where((eb) => eb.and({ endpoint, lease }))
        .execute();
    },
  };
}

/** No webhook is sent for the log entries that `work` adds: an endpoint that is up to date skips them. */
export async function withoutWebhooks(tx: Queries, work: () => Promise<void>): Promise<void> {
  const lastAnnounced = async (): Promise<number> => {
    const entries = tx.selectFrom('cuecard_log').select('id').where('action', 'in', ANNOUNCED);
    return (await entries.orderBy('id', 'desc').limit(1).executeTakeFirst())?.id ?? 0;
  };
  const before = await lastAnnounced();
  await work();
  const delivered = await lastAnnounced();
  if (delivered > before) {
    await tx.updateTable('cuecard_webhooks').set({ delivered }).where('delivered', '>=', before).execute();
  }
}

async function cursorOf(queries: Queries, endpoint: string, since: number): Promise<Tables['cuecard_webhooks']> {
  const select = queries.selectFrom('cuecard_webhooks').selectAll().where('endpoint', '=', endpoint);
  const known = await select.executeTakeFirst();
  if (known) return known;
  const earlier = await queries
    .selectFrom('cuecard_log')
    .select('id')
    .where('at', '<', new Date(since).toISOString())
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  await queries
    .insertInto('cuecard_webhooks')
    .values({ endpoint, id: randomUUID(), delivered: earlier?.id ?? 0, claimed: 0, attempts: 0, busy_until: 0 })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return select.executeTakeFirstOrThrow();
}
