import { setTimeout as sleep, setImmediate as yieldThread } from 'node:timers/promises';
import { sql } from 'kysely';
import { StoreError } from '../../../core/index.js';
import { firstIdAt, storableName } from '../../../record/index.js';
import { eraseDatasetRows } from '../datasets/index.js';
import { LOCK_TIMEOUT_MS } from '../db/backend.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { ROOT_COLUMNS, releasePieces } from './conversations.js';
import { forgetUnitTags } from './cost-totals.js';
import { noteErasure } from './erasures.js';
import { type CheckedFilter, findRunIds } from './find-runs.js';
import { deleteStubs, keepStubs } from './pruned-runs.js';
import { forgetUnit } from './rollout-units.js';
import { deleteTerms } from './terms.js';
import { lockTotals } from './totals.js';

/** Rows deleted in one transaction, so that recording never waits long. */
const CHUNK = 500;

export async function pruneRuns(db: Database, before: number): Promise<{ runs: number }> {
  const runs = await deleteRuns(db, { until: before });
  await inChunks(db, (tx) => deleteOrphanFeedback(tx, before));
  await inChunks(db, (tx) => deleteStubs(tx, { limit: CHUNK }));
  await inChunks(db, (tx) => deleteEndedUnits(tx, before));
  await db.write((tx) => deleteEvalCopies(tx, before));
  return { runs };
}

export async function eraseUnit(db: Database, unit: string): Promise<{ runs: number }> {
  const stored = storableName(unit);
  await db.write(async (tx) => {
    await lockTotals(tx);
    await noteErasure(tx, stored);
    await forgetUnitTags(tx, stored);
  });
  const runs = await deleteRuns(db, { unit });
  await db.write((tx) => eraseDatasetRows(tx, stored));
  await inChunks(db, (tx) => deleteStubs(tx, { unit: stored, limit: CHUNK }));
  await db.write(async (tx) => {
    await lockTotals(tx);
    await forgetUnit(tx, stored);
    await tx.deleteFrom('cuecard_eval_rows').where('unit', '=', stored).execute();
    await tx.deleteFrom('cuecard_eval_answers').where('unit', '=', stored).execute();
    // A teacher's edit of a prompt belongs to no one unit, and may quote any.
    await tx.deleteFrom('cuecard_eval_answers').where('key', 'like', '%.edit').execute();
  });
  if (db.dialect === 'sqlite') await emptyWriteAheadLog(db);
  return { runs };
}

/** The log holds earlier copies of the pages. SQLite does not empty it while another connection uses it. */
async function emptyWriteAheadLog(db: Database): Promise<void> {
  const deadline = performance.now() + LOCK_TIMEOUT_MS;
  while ((await sql<{ busy: number }>`pragma wal_checkpoint(truncate)`.execute(db.queries)).rows[0]?.busy) {
    if (performance.now() > deadline) {
      const message =
        "The rows are deleted, but another process's transaction keeps copies in the -wal file. End it, then erase again.";
      throw new StoreError(message, { code: 'store_locked', retryable: true });
    }
    await sleep(10);
  }
}

/** Repeats a deletion until it finds less than a whole chunk, and returns how many rows went. */
async function inChunks(db: Database, deleteChunk: (tx: Queries) => Promise<number>): Promise<number> {
  for (let total = 0; ; await yieldThread()) {
    const deleted = await db.write(async (tx) => {
      await lockTotals(tx);
      return deleteChunk(tx);
    });
    total += deleted;
    if (deleted < CHUNK) return total;
  }
}

function deleteRuns(db: Database, filter: CheckedFilter): Promise<number> {
  let cursor: string | undefined;
  return inChunks(db, async (tx) => {
    const ids = await findRunIds(tx, filter, { limit: CHUNK, cursor });
    if (ids.length === 0) return 0;
    cursor = ids.at(-1);
    const kept = filter.unit === undefined ? await keepStubs(tx, ids) : undefined;
    const gone = ids.filter((id) => !kept?.has(id));
    if (gone.length > 0) await tx.deleteFrom('cuecard_feedback').where('run_id', 'in', gone).execute();
    await tx.deleteFrom('cuecard_jobs').where('run_id', 'in', ids).execute();
    await tx.deleteFrom('cuecard_shadow_pairs').where('run_id', 'in', ids).execute();
    const deleted = await tx
      .deleteFrom('cuecard_runs')
      .where('event_id', 'in', ids)
      .returning(['event_id', 'group_id', 'tenant_id', 'tags', 'setup_hash', ...ROOT_COLUMNS])
      .execute();
    await deleteTerms(tx, deleted);
    await releasePieces(tx, deleted);
    await releaseSetups(
      tx,
      deleted.flatMap(({ setup_hash }) => setup_hash ?? []),
    );
    await deleteEmptyGroups(tx, [...new Set(deleted.map(({ group_id }) => group_id))]);
    return ids.length;
  });
}

/** Instructions can be personal too, so a setup goes with its last run. */
async function releaseSetups(tx: Queries, hashes: string[]): Promise<void> {
  const counts = new Map<string, number>();
  for (const hash of hashes) counts.set(hash, (counts.get(hash) ?? 0) + 1);
  for (const [hash, count] of counts) {
    const update = tx.updateTable('cuecard_run_setups').set((eb) => ({ runs: eb('runs', '-', count) }));
    await update.where('hash', '=', hash).execute();
    await tx.deleteFrom('cuecard_run_setups').where('hash', '=', hash).where('runs', '<=', 0).execute();
  }
}

async function deleteEmptyGroups(tx: Queries, ids: number[]): Promise<void> {
  const member = tx
    .selectFrom('cuecard_runs')
    .select('event_id')
    .where('group_id', '=', sql.ref<number>('cuecard_run_groups.group_id'))
    .orderBy('group_id')
    .limit(1);
  await tx.deleteFrom('cuecard_run_groups').where('group_id', 'in', ids).where(member, 'is', null).execute();
}

/** Feedback whose run never came, or had been deleted. */
async function deleteOrphanFeedback(tx: Queries, before: number): Promise<number> {
  const orphans = tx
    .selectFrom('cuecard_feedback')
    .select('run_id')
    .where('early', '=', sql.lit(1))
    .where('run_id', '<', firstIdAt(before))
    .limit(CHUNK);
  const result = await tx.deleteFrom('cuecard_feedback').where('run_id', 'in', orphans).executeTakeFirst();
  return Number(result.numDeletedRows);
}

/** A running rollout still needs its units, however old they are. */
async function deleteEndedUnits(tx: Queries, before: number): Promise<number> {
  const ended = tx.selectFrom('cuecard_rollouts').select('id').where('ended_at', '<', Math.ceil(before));
  const units = tx
    .selectFrom('cuecard_rollout_units')
    .select(['rollout_id', 'unit'])
    .where('rollout_id', 'in', ended)
    .limit(CHUNK);
  const result = await tx
    .deleteFrom('cuecard_rollout_units')
    .where(sql<boolean>`(rollout_id, unit) in ${units}`)
    .executeTakeFirst();
  return Number(result.numDeletedRows);
}

/** An eval that replays runs holds copies of them. */
async function deleteEvalCopies(tx: Queries, before: number): Promise<void> {
  const firstKept = firstIdAt(before);
  const rows = tx.deleteFrom('cuecard_eval_rows');
  await rows.where('run_id', '<', firstKept).execute();
  // Left by a process that died between its rows and its report.
  const saved = tx.selectFrom('cuecard_evals').select('id');
  await rows.where('eval_id', '<', firstKept).where('eval_id', 'not in', saved).execute();
  await tx.deleteFrom('cuecard_eval_answers').where('kept_at', '<', Math.ceil(before)).execute();
}
