import type { Selectable } from 'kysely';
import { liveVersion, PRODUCTION } from '../../../catalog/index.js';
import type { CheckedInput, Page, ReleaseRequest } from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import { appendLog } from '../catalog/change-log.js';
import { requireEntry, requireUsable } from '../catalog/entries.js';
import { authorOf } from '../db/author.js';
import type { Queries } from '../db/queries.js';
import { readPage } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';
import type { ReleaseRequestsTable } from '../db/tables.js';
import { promote } from './promotion.js';

const TABLE = 'cuecard_release_requests';

export async function requestRelease(
  tx: Queries,
  input: CheckedInput<'POST /release-requests'>,
): Promise<ReleaseRequest> {
  const { name, version: selector } = input;
  const by = authorOf(input);
  const entry = await requireEntry(tx, name);
  const { version } = requireUsable(entry, selector);
  if (liveVersion(entry)?.version === version) throw new ConflictError(`${name}@${version} is live already.`);
  const request = { name, version, state: 'open' } as const;
  const open = await selectRequests(tx, request).executeTakeFirst();
  if (open) return toRequest(open);
  await appendLog(tx, [{ action: 'request-release', name, version }], by);
  const row = { ...request, requested_at: new Date().toISOString(), requested_by: by.actor, note: by.note };
  return toRequest(await tx.insertInto(TABLE).values(row).returningAll().executeTakeFirstOrThrow());
}

export async function listRequests(
  tx: Queries,
  { name, state, ...paging }: CheckedInput<'GET /release-requests'>,
): Promise<Page<ReleaseRequest>> {
  const { items, next } = await readPage(selectRequests(tx, { name, state }), ['id', 'desc'], paging);
  return { items: items.map(toRequest), next };
}

export async function approveRelease(
  tx: Queries,
  { id, ...options }: CheckedInput<'POST /release-requests/approve'>,
): Promise<ReleaseRequest> {
  const { name, version } = await requireOpen(tx, id);
  await promote(tx, { ...options, name, version, label: PRODUCTION });
  return requireRequest(tx, id);
}

export async function declineRelease(
  tx: Queries,
  { id, ...options }: CheckedInput<'POST /release-requests/decline'>,
): Promise<ReleaseRequest> {
  const by = authorOf(options);
  const { name, version } = await requireOpen(tx, id);
  await appendLog(tx, [{ action: 'decline-release', name, version }], by);
  await tx
    .updateTable(TABLE)
    .set({ state: 'declined', decided_at: new Date().toISOString(), decided_by: by.actor, decision_note: by.note })
    .where('id', '=', Number(id))
    .execute();
  return requireRequest(tx, id);
}

function selectRequests(tx: Queries, filter: Partial<Selectable<ReleaseRequestsTable>>) {
  const select = tx.selectFrom(TABLE).selectAll();
  return select.where((eb) => eb.and(filter));
}

async function requireRequest(tx: Queries, id: string): Promise<ReleaseRequest> {
  const row = /^\d{1,15}$/.test(id) && (await selectRequests(tx, { id: Number(id) }).executeTakeFirst());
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
