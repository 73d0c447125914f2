// The catalog's door needs Node. This file of it imports only types, and says which version is live.
export { liveVersion, numberedVersion } from '../../../src/catalog/entry.js';
export { ApiError, hasCode, hasStatus, request } from './client.js';
export { useCatalogChanges, useStaleSince } from './following.js';
export { MeContext, useIsAdmin, useMe } from './me.js';
export { inConsoleWords } from './messages.js';
export { pathTo, promptPath } from './paths.js';
export { type Pages, queryClient, readOptions, usePages, useRead, useWrite } from './queries.js';
export { streamEval, streamImprove, streamRun } from './streams.js';
export type * from './types.js';
