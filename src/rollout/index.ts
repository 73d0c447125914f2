export { assign, changeShare, dropArms, openRollout } from './assign.js';
export { type Clock, readClock } from './clock.js';
export { decide } from './decide.js';
export { isFeedbackName, isMetricName, metricsOf, type RunSignals, waitsForFeedback } from './metrics.js';
export {
  addChoice,
  addMirrored,
  addPair,
  isFarSlower,
  MIRRORED,
  type PairedAnswer,
  PREFERENCE,
  scorerNamesOf,
} from './pairs.js';
export { guardNewFeedback, planRollout } from './plan.js';
export { recentSince, rolloutStatus } from './status.js';
export type * from './types.js';
export {
  addFeedback,
  addRun,
  type Cell,
  type Cells,
  countUnit,
  listCells,
  newUnit,
  toTally,
} from './units.js';
export { OWN_MODEL_ADVICE } from './wording.js';
