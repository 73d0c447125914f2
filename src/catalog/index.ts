export {
  applyChanges,
  bindingKey,
  type Catalog,
  catalogFor,
  emptyCatalog,
  environmentOf,
  foldScope,
  heldVersions,
  servedAgent,
  servedAgents,
  servedVersion,
} from './catalog.js';
export * from './entry.js';
export {
  type AgentQuery,
  type Candidate,
  explain,
  missingVersion,
  type Resolution,
  type ResolutionReason,
  resolveAgent,
  resolveReference,
} from './resolve.js';
