export {
  type Contrast,
  contrast,
  type Split,
  type Stratum,
  sampleRatioAlarm,
} from './confidence-sequence.js';
export { type Interval, type Moments, meanInterval, momentsOf, rateInterval } from './intervals.js';
export { flipInterval, type PairedInterval, pairedInterval } from './paired.js';
export type { FieldRule, Specific, SpecificKind } from './specifics.js';
export { findUngrounded, type Grounding } from './ungrounded.js';
