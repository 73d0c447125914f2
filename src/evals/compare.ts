import { flipInterval, pairedInterval } from '../stats/index.js';
import type { EvalComparison } from '../store/index.js';

/** With more of its items unscored than this share, a comparison has no verdict. */
const MOST_UNSCORED = 0.1;
/** Means of the same scores in another order can differ in their last digits. */
const TOLERANCE = 1e-12;

/** An item's mean over its scored calls; and the least and the most that it could be, had all of them been scored. */
export interface ItemScore {
  score: number | null;
  least: number;
  most: number;
}

export function differenceOf(after: number, before: number): number {
  return Math.abs(after - before) < TOLERANCE ? 0 : after - before;
}

export function isPassFail(scores: readonly number[]): boolean {
  return scores.every((score) => score === 0 || score === 1);
}

type Comparison = Omit<EvalComparison, 'baseline' | 'candidate'>;

/** Tests the items that both versions have a score for. The verdict stands only if no score for the others could change it. */
export function compare(baseline: readonly ItemScore[], candidate: readonly ItemScore[], alpha: number): Comparison {
  const testOn = (before: keyof ItemScore, after: keyof ItemScore): Comparison => {
    const pairs = baseline.map((item, at) => [item[before], candidate[at]?.[after] ?? null] as const);
    return pairedTest(
      pairs.filter((pair): pair is Pair => !pair.includes(null)),
      alpha,
    );
  };
  const comparison = testOn('score', 'score');
  const unscored = baseline.filter((item, at) => [item, candidate[at]].some((it) => it?.least !== it?.most)).length;
  if (unscored === 0) return comparison;
  const extremes = [testOn('least', 'most'), testOn('most', 'least')];
  const stands =
    unscored <= MOST_UNSCORED * baseline.length && extremes.every(({ verdict }) => verdict === comparison.verdict);
  return stands ? comparison : { ...comparison, verdict: 'incomplete' };
}

type Pair = readonly [before: number, after: number];

function pairedTest(pairs: readonly Pair[], alpha: number): Comparison {
  const differences = pairs.map(([before, after]) => differenceOf(after, before));
  // Equal differences have no spread, from which a t test would conclude certainty. Only their signs say anything.
  const uniform = differences.every((difference) => differenceOf(difference, differences[0] as number) === 0);
  const test = uniform || pairs.every(isPassFail) ? 'mcnemar' : 'paired-t';
  const { estimate, low, high, p } = (test === 'mcnemar' ? flipInterval : pairedInterval)(differences);
  const difference = estimate ?? 0;
  return {
    test,
    difference,
    low: uniform || low === null ? null : Math.max(low, -1),
    high: uniform || high === null ? null : Math.min(high, 1),
    p,
    improved: differences.filter((each) => each > 0).length,
    regressed: differences.filter((each) => each < 0).length,
    verdict: p >= alpha ? 'no-difference' : difference > 0 ? 'better' : 'worse',
  };
}
