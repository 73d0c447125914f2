import type { Selectable } from 'kysely';
import { liveVersion, PRODUCTION } from '../../../catalog/index.js';
import type { ReleaseRequest, StoreHandlers } from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import { appendLog } from '../catalog/change-log.js';
import { requireEntry, requireUsable } from '../catalog/entries.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { readPage } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';
import type { ReleaseRequestsTable } from '../db/tables.js';
import { promote } from './promotion.js';

const TABLE = 'cuecard_release_requests';

type Requests = Pick<
  StoreHandlers['prompts'],
  'requestRelease' | 'releaseRequests' | 'approveRelease' | 'declineRelease'
>;

export function releaseRequestHandlers(db: Database): Requests {
  return {
    async requestRelease({ name, version: selector, ...options }) {
      const by = authorOf(options);
      return db.changeCatalog(async (tx) => {
        const entry = await requireEntry(tx, name);
        const { version } = requireUsable(entry, selector);
        if (liveVersion(entry)?.version === version) throw new ConflictError(`${name}@${version} is live already.`);
        const request = { name, version, state: 'open' } as const;
        const open = await tx
          .selectFrom(TABLE)
          .selectAll()
          .where((eb) => eb.and(request))
          .executeTakeFirst();
        if (open) return toRequest(open);
        await appendLog(tx, [{ action: 'request-release', name, version }], by);
        const row = { ...request, requested_at: new Date().toISOString(), requested_by: by.actor, note: by.note };
        return toRequest(await tx.insertInto(TABLE).values(row).returningAll().executeTakeFirstOrThrow());
      });
    },

    async releaseRequests({ name, state, ...paging }) {
      const select = db.queries
        .selectFrom(TABLE)
        .selectAll()
        .where((eb) => eb.and({ name, state }));
      const { items, next } = await readPage(select, ['id', 'desc'], paging);
      return { items: items.map(toRequest), next };
    },

    async approveRelease({ id, ...options }) {
      return db.changeCatalog(async (tx) => {
        const { name, version } = await requireOpen(tx, id);
        await promote(tx, { ...options, name, version, label: PRODUCTION });
        return requireRequest(tx, id);
      });
    },

    async declineRelease({ id, ...options }) {
      const by = authorOf(options);
      return db.changeCatalog(async (tx) => {
        const { name, version } = await requireOpen(tx, id);
        await appendLog(tx, [{ action: 'decline-release', name, version }], by);
        await tx
          .updateTable(TABLE)
          .set({
            state: 'declined',
            decided_at: new Date().toISOString(),
            decided_by: by.actor,
            decision_note: by.note,
          })
          .where('id', '=', Number(id))
          .execute();
        return requireRequest(tx, id);
      });
    },
  };
}

async function requireRequest(tx: Queries, id: string): Promise<ReleaseRequest> {
  const row =
    /^\d{1,15}$/.test(id) && (await tx.selectFrom(TABLE).selectAll().where('id', '=', Number(id)).executeTakeFirst());
  if (!row) throw new NotFoundError('release_request', `The store has no release request "${id}".`);
  return toRequest(row);
}

async function requireOpen(tx: Queries, id: string): Promise<ReleaseRequest> {
  const request = await requireRequest(tx, id);
  if (request.state === 'open') return request;
  throw new ConflictError(
    `${request.decidedBy} has already ${request.state} the release of ${request.name}@${request.version}.`,
  );
}

function toRequest(row: Selectable<ReleaseRequestsTable>): ReleaseRequest {
  return withoutNulls({
    id: String(row.id),
    name: row.name,
    version: row.version,
    state: row.state,
    requestedAt: row.requested_at,
    requestedBy: row.requested_by,
    note: row.note,
    decidedAt: row.decided_at,
    decidedBy: row.decided_by,
    decisionNote: row.decision_note,
  });
}
