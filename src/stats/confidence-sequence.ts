import { type Moments, squaredDeviations } from './intervals.js';

/** Both arms during one split of the traffic. */
export interface Stratum {
  control: Moments;
  challenger: Moments;
}

/** Challenger minus control: `estimate ± radius` covers the truth at every look at once. */
export interface Contrast {
  estimate: number;
  /** Infinite until some stratum has two units in each arm. */
  radius: number;
  standardError: number;
  /** The units of the smaller arm, in the strata that count. */
  units: number;
}

/** An arm's part in one split: it was due `share` of `total` units, and got `observed`. */
export interface Split {
  share: number;
  total: number;
  observed: number;
}

/** Makes the interval tightest near 800 units at an even split. Changing it would void running rollouts. */
const MIXTURE = 25;

/** The normal-mixture boundary: how many standard errors a difference needs, given the information so far. */
export function boundary(information: number, alpha: number): number {
  return Math.sqrt((1 + MIXTURE / information) * (Math.log1p(information / MIXTURE) - 2 * Math.log(alpha)));
}

/**
 * Compares the arms within each stratum, so that drift across a change of split is not taken for an effect.
 * A small arm with no failure yet looks noiseless. Two guards stop that from deciding anything: each arm is credited
 * with at least `varianceFloor` of squared deviation, and the pooled variance is used whenever it is the larger.
 */
export function contrast(strata: readonly Stratum[], alpha: number, varianceFloor: number): Contrast {
  let information = 0;
  let weightedDifference = 0;
  let weightedVariance = 0;
  let controls = 0;
  let challengers = 0;
  for (const { control: a, challenger: b } of strata) {
    if (a.n < 2 || b.n < 2) continue;
    const weight = (a.n * b.n) / (a.n + b.n);
    const difference = b.sum / b.n - a.sum / a.n;
    const spreadA = squaredDeviations(a);
    const spreadB = squaredDeviations(b);
    const welch =
      Math.max(spreadA, varianceFloor) / (a.n * (a.n - 1)) + Math.max(spreadB, varianceFloor) / (b.n * (b.n - 1));
    const pooled = (spreadA + spreadB + weight * difference * difference) / ((a.n + b.n - 1) * weight);
    information += weight;
    weightedDifference += weight * difference;
    weightedVariance += weight * weight * Math.max(welch, pooled);
    controls += a.n;
    challengers += b.n;
  }
  if (information === 0)
    return { estimate: 0, radius: Number.POSITIVE_INFINITY, standardError: Number.POSITIVE_INFINITY, units: 0 };
  const standardError = Math.sqrt(weightedVariance) / information;
  return {
    estimate: weightedDifference / information,
    radius: boundary(information, alpha) * standardError,
    standardError,
    units: Math.min(controls, challengers),
  };
}

/**
 * The least part of `alpha` that a sequence has not spent when it ends at this information. The mixture martingale has
 * mean 1, is 1/α where it crosses and never less than 1/√(1 + H/25), which bounds the chance that it has crossed.
 */
export function unspentAlpha(information: number, alpha: number): number {
  return (alpha * (1 - alpha)) / Math.sqrt(1 + information / MIXTURE);
}

/** Whether an arm's units are further from its share than chance allows, however often this is asked. */
export function sampleRatioAlarm(splits: readonly Split[], alpha: number): boolean {
  let excess = 0;
  let variance = 0;
  for (const { share, total, observed } of splits) {
    excess += observed - total * share;
    variance += total * share * (1 - share);
  }
  return variance > 0 && Math.abs(excess) > Math.sqrt(variance) * boundary(variance, alpha);
}
