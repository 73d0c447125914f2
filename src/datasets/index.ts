export * from './data-rows.js';
export * from './replay.js';
