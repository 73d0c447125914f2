export { BandChart, type Series } from './band-chart.js';
