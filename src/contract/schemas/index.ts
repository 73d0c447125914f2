// The only part of the contract that loads Zod. A schema whose name has a capital is listed in the OpenAPI document.
export { array, enum as oneOf } from 'zod';
export * from '../../record/schemas.js';
export * from './common.js';
export * from './costs.js';
export * from './datasets.js';
export * from './evals.js';
export * from './improve.js';
export * from './parse.js';
export * from './prompts.js';
export * from './releases.js';
export * from './runs.js';
export * from './server.js';
export * from './sessions.js';
export * from './work.js';
