import type { EvalReport } from '../store/index.js';

export interface Thresholds {
  /** Only a significant loss is a regression: a gate that failed on noise would soon be ignored. */
  failOnRegression?: boolean;
  /** From 0 to 1. The baseline is exempt unless it is alone, since it may be what a change is meant to fix. */
  minScore?: number;
}

/** Why an eval should fail a build, as a sentence each. */
export function failedChecks(
  { versions, comparisons }: EvalReport,
  { failOnRegression, minScore = 0 }: Thresholds,
): string[] {
  const worse = comparisons.filter(({ verdict }) => failOnRegression && verdict === 'worse');
  const low = versions.slice(versions.length > 1 ? 1 : 0).filter(({ score }) => score < minScore - 1e-9);
  return [
    ...worse.map(({ candidate, baseline, p }) => `${candidate} is worse than ${baseline} (p = ${p.toPrecision(2)}).`),
    ...low.map(({ ref, score }) => `${ref} scored ${Number(score.toFixed(4))}, below the minimum of ${minScore}.`),
  ];
}
