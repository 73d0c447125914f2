export { type Contrast, contrast, type Stratum, sampleRatioAlarm } from './confidence-sequence.js';
export { flipInterval, type Moments, meanInterval, momentsOf, pairedInterval, rateInterval } from './intervals.js';
export { findUngrounded } from './ungrounded.js';
