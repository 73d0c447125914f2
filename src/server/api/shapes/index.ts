export * from './common.js';
export * from './evals.js';
export * from './prompts.js';
export * from './runs.js';
