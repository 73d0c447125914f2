// The rules under simulation, some of which the package does not export.
export { shareOf } from '../../src/rollout/assign.js';
export { applyRules } from '../../src/rollout/decide.js';
export * from '../../src/rollout/index.js';
