export * from './caller.js';
export * from './capture.js';
export { SOURCES } from './column-types.js';
export * from './conversation.js';
export * from './row.js';
export * from './run-id.js';
// Types only, since the schemas load Zod. The contract imports them from `schemas.ts` when it needs them.
export type * from './schemas.js';
export * from './storable.js';
export * from './tags.js';
