import type { Selectable } from 'kysely';
import {
  type ActiveRollout,
  type RolloutAggregates,
  type RolloutPlan,
  type RolloutRecord,
  waitsForFeedback,
} from '../../../rollout/index.js';
import type { Queries } from '../query-builder.js';
import { type RolloutTable, readTallies } from '../runs/index.js';

export const ROLLOUT_COLUMNS = [
  ...(['position', 'id', 'name', 'state', 'plan', 'epochs', 'alarm', 'checked_revision', 'charted'] as const),
  ...(['ended_at', 'reason', 'winner', 'evidence'] as const),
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
    const { all, settled } = await readTallies(queries, id);
    aggregates = { epochs, ...all, ...(waitsForFeedback(plan) && { settled }), alarm: Boolean(row.alarm) };
  } else aggregates = JSON.parse(row.evidence);
  return { id, name, state, plan, aggregates, split: epochs.at(-1), endedAt: row.ended_at, reason, winner };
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
