export { type CallerFinding, checkCallers, FINDING_KINDS, modelFaults, moreSerious } from './check-callers.js';
