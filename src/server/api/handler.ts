import type { CheckedInput, ResultOf, Route, Routes } from '../../contract/index.js';
import type { AccessKey } from '../../store/index.js';
import type { Authenticator } from '../access/index.js';
import type { Http, Services } from '../context.js';
import type { OwnerOf } from '../gateway/index.js';

export interface ApiServices extends Services {
  auth: Authenticator;
  ownerOf: OwnerOf;
}

/** What a handler has to work with. A route that is open to anyone has no `caller`. */
export interface RequestContext extends ApiServices {
  http: Http;
  caller: AccessKey;
  /** Fires if the client disconnects. */
  signal: AbortSignal;
}

/** Functions that answer routes, given the request's checked fields. */
export type RouteHandlers = {
  [R in Route]?: (
    input: CheckedInput<R>,
    context: RequestContext,
  ) => ResultOf<Routes[R]> | Promise<ResultOf<Routes[R]>>;
};
