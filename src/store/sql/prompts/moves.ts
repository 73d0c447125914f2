import { labelledVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import type { LabelChange } from '../../prompt-store.js';
import type { Signature } from '../change-log.js';
import { closeMetRequests, describeMove, type LabelMove, moveLabels } from '../labels.js';
import type { Queries } from '../query-builder.js';
import { endRollout } from '../rollouts/index.js';
import { refuseRisks, risksOf } from '../safety.js';

export interface Promotion {
  entry: PromptEntry;
  label: string;
  to: PromptVersion;
}

/** Compares with what the label gives now. A label that is new has no callers yet, so it can break none. */
export function promotionRisksOf(tx: Queries, { entry, label, to }: Promotion): Promise<string[]> {
  return risksOf(tx, { from: versionAt(entry, label), to });
}

/** Moves labels forward if every one passes the safety check, or with `force` logs what did not. */
export async function promoteAll(
  tx: Queries,
  promotions: readonly Promotion[],
  { by, force }: { by: Signature; force?: boolean },
): Promise<LabelChange[]> {
  const moves: LabelMove[] = [];
  const allRisks: string[] = [];
  for (const promotion of promotions) {
    const { entry, label, to } = promotion;
    const risks = await promotionRisksOf(tx, promotion);
    allRisks.push(...risks);
    moves.push({
      entry,
      label,
      version: to.version,
      action: 'promote',
      ...(risks.length > 0 && { forced: true, detail: { risks } }),
    });
  }
  refuseRisks(allRisks, force);
  return applyMoves(tx, moves, by);
}

/** Moves labels by hand, with what follows from moving `production`: rollouts end, and requests for it are met. */
export async function applyMoves(tx: Queries, moves: readonly LabelMove[], by: Signature): Promise<LabelChange[]> {
  const releases = moves.filter(({ label }) => label === PRODUCTION);
  for (const { entry, version, action } of releases) {
    if (!entry.rollout) continue;
    const deed = action === 'promote' ? `promoted version ${version}` : 'rolled the prompt back';
    await endRollout(tx, entry.name, `${by.actor} ${version === null ? 'removed the production label' : deed}.`, by);
  }
  const real = moves.filter(
    ({ entry, label, version }) => (labelledVersion(entry, label)?.version ?? null) !== version,
  );
  await moveLabels(
    tx,
    // Undoing a release has to know whether the version that was live had the label, or was live without it.
    real.map((move) => (by.release && !labelledVersion(move.entry, move.label) ? markNew(move) : move)),
    by,
  );
  if (releases.length > 0) await closeMetRequests(tx, by);
  return moves.map(describeMove);
}

function markNew(move: LabelMove): LabelMove {
  return { ...move, detail: { ...move.detail, newLabel: true } };
}
