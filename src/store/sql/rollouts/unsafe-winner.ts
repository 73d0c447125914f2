import { PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import { appendLog } from '../catalog/change-log.js';
import type { Queries } from '../db/queries.js';
import { previewMove } from '../safety/index.js';
import { ENGINE, type Rollout } from './rollout-rows.js';

/**
 * Callers and agents may have changed since a rollout started, so its winner is checked again. If there is a risk that
 * nobody accepted at the start, the rollout only recommends from now on, and this gives the reason.
 */
export async function holdUnsafeWinner(
  tx: Queries,
  { id, name, plan }: Rollout,
  { entry, version }: { entry: PromptEntry; version: number },
): Promise<string | undefined> {
  const start = await tx
    .selectFrom('cuecard_log')
    .select('detail')
    .where((eb) => eb.and({ name, action: 'rollout-start' }))
    .orderBy('id', 'desc')
    .limit(1)
    .executeTakeFirst();
  const accepted: string[] = JSON.parse(start?.detail ?? '{}').risks ?? [];
  const safety = await previewMove(tx, { entry, label: PRODUCTION, version });
  const risks = safety.risks.filter((risk) => !accepted.includes(risk));
  if (risks.length === 0) return undefined;

  const recommending = JSON.stringify({ ...plan, auto: { ...plan.auto, promote: false } });
  await tx.updateTable('cuecard_rollouts').set({ plan: recommending }).where('id', '=', id).execute();
  const reason = `Version ${version} won, but the safety check refuses its promotion, which is left to a person. ${risks[0]}`;
  const detail = { rollout: id, state: 'running', reason, risks };
  await appendLog(tx, [{ action: 'rollout-alarm', name, detail }], { actor: ENGINE, note: reason });
  return reason;
}

/** The reason that `holdUnsafeWinner` gave, if it has held this running rollout. */
export async function whyWinnerIsHeld(queries: Queries, { id, name }: Rollout): Promise<string | undefined> {
  const alarms = await queries
    .selectFrom('cuecard_log')
    .select('detail')
    .where((eb) => eb.and({ name, action: 'rollout-alarm' }))
    .execute();
  const details = alarms.map(({ detail }) => JSON.parse(detail ?? '{}'));
  return details.find(({ rollout, risks }) => rollout === id && risks)?.reason;
}
