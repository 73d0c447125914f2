// What earlier searches on a prompt did with the rows. Another `groupBy`, or a duplicate that joins two groups, moves rows
// from one side to the other, so each stored verdict names rows by what they ask.
import { collect } from '../data/index.js';
import type { EvalEngine } from '../evals/index.js';
import type { EvalReport } from '../store/index.js';
import type { Case } from './rows.js';
import { hashOf, type Item } from './split.js';

/** The stored verdicts on a prompt, newest first. */
export async function storedVerdicts(cuecard: EvalEngine, prompt: string): Promise<EvalReport[]> {
  const reports = await collect((page) => cuecard.evals.list({ ...page, prompt }));
  return reports.filter(({ heldOut }) => heldOut);
}

/** Those of the verdicts that used any of these rows. */
export function verdictsOn(verdicts: readonly EvalReport[], items: readonly Item<Case>[]): EvalReport[] {
  const hashes = new Set(items.flatMap(({ rows }) => rows.map(hashOf)));
  return verdicts.filter(({ heldOut }) => heldOut?.items.some((hash) => hashes.has(hash)));
}

/** The items without a row that this version learnt from, or an earlier one whose text it may have inherited. */
export function withoutLearnt(
  items: readonly Item<Case>[],
  verdicts: readonly EvalReport[],
  version: number,
): Item<Case>[] {
  const earlier = verdicts.filter(({ versions }) => (versions[1]?.version ?? 0) <= version);
  const learnt = new Set(earlier.flatMap(({ heldOut }) => heldOut?.learntFrom ?? []));
  return items.filter(({ rows }) => !rows.some((row) => learnt.has(hashOf(row))));
}
