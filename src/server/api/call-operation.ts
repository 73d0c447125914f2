import {
  callMethod,
  inputOf,
  loadSchemas,
  type Operation,
  type Output,
  type Route,
  type SERVER_OPERATIONS,
} from '../../contract/index.js';
import type { JsonObject } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { AccessKey } from '../../store/index.js';
import { engineFor } from '../context.js';
import { VERSION } from '../version.js';
import { callHandlers } from './calls.js';
import type { EngineContext, RequestContext, RouteHandlers } from './handler.js';
import { improveHandlers } from './improve.js';
import { openApiDocument } from './openapi.js';
import { promptFileHandlers } from './prompt-files.js';
import { remoteStoreHandlers } from './remote-store.js';
import { runEvalHandlers } from './run-eval.js';

type ServerRoute = (typeof SERVER_OPERATIONS)[keyof typeof SERVER_OPERATIONS]['route'];

const ENGINE_HANDLERS = { ...callHandlers, ...runEvalHandlers, ...improveHandlers, ...promptFileHandlers };

/** One for each of the server's own operations, and for the few of the store's to which a server adds something. */
const HANDLERS: RouteHandlers & Record<ServerRoute, unknown> = {
  ...ENGINE_HANDLERS,
  ...remoteStoreHandlers,
  'POST /datasets/add': ({ name, ...options }, { cuecard }) => cuecard.datasets.add(name, options),
  'GET /datasets/export': ({ name, format }, { cuecard }) => cuecard.datasets.export(name, { format }),
  'POST /session': async (proof, { auth, http, cuecard }) => describeCaller(await auth.signIn(http, proof), cuecard),
  'POST /session/end': (_, { auth, http }) => auth.signOut(http),
  'GET /me': (_, { caller, cuecard }) => describeCaller(caller, cuecard),
  'GET /openapi.json': openApiDocument,
};

/** Checks the fields and answers the request: with its handler if it has one, else with the library's own method. */
export const callOperation = callWith(HANDLERS);
/** The same without a request, for the operations that need only an engine. */
export const callEngine = callWith<EngineContext>(ENGINE_HANDLERS);

function callWith<Context extends EngineContext = RequestContext>(
  handlers: RouteHandlers<Context>,
): (operation: Operation, fields: JsonObject, context: Context) => Promise<unknown> {
  return async (operation, fields, context) => {
    const handle = handlers[operation.route as Route];
    if (!handle) return callMethod({ ...context.cuecard.store, ...context.cuecard }, operation, fields);
    return handle(inputOf(operation, await loadSchemas()).parse(fields) as never, context);
  };
}

function describeCaller(key: AccessKey, cuecard: Cuecard): Output<'GET /me'> {
  const { id, name, role } = key;
  const { store, catalog } = engineFor(cuecard, key);
  return { id, name, role, store: store.kind, version: VERSION, label: catalog.label };
}
