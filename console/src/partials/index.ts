export { IncludedTab } from './included-tab.js';
