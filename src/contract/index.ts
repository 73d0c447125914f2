export * from './errors.js';
export * from './methods.js';
export type * from './operation.js';
export * from './operations/index.js';
export * from './scorer-settings.js';
export * from './store.js';
export type * from './types.js';
