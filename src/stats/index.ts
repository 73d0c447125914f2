export { type Contrast, contrast, type Stratum, sampleRatioAlarm } from './confidence-sequence.js';
export { flipInterval, type Moments, meanInterval, momentsOf, pairedInterval, rateInterval } from './intervals.js';
export type { FieldRule, Span, Specific, SpecificKind } from './specifics.js';
export { findMissingCitations, findUngrounded, type Grounding } from './ungrounded.js';
