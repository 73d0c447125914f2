import { ConflictError } from '../../../core/index.js';
import { type PromptVersion, promotionRisks } from '../../../prompt/index.js';
import type { Queries } from '../db/queries.js';
import { recentVariableNames } from '../runs/index.js';

/** How replacing `from` with `to` could break callers, a sentence each. */
export async function risksOf(
  tx: Queries,
  { from, to }: { from: PromptVersion | undefined; to: PromptVersion },
): Promise<string[]> {
  // An inactive version has no callers to break.
  if (!from?.active) return [];
  let risks = promotionRisks({ live: from, next: to });
  if (risks.some(({ kind }) => kind === 'new-variable')) {
    risks = promotionRisks({ live: from, next: to, sentVariables: await recentVariableNames(tx, to.name) });
  }
  return risks.map(({ message }) => `${to.name}@${to.version}: ${message}`);
}

export function refuseRisks(risks: readonly string[], force: boolean | undefined): void {
  if (risks.length === 0 || force) return;
  throw new ConflictError(
    `This release could break callers, so nothing was changed.\n${risks.map((risk) => `- ${risk}\n`).join('')}` +
      'Update the callers first, or use force (--force) to release it anyway.',
    { code: 'unsafe_promotion' },
  );
}
