export * from '../contract/index.js';
export { migrationSql, openStore } from './open-store.js';
export { createPresence } from './remote/presence.js';
export { readUpdates } from './remote/updates.js';
