export { createRolloutStore } from './sql-rollout-store.js';
export { endRollout } from './transitions.js';
