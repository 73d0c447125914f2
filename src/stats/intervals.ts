import { studentCritical, Z } from './distributions.js';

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

export function standardError(moments: Moments): number {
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
