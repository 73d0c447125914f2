export * from '../contract/index.js';
export { checkKeys } from './check-keys.js';
export { migrationSql, openStore } from './open-store.js';
export { fingerprintOf } from './remote/fingerprint.js';
export { createPresence } from './remote/presence.js';
