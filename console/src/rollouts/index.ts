export { RolloutTab } from './rollout-tab.js';
export { RolloutsPage } from './rollouts-page.js';
