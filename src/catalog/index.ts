export { applyChanges, bindingKey, type Catalog, emptyCatalog, servedVersion } from './catalog.js';
export * from './entry.js';
export { type Candidate, explain } from './explain.js';
export { type AgentQuery, type Resolution, type ResolutionReason, resolveAgent, resolveReference } from './resolve.js';
