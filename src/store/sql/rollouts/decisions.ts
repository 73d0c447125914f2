import { sql } from 'kysely';
import { liveVersion, PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import type { AppliedDecision, RolloutPoint } from '../../../contract/index.js';
import { type ArmReport, decide, dropArms, type Evidence } from '../../../rollout/index.js';
import { appendLog } from '../catalog/change-log.js';
import { readEntry, updateRollout } from '../catalog/entries.js';
import { closeFulfilledRequests, moveLabels } from '../catalog/labels.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { markAwaitedRuns } from './due-scores.js';
import { refreshRollout } from './refresh.js';
import {
  closeRollout,
  ENGINE,
  endRollout,
  isAsTried,
  openEpoch,
  ROLLOUT_COLUMNS,
  type Rollout,
  revisionOf,
  runningRollout,
  stoppedBecause,
  toRollout,
} from './rollout-rows.js';
import { holdUnsafeWinner } from './unsafe-winner.js';

type Applied = Pick<AppliedDecision, 'state' | 'reason'>;

/** Checks without a lock, since usually nothing is due. What seems due is worked out again under the catalog's lock. */
export async function applyDecisions(db: Database, names?: readonly string[]): Promise<AppliedDecision[]> {
  const select = db.queries.selectFrom('cuecard_rollouts').select(ROLLOUT_COLUMNS);
  const running = await select.where('state', '=', sql.lit('running')).execute();
  const wanted = names && new Set(names);
  const applied: AppliedDecision[] = [];
  for (const found of running.filter(({ name }) => wanted?.has(name) ?? true)) {
    const { row, now } = await refreshRollout(db, found);
    const { plan, aggregates } = await toRollout(db.queries, row);
    const outlook = decide(plan, aggregates, now);
    const { action, alarm, evidence } = outlook;
    await markAwaitedRuns(db.queries, row, outlook);
    await extendHistory(db.queries, row, evidence);
    const promptChanged = (await revisionOf(db.queries, row.name)) !== row.checked_revision;
    if (action === 'continue' && alarm === aggregates.alarm && !promptChanged) continue;
    const decision = await db.changeCatalog((tx) => applyDue(tx, row.name, now));
    if (decision) applied.push(decision);
  }
  return applied;
}

async function applyDue(tx: Queries, name: string, now: number): Promise<AppliedDecision | undefined> {
  const rollout = await runningRollout(tx, name);
  if (!rollout) return undefined;
  const entry = await readEntry(tx, name);
  const applied = (await applyPromptChanges(tx, rollout, entry)) ?? (await applyDecision(tx, rollout, { entry, now }));
  await updateRollout(tx, rollout.id, { checked_revision: await revisionOf(tx, name) });
  return applied && { id: rollout.id, name, ...applied };
}

/** Plain SQL can seed a version that takes over, or deactivate, delete or replace one that the rollout serves. */
async function applyPromptChanges(tx: Queries, rollout: Rollout, entry: PromptEntry): Promise<Applied | undefined> {
  const { id, name, split } = rollout;
  const stop = async (why: string): Promise<Applied> => {
    await endRollout(tx, name, why);
    return { state: 'stopped', reason: stoppedBecause(why) };
  };
  const live = liveVersion(entry);
  if (!live?.active || live.version !== split.control) return stop(`version ${split.control} is no longer live.`);
  if (!isAsTried(rollout, entry, split.control)) return stop(`version ${split.control} now has other content.`);

  const gone = split.arms.map(({ version }) => version).filter((version) => !isAsTried(rollout, entry, version));
  if (gone.length === 0) return undefined;
  if (gone.length === split.arms.length) return stop('no challenger is still active with the content that was tried.');
  const reason = `Dropped what is no longer active, or has other content: version ${gone.join(', ')}.`;
  await openEpoch(tx, rollout, dropArms(split, gone));
  const detail = { rollout: id, state: 'running', reason, dropped: gone };
  await appendLog(tx, [{ action: 'rollout-drop', name, detail }], { actor: ENGINE });
  return { state: 'running', reason };
}

async function applyDecision(
  tx: Queries,
  rollout: Rollout,
  { entry, now }: { entry: PromptEntry; now: number },
): Promise<Applied | undefined> {
  const { id, name, plan, aggregates, split } = rollout;
  const decision = decide(plan, aggregates, now);
  const { state, reason, evidence, alarm, harmful } = decision;
  const detail = { rollout: id, state, reason, evidence };
  const by = { actor: ENGINE, note: reason };

  if (alarm && !aggregates.alarm) {
    await updateRollout(tx, id, { alarm });
    await appendLog(tx, [{ action: 'rollout-alarm', name, detail }], by);
  }
  if (decision.action === 'continue') return undefined;
  if (decision.action !== 'end') {
    await openEpoch(tx, rollout, dropArms(split, harmful));
    await appendLog(tx, [{ action: 'rollout-drop', name, detail: { ...detail, dropped: harmful } }], by);
    return { state, reason };
  }

  const winner = decision.version;
  const unsafe = winner !== undefined && (await holdUnsafeWinner(tx, rollout, { entry, version: winner }));
  if (unsafe) return { state: 'running', reason: unsafe };
  await closeRollout(tx, rollout, { state: decision.state, reason, winner });
  await appendLog(tx, [{ action: 'rollout-decision', name, version: winner, previous: plan.control, detail }], by);
  if (winner !== undefined) {
    await moveLabels(
      tx,
      [{ entry, label: PRODUCTION, version: winner, action: 'promote', detail: { rollout: id } }],
      by,
    );
    await closeFulfilledRequests(tx, by);
  }
  return { state, reason };
}

const MAX_POINTS = 200;
/** A new point is kept when the data has grown by this factor. */
const GROWTH = 1.05;

/** Both arms of a shadow have the same units. */
export function pointOf(arms: readonly ArmReport[], at: number, isShadow: boolean): RolloutPoint {
  return {
    at,
    units: arms.slice(Number(isShadow)).reduce((total, { units }) => total + units, 0),
    arms: arms
      .filter(({ role }) => role === 'challenger')
      .map(({ version, metrics: [primary] }) => {
        const { difference = null, low = null, high = null } = primary ?? {};
        return { version, difference, low, high };
      }),
  };
}

export async function readHistory(queries: Queries, id: string): Promise<RolloutPoint[]> {
  const select = queries.selectFrom('cuecard_rollouts').select('history').where('id', '=', id);
  return JSON.parse((await select.executeTakeFirstOrThrow()).history);
}

/** Adds a point if enough has happened since the last. Of processes that try at once, one does. */
async function extendHistory(
  queries: Queries,
  { id, charted }: { id: string; charted: number },
  { arms, at, aggregates }: Evidence,
): Promise<void> {
  // Feedback can come long after the units do, so both count as new data.
  const amount = arms.reduce((total, { units, metrics }) => total + units + (metrics[0]?.n ?? 0), 0);
  if (amount <= charted * GROWTH) return;
  let history = [...(await readHistory(queries, id)), pointOf(arms, at, aggregates.shadow !== undefined)];
  if (history.length >= MAX_POINTS) history = history.filter((_, index) => index % 2 === 1);
  await queries
    .updateTable('cuecard_rollouts')
    .set({ history: JSON.stringify(history), charted: amount })
    .where('id', '=', id)
    .where('charted', '=', charted)
    .execute();
}
