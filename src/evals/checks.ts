import type { EvalCall, EvalReport, EvalScore, EvalScorer } from '../store/index.js';

export interface Thresholds {
  /** Only a significant loss is a regression: a gate that failed on noise would soon be ignored. */
  failOnRegression?: boolean;
  /** From 0 to 1, for scorers with none of their own. The baseline is exempt unless it is alone, since it may be what a change is meant to fix. */
  minScore?: number;
}

/** A report's named scorers, or its only one under an empty name. */
export function scorersOf({ scorers, scorer, versions, comparisons }: EvalReport): EvalScorer[] {
  return scorers ?? [{ name: '', description: scorer, versions, comparisons }];
}

/** A call's score under a named scorer, or else under the eval's only one. */
export function scoreUnder(name: string | undefined, call: EvalCall): EvalScore {
  return (name && call.scores?.[name]) || call;
}

/** Why an eval should fail a build, as a sentence each. */
export function failedChecks(report: EvalReport, thresholds: Thresholds = {}): string[] {
  return scorersOf(report).flatMap(({ name, versions, comparisons, minScore = thresholds.minScore ?? 0 }) => {
    const on = name && ` on ${name}`;
    const verdicts = comparisons.flatMap(({ candidate, baseline, verdict, p }) => {
      if (verdict === 'incomplete')
        return `${candidate} against ${baseline} has no verdict${on}: too many calls have no score.`;
      return verdict === 'worse' && thresholds.failOnRegression
        ? `${candidate} is worse than ${baseline}${on} (p = ${p.toPrecision(2)}).`
        : [];
    });
    const scores = versions.slice(versions.length > 1 ? 1 : 0).flatMap(({ ref, score, unscored = 0 }) => {
      const isLow = (value: number): boolean => value < minScore - 1e-9;
      if (isLow(score)) return `${ref} scored ${Number(score.toFixed(4))}${on}, below the minimum of ${minScore}.`;
      const least = score * (1 - unscored / (report.rowCount * report.repeats));
      return isLow(least)
        ? `${ref} may be below the minimum of ${minScore}${on}: ${unscored} of its calls have no score.`
        : [];
    });
    return [...verdicts, ...scores];
  });
}
