export * from './archive-store.js';
export { checkKeys, pageLimit } from './arguments.js';
export type * from './eval-store.js';
export { halves } from './halves.js';
export * from './key-store.js';
export { migrationSql, openStore } from './open-store.js';
export type * from './outbox.js';
export * from './process-store.js';
export type * from './prompt-store.js';
export {
  createPresence,
  describeError,
  ENDPOINTS,
  type Endpoint,
  fingerprintOf,
  toArguments,
  type WireError,
} from './remote/index.js';
export type * from './rollout-store.js';
export type * from './run-store.js';
export type * from './store.js';
export type * from './upstream-ids.js';
