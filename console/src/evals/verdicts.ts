import type { EvalComparison, EvalReport } from '../api/index.js';
import type { Tone } from '../wording/index.js';

export const VERDICTS: Record<EvalComparison['verdict'], { label: string; verb: string; tone: Tone }> = {
  better: { label: 'Better', verb: 'is better than', tone: 'good' },
  worse: { label: 'Worse', verb: 'is worse than', tone: 'bad' },
  'no-difference': { label: 'No clear difference', verb: 'is not clearly different from', tone: 'neutral' },
  incomplete: { label: 'No verdict', verb: 'could not be compared with', tone: 'warn' },
};

/** A report's named scorers, or its only one under an empty name. */
export function scorersOf({ scorers, scorer, versions, comparisons }: EvalReport): NonNullable<EvalReport['scorers']> {
  return scorers ?? [{ name: '', description: scorer, versions, comparisons }];
}
