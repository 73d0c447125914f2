export { migrationSql, openStore } from './open-store.js';
export type * from './outbox.js';
export type * from './prompt-store.js';
export type * from './rollout-store.js';
export type * from './run-store.js';
export type * from './store.js';
