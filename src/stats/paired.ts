import { fairBinomialCdf, studentTails } from './distributions.js';
import { type Interval, meanInterval, momentsOf, standardError } from './intervals.js';

export interface PairedInterval extends Interval {
  n: number;
  /** Two-sided; 1 with fewer than two items. */
  p: number;
}

/** The exact two-sided p-value for pass/fail results on the same items, from those that only one version passed. */
export function mcnemar(onlyOld: number, onlyNew: number): number {
  return Math.min(1, 2 * fairBinomialCdf(Math.min(onlyOld, onlyNew), onlyOld + onlyNew));
}

/** The paired t interval and test, from each item's new score minus its old one. */
export function pairedInterval(differences: Iterable<number>): PairedInterval {
  const moments = momentsOf(differences);
  const { n, sum } = moments;
  const p = n < 2 || sum === 0 ? 1 : studentTails(sum / n / standardError(moments), n - 1);
  return { ...meanInterval(moments), n, p };
}
