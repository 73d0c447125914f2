export { migrationSql, openStore } from './open-store.js';
export type * from './prompt-store.js';
export type * from './store.js';
