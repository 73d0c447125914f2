export { createTracer } from './spans.js';
