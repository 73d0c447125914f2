export { ScoreChart } from './metric-chart.js';
export { MetricsTab } from './metrics-tab.js';
