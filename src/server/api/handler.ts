import type { CheckedInput, ResultOf, Route, Routes } from '../../contract/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { AccessKey } from '../../store/index.js';
import type { Authenticator } from '../access/index.js';
import type { Http, Services } from '../context.js';
import type { OwnerOf } from '../gateway/index.js';

export interface ApiServices extends Services {
  auth: Authenticator;
  ownerOf: OwnerOf;
}

/** Enough for a handler that only uses the engine. `cuecard mcp` on a store of its own has no key, and so no owners. */
export interface EngineContext {
  cuecard: Cuecard;
  signal: AbortSignal;
  caller?: AccessKey;
  ownerOf?: OwnerOf;
}

/** What a handler has to work with. A route that is open to anyone has no `caller`. */
export interface RequestContext extends ApiServices {
  http: Http;
  caller: AccessKey;
  /** Fires if the client disconnects. */
  signal: AbortSignal;
}

/** Functions that answer routes, given the request's checked fields. */
export type RouteHandlers<Context = RequestContext> = {
  [R in Route]?: (input: CheckedInput<R>, context: Context) => ResultOf<Routes[R]> | Promise<ResultOf<Routes[R]>>;
};
