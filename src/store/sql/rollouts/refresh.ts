import { numberedVersion } from '../../../catalog/index.js';
import { type RolloutPlan, readClock } from '../../../rollout/index.js';
import { readEntry, updateRollout } from '../catalog/entries.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { listRuns, lockTotals, recountUnits, settleUnits } from '../runs/index.js';
import { clockOf, type RolloutRow } from './rollout-rows.js';

/** Brings a running rollout's sums up to date. Returns its row as it then is, and the time to judge it by. */
export async function refreshRollout(db: Database, found: RolloutRow): Promise<{ row: RolloutRow; now: number }> {
  const { id } = found;
  const stored: RolloutPlan = JSON.parse(found.plan);
  const plan = stored.hashes ? stored : await db.write((tx) => upgradePlan(tx, found));

  const { time, clock } = readClock(clockOf(found), Date.now());
  const times = { checked_at: clock.checkedAt, leap_at: clock.leapAt };
  if (times.checked_at !== found.checked_at || times.leap_at !== found.leap_at) {
    await updateRollout(db.queries, id, times);
  }
  await settleUnits(db, { id, plan }, time);
  return {
    row: { ...found, ...times, ...(plan !== stored && { plan: JSON.stringify(plan), checked_revision: 0 }) },
    now: time,
  };
}

/**
 * A rollout that 0.1.0 started, in this store or in an export, lacks its versions' hashes and the sums by run.
 * Its evidence is about the text that its runs recorded.
 */
async function upgradePlan(tx: Queries, { id, name }: RolloutRow): Promise<RolloutPlan> {
  await lockTotals(tx);
  const row = await tx.selectFrom('cuecard_rollouts').select('plan').where('id', '=', id).executeTakeFirstOrThrow();
  const old: RolloutPlan = JSON.parse(row.plan);
  if (old.hashes) return old;

  const entry = await readEntry(tx, name);
  const hashes: Record<number, string> = {};
  for (const version of [old.control, ...old.challengers]) {
    const [run] = (await listRuns(tx, { rollout: id, version, content: false, limit: 1 })).items;
    hashes[version] = run?.prompt?.hash ?? numberedVersion(entry, version)?.hash ?? '';
  }
  const plan = { ...old, hashes, needsFeedback: old.metric === 'cost' || old.metric === 'latency' };
  await updateRollout(tx, id, { plan: JSON.stringify(plan), checked_revision: 0 });
  await recountUnits(tx, { id, plan });
  return plan;
}
