export { applyChanges, bindingKey, type Catalog, emptyCatalog, servedVersion } from './catalog.js';
export * from './entry.js';
export {
  type AgentQuery,
  type Candidate,
  explain,
  type Resolution,
  type ResolutionReason,
  resolveAgent,
  resolveReference,
} from './resolve.js';
