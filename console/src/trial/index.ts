export { type TrialState, trialOf, useTrial } from './trial.js';
export { TrialError, TrialFields } from './trial-fields.js';
export { variablesOf } from './variables.js';
