export type { WorkContext } from './job-kind.js';
export { type WorkerLimits, type WorkOptions, type WorkReport, work } from './worker.js';
