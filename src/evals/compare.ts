import { flipInterval, pairedInterval } from '../stats/index.js';
import type { EvalComparison } from '../store/index.js';

export const ALPHA = 0.05;

/** Means of the same scores in another order can differ in their last digits. */
const TOLERANCE = 1e-12;

export interface ItemScores {
  ref: string;
  /** One for each item, in the same order for every version. */
  scores: readonly number[];
}

export function differenceOf(after: number, before: number): number {
  return Math.abs(after - before) < TOLERANCE ? 0 : after - before;
}

export function isPassFail(scores: readonly number[]): boolean {
  return scores.every((score) => score === 0 || score === 1);
}

/** Tests each later version against the first. They share one 5% chance of a false finding (Bonferroni). */
export function compare([baseline, ...candidates]: readonly ItemScores[]): EvalComparison[] {
  if (!baseline) return [];
  return candidates.map(({ ref, scores }) => {
    const differences = scores.map((score, item) => differenceOf(score, baseline.scores[item] as number));
    const improved = differences.filter((difference) => difference > 0).length;
    const regressed = differences.filter((difference) => difference < 0).length;
    // Equal differences have no spread, from which a t test would conclude certainty. Only their signs say anything.
    const uniform = differences.every((difference) => differenceOf(difference, differences[0] as number) === 0);
    const test = uniform || (isPassFail(scores) && isPassFail(baseline.scores)) ? 'mcnemar' : 'paired-t';
    const { estimate, low, high, p } = (test === 'mcnemar' ? flipInterval : pairedInterval)(differences);
    const difference = estimate ?? 0;
    return {
      baseline: baseline.ref,
      candidate: ref,
      test,
      difference,
      low: uniform || low === null ? null : Math.max(low, -1),
      high: uniform || high === null ? null : Math.min(high, 1),
      p,
      improved,
      regressed,
      verdict: p >= ALPHA / candidates.length ? 'no-difference' : difference > 0 ? 'better' : 'worse',
    };
  });
}
