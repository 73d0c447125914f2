import type { EvalComparison } from '../api/index.js';
import type { Tone } from '../wording/index.js';

export const VERDICTS: Record<EvalComparison['verdict'], { label: string; verb: string; tone: Tone }> = {
  better: { label: 'Better', verb: 'is better than', tone: 'good' },
  worse: { label: 'Worse', verb: 'is worse than', tone: 'bad' },
  'no-difference': { label: 'No clear difference', verb: 'is not clearly different from', tone: 'neutral' },
};
