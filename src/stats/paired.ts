import { fairBinomialCdf, leastRate, studentTails } from './distributions.js';
import { type Interval, meanInterval, momentsOf, standardError } from './intervals.js';

export interface PairedInterval extends Interval {
  n: number;
  /** Two-sided; 1 with fewer than two items. */
  p: number;
}

/** The exact two-sided p-value for pass/fail results on the same items, from those that only one version passed. */
export function mcnemar(onlyOld: number, onlyNew: number): number {
  const tail = fairBinomialCdf(Math.min(onlyOld, onlyNew), onlyOld + onlyNew);
  // The last digits are rounding error, which would show 0.25 as 0.24999999999999445.
  return Math.min(1, Number((2 * tail).toPrecision(10)));
}

/**
 * McNemar's test on differences of -1, 0 and 1, with an interval that holds zero whenever the test finds nothing. The t
 * interval alone is too narrow for few flips, so it is widened to the exact interval for how the flips divide.
 */
export function flipInterval(differences: readonly number[]): PairedInterval {
  const { n, estimate, low, high } = pairedInterval(differences);
  const gains = differences.filter((difference) => difference > 0).length;
  const losses = differences.filter((difference) => difference < 0).length;
  const leastLead = (flips: number): number => ((gains + losses) * (2 * leastRate(flips, gains + losses) - 1)) / n;
  return {
    n,
    estimate,
    low: low === null ? null : Math.min(low, leastLead(gains)),
    high: high === null ? null : Math.max(high, -leastLead(losses)),
    p: mcnemar(losses, gains),
  };
}

/** The paired t interval and test, from each item's new score minus its old one. */
export function pairedInterval(differences: Iterable<number>): PairedInterval {
  const moments = momentsOf(differences);
  const { n, sum } = moments;
  const p = n < 2 || sum === 0 ? 1 : studentTails(sum / n / standardError(moments), n - 1);
  return { ...meanInterval(moments), n, p };
}
