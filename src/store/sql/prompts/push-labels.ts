import { PRODUCTION, versionAt } from '../../../catalog/index.js';
import type { Signature } from '../change-log.js';
import { requireUsable } from '../entries.js';
import type { Queries } from '../query-builder.js';
import { setActive } from './activation.js';
import type { Promotion } from './moves.js';
import { suppliers } from './pinning.js';
import { wasPruned } from './prune.js';
import type { Saved } from './versions.js';

export interface ReleasePolicy {
  by: Signature;
  label?: string;
  mayRelease: boolean;
}

/** The labels that a push has to move. A pruned prompt whose file is back is reactivated, and counts as new. */
export async function planLabels(tx: Queries, saved: readonly Saved[], policy: ReleasePolicy): Promise<Promotion[]> {
  const { by, label: pushed, mayRelease } = policy;
  const leading = new Set(suppliers(saved.map(({ submission }) => submission)).values());
  const selfLabelled = new Set(saved.filter(({ submission }) => submission.labels).map(({ entry }) => entry.name));
  const pushedOrNone = pushed === undefined ? [] : [pushed];
  const promotions = new Map<string, Promotion>();

  for (const { submission, entry, stored, created } of saved) {
    const leads = leading.has(submission);
    const revived = leads && mayRelease && submission.version === undefined && (await wasPruned(tx, entry));
    if (revived) await setActive(tx, [stored], { active: true, by });
    const to = revived ? { ...stored, active: true } : stored;
    const isNew = revived || (entry.versions.length === 0 && !selfLabelled.has(entry.name));

    const own = submission.labels ?? [];
    const labels = [
      ...(created ? own : await neverGiven(tx, stored, own)),
      ...(leads && isNew ? [PRODUCTION] : []),
      ...(leads ? pushedOrNone : []),
    ];
    for (const label of labels) {
      if ((label === PRODUCTION && !mayRelease) || versionAt(entry, label)?.version === to.version) continue;
      if (!created) requireUsable({ ...entry, versions: [to] }, to.version);
      promotions.set(`${entry.name}@${label}`, { entry, label, to });
    }
  }
  return [...promotions.values()];
}

/** Importing again must not put back a label that someone has moved since. */
async function neverGiven(tx: Queries, { name, version }: Saved['stored'], labels: string[]): Promise<string[]> {
  if (labels.length === 0) return [];
  const given = await tx
    .selectFrom('cuecard_log')
    .select('label')
    .where((eb) => eb.and({ name, version, action: 'promote' }))
    .execute();
  return labels.filter((label) => !given.some((row) => row.label === label));
}
