export { applyChanges, bindingKey, type Catalog, emptyCatalog, servedVersion } from './catalog.js';
export * from './entry.js';
export { type Candidate, explain } from './explain.js';
export { type Resolution, type ResolutionReason, resolveAgent, resolveReference, type Seeker } from './resolve.js';
