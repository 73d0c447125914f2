export { JudgesTab } from './judges-tab.js';
