import { PRODUCTION, type PromptEntry } from '../../../catalog/index.js';
import { stringOf } from '../../../data/index.js';
import { appendLog, findLogEntries, lastLogEntry } from '../catalog/change-log.js';
import { updateRollout } from '../catalog/entries.js';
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
  const start = await lastLogEntry(tx, { name, action: 'rollout-start' });
  const accepted = (start?.detail?.risks ?? []) as string[];
  const safety = await previewMove(tx, { entry, label: PRODUCTION, version });
  const risks = safety.risks.filter((risk) => !accepted.includes(risk));
  if (risks.length === 0) return undefined;

  await updateRollout(tx, id, { plan: JSON.stringify({ ...plan, auto: { ...plan.auto, promote: false } }) });
  const reason = `Version ${version} won, but the safety check refuses its promotion, which is left to a person. ${risks[0]}`;
  const detail = { rollout: id, state: 'running', reason, risks };
  await appendLog(tx, [{ action: 'rollout-alarm', name, detail }], { actor: ENGINE, note: reason });
  return reason;
}

/** The reason that `holdUnsafeWinner` gave, if it has held this running rollout. */
export async function whyWinnerIsHeld(queries: Queries, { id, name }: Rollout): Promise<string | undefined> {
  const alarms = await findLogEntries(queries, { name, action: 'rollout-alarm' });
  return stringOf(alarms.find(({ detail }) => detail?.rollout === id && detail.risks)?.detail?.reason);
}
