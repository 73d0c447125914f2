import { fairBinomialCdf, leastRate, studentCritical, studentTails, Z } from './distributions.js';

/** All that needs storing of a sample. The moments of two samples add up to those of their union. */
export interface Moments {
  n: number;
  sum: number;
  sumSq: number;
}

/** A 95% interval for one look at a fixed sample. Null stands for no data, or no bound. */
export interface Interval {
  estimate: number | null;
  low: number | null;
  high: number | null;
}

export function momentsOf(values: Iterable<number>): Moments {
  const moments = { n: 0, sum: 0, sumSq: 0 };
  for (const value of values) {
    moments.n++;
    moments.sum += value;
    moments.sumSq += value * value;
  }
  return moments;
}

/** The sum of squared deviations from the mean, which rounding could otherwise take below zero. */
export function squaredDeviations({ n, sum, sumSq }: Moments): number {
  return Math.max(0, sumSq - (sum * sum) / n);
}

function standardError(moments: Moments): number {
  return Math.sqrt(squaredDeviations(moments) / (moments.n * (moments.n - 1)));
}

/** Wilson's interval, which stays honest at rates of 0 and 1. */
export function rateInterval({ n, sum }: Pick<Moments, 'n' | 'sum'>): Interval {
  if (n === 0) return { estimate: null, low: null, high: null };
  const estimate = sum / n;
  const centre = (sum + (Z * Z) / 2) / (n + Z * Z);
  const radius = (Z * Math.sqrt(Math.max(0, sum * (1 - estimate)) + (Z * Z) / 4)) / (n + Z * Z);
  return { estimate, low: sum <= 0 ? 0 : centre - radius, high: sum >= n ? 1 : centre + radius };
}

/** Student's interval for a mean. */
export function meanInterval(moments: Moments): Interval {
  const { n, sum } = moments;
  if (n < 2) return { estimate: n === 0 ? null : sum, low: null, high: null };
  const estimate = sum / n;
  const radius = studentCritical(n - 1) * standardError(moments);
  return { estimate, low: estimate - radius, high: estimate + radius };
}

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
