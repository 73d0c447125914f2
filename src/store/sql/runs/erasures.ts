// A run can arrive after its unit was erased, from another process's queue or spool. So the store keeps the time of
// each erasure, under a hash of the unit, and drops the runs that began before it. Both sides need the totals lock.
import { createHash } from 'node:crypto';
import type { PreparedRun } from '../../../record/index.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import { deleteTerms } from './terms.js';

const saveErasures = bulkInsert('cuecard_erasures', { onConflict: ['unit_hash'], replace: ['erased_at'] });

const hashOf = (unit: string): string => createHash('sha256').update(unit).digest('hex');

export async function noteErasure(tx: Queries, unit: string): Promise<void> {
  await saveErasures(tx, [{ unit_hash: hashOf(unit), erased_at: Date.now() }]);
}

/** Takes back those of the runs just inserted whose unit was erased since they began, and returns their ids. */
export async function dropErasedRuns(tx: Queries, runs: readonly PreparedRun[]): Promise<Set<string>> {
  if (runs.every(({ row }) => row.unit === null)) return new Set();
  const oldest = runs.reduce((time, { record }) => Math.min(time, record.createdAt), Infinity);
  const since = await tx
    .selectFrom('cuecard_erasures')
    .selectAll()
    .where('erased_at', '>', Math.floor(oldest))
    .execute();
  if (since.length === 0) return new Set();

  const erasedAt = new Map(since.map(({ unit_hash, erased_at }) => [unit_hash, erased_at]));
  const rows = runs
    .filter(({ row, record }) => row.unit !== null && record.createdAt < (erasedAt.get(hashOf(row.unit)) ?? 0))
    .map(({ row }) => row);
  for (const chunk of chunks(rows)) {
    const ids = chunk.map(({ event_id }) => event_id);
    await tx.deleteFrom('cuecard_runs').where('event_id', 'in', ids).execute();
    await tx.deleteFrom('cuecard_feedback').where('run_id', 'in', ids).execute();
    await deleteTerms(tx, chunk);
  }
  return new Set(rows.map(({ event_id }) => event_id));
}
