import type { Selectable } from 'kysely';
import { numberedVersion, type PromptEntry } from '../../../catalog/index.js';
import {
  type ActiveRollout,
  type Clock,
  decide,
  type RolloutAggregates,
  type RolloutPlan,
  type RolloutRecord,
  type RolloutState,
  waitsForFeedback,
} from '../../../rollout/index.js';
import { appendLog } from '../catalog/change-log.js';
import { setActiveRollout, updateRollout } from '../catalog/entries.js';
import type { Author } from '../db/author.js';
import type { Queries } from '../db/queries.js';
import type { RolloutTable } from '../db/tables.js';
import { readTallies } from '../runs/index.js';
import { readScoreStatus } from './due-scores.js';
import { closeShadow, readShadowProgress } from './shadows.js';

export const ROLLOUT_COLUMNS = [
  ...(['position', 'id', 'name', 'state', 'plan', 'epochs', 'alarm', 'checked_revision', 'charted'] as const),
  ...(['ended_at', 'reason', 'winner', 'evidence', 'checked_at', 'leap_at', 'last_awaited_run'] as const),
];

export type RolloutRow = Pick<Selectable<RolloutTable>, (typeof ROLLOUT_COLUMNS)[number]>;

export interface Rollout extends RolloutRecord {
  /** The latest split. */
  split: ActiveRollout;
}

/** A rollout with its aggregates: the present ones, or those that it ended on. */
export async function toRollout(queries: Queries, row: RolloutRow): Promise<Rollout> {
  const { id, name, state, reason, winner } = row;
  const plan: RolloutPlan = JSON.parse(row.plan);
  const epochs = JSON.parse(row.epochs);
  let aggregates: RolloutAggregates;
  if (row.evidence === null) {
    // In this order, a score that is stored between the two reads is counted or awaited, and never missed.
    const scores = await readScoreStatus(queries, row, plan);
    const { all, settled } = await readTallies(queries, id);
    aggregates = { epochs, ...all, ...(waitsForFeedback(plan) && { settled }), alarm: Boolean(row.alarm) };
    if (scores) aggregates.scores = scores;
    if (plan.shadow) aggregates.shadow = await readShadowProgress(queries, row);
  } else aggregates = JSON.parse(row.evidence);
  return { id, name, state, plan, aggregates, split: epochs.at(-1), endedAt: row.ended_at, reason, winner };
}

export function clockOf({ plan, checked_at, leap_at }: RolloutRow): Clock {
  return { checkedAt: checked_at ?? (JSON.parse(plan) as RolloutPlan).startedAt, leapAt: leap_at };
}

/** Whether a version is active, and still has the content that the rollout's evidence is about. */
export function isAsTried({ plan }: Rollout, entry: PromptEntry, number: number): boolean {
  const version = numberedVersion(entry, number);
  return version?.active === true && version.hash === (plan.hashes?.[number] ?? version.hash);
}

export async function runningRollout(queries: Queries, name: string): Promise<Rollout | undefined> {
  const select = queries.selectFrom('cuecard_rollouts').select(ROLLOUT_COLUMNS);
  const row = await select.where('name', '=', name).where('state', '=', 'running').executeTakeFirst();
  return row && toRollout(queries, row);
}

/** Changes whenever anyone, plain SQL included, changes the prompt. */
export async function revisionOf(queries: Queries, name: string): Promise<number> {
  const select = queries.selectFrom('cuecard_changes').select('revision');
  const row = await select.where('kind', '=', 'prompt').where('name', '=', name).executeTakeFirst();
  return row?.revision ?? 0;
}

/** Who the log names for what no person did. */
export const ENGINE = 'cuecard';

export interface Ending {
  state: Exclude<RolloutState, 'running'>;
  reason: string;
  winner?: number;
}

/** Opens a new epoch. Call it, and the functions below, inside `changeCatalog`. */
export async function openEpoch(tx: Queries, { id, name, aggregates }: Rollout, split: ActiveRollout): Promise<void> {
  await updateRollout(tx, id, { epochs: JSON.stringify([...aggregates.epochs, split]) });
  await setActiveRollout(tx, name, split);
}

export async function closeRollout(tx: Queries, rollout: Rollout, { state, reason, winner }: Ending): Promise<void> {
  const evidence = JSON.stringify(rollout.aggregates);
  await updateRollout(tx, rollout.id, { state, reason, winner: winner ?? null, ended_at: Date.now(), evidence });
  await setActiveRollout(tx, rollout.name, null);
  if (rollout.plan.shadow) await closeShadow(tx, rollout);
}

/** Stops the prompt's running rollout, if it has one, short of a decision. `why` is a sentence. */
export async function endRollout(
  tx: Queries,
  name: string,
  why: string,
  by: Author = { actor: ENGINE },
): Promise<void> {
  const rollout = await runningRollout(tx, name);
  if (!rollout) return;
  await closeRollout(tx, rollout, { state: 'stopped', reason: stoppedBecause(why) });
  const detail = { rollout: rollout.id, state: 'stopped', reason: stoppedBecause(why) };
  await appendLog(tx, [{ action: 'rollout-stop', name, detail }], by);
}

/**
 * Ends the prompt's running rollout because a person chose a version: `released`, or else the control. If that is what
 * the rollout recommends, it is recorded as the rollout's decision, with the evidence. `why` is a sentence.
 */
export async function endByHand(
  tx: Queries,
  entry: PromptEntry,
  { released, why, by }: { released?: number | null; why: string; by: Author },
): Promise<void> {
  const rollout = await runningRollout(tx, entry.name);
  if (!rollout) return;
  const { id, name, plan, aggregates, split } = rollout;
  // Dropping a harmful challenger comes before promoting another, and would hide the winner that was released.
  const keepsControl = released === undefined || released === split.control;
  const allowed = { ...plan, auto: { promote: true, rollback: keepsControl }, needsFeedback: false };
  const scores = aggregates.scores && { ...aggregates.scores, unprovenJudges: [] };
  const decision = decide(allowed, { ...aggregates, scores }, Date.now());
  const { version, reason: finding, evidence } = decision;
  // A shadow that skipped most calls only ever recommends.
  const state = decision.recommended === 'promote' ? 'promoted' : decision.state;
  const agrees =
    state === 'promoted'
      ? version !== undefined && version === released && isAsTried(rollout, entry, version)
      : state === 'rolled-back' && keepsControl;
  if (!agrees || state === 'running') return endRollout(tx, name, why, by);

  const reason = `${finding} ${why}`;
  await closeRollout(tx, rollout, { state, reason, winner: version });
  const detail = { rollout: id, state, reason, evidence };
  await appendLog(tx, [{ action: 'rollout-decision', name, version, previous: plan.control, detail }], by);
}

export function stoppedBecause(why: string): string {
  return `Stopped before a decision: ${why}`;
}
