export { assign, changeShare, dropArms, openRollout } from './assign.js';
export { decide } from './decide.js';
export {
  FALLBACK,
  feedbackMetrics,
  isFeedbackName,
  isSignal,
  metricsOf,
  type RunSignals,
  SIGNAL_NAMES,
  type Signal,
  signalValues,
  waitsForFeedback,
} from './metrics.js';
export { planRollout } from './plan.js';
export { rolloutStatus } from './status.js';
export type * from './types.js';
