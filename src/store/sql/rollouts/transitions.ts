import type { ActiveRollout, RolloutState } from '../../../rollout/index.js';
import type { Author } from '../../arguments.js';
import { appendLog } from '../change-log.js';
import { setActiveRollout } from '../entries.js';
import type { Queries } from '../query-builder.js';
import { type Rollout, runningRollout } from './rollout-rows.js';

/** Who the log names for what no person did. */
export const ENGINE = 'cuecard';

export interface Ending {
  state: Exclude<RolloutState, 'running'>;
  reason: string;
  winner?: number;
}

/** Opens a new epoch. Like everything here, it belongs inside `changeCatalog`. */
export async function openEpoch(tx: Queries, { id, name, aggregates }: Rollout, split: ActiveRollout): Promise<void> {
  const epochs = JSON.stringify([...aggregates.epochs, split]);
  await tx.updateTable('cuecard_rollouts').set({ epochs }).where('id', '=', id).execute();
  await setActiveRollout(tx, name, split);
}

export async function closeRollout(tx: Queries, rollout: Rollout, { state, reason, winner }: Ending): Promise<void> {
  await tx
    .updateTable('cuecard_rollouts')
    .set({ state, reason, winner: winner ?? null, ended_at: Date.now(), evidence: JSON.stringify(rollout.aggregates) })
    .where('id', '=', rollout.id)
    .execute();
  await setActiveRollout(tx, rollout.name, null);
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

export function stoppedBecause(why: string): string {
  return `Stopped before a decision: ${why}`;
}
