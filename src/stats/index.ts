export { BOLD_STAKES, bettingInterval, isAbove, isBelow, STAKES, toHistogram } from './betting.js';
export { type Contrast, contrast, type Stratum, sampleRatioAlarm, unspentAlpha } from './confidence-sequence.js';
export {
  flipInterval,
  type Moments,
  meanInterval,
  momentsOf,
  pairedInterval,
  rateInterval,
  squaredDeviations,
} from './intervals.js';
export type { Span } from './specifics.js';
export { findMissingCitations, findUngrounded, type Grounding } from './ungrounded.js';
