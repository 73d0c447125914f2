export { ImproveTab } from './improve-tab.js';
