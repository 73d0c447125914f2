export { MetricsTab } from './metrics-tab.js';
