import type { Http } from '../context.js';
import { noSuchRoute } from '../http/index.js';
import { accessRoutes } from './access.js';
import { agentRoutes } from './agents.js';
import { callRoutes } from './calls.js';
import { catalogRoutes } from './catalog.js';
import { evalRoutes } from './evals.js';
import { openApiRoute } from './openapi.js';
import { promptFileRoutes } from './prompt-files.js';
import { promptRoutes } from './prompts.js';
import { releaseRoutes } from './releases.js';
import { rolloutRoutes } from './rollouts.js';
import type { ApiServices, Route } from './route.js';
import { runRoutes } from './runs.js';
import { serveRoute } from './serve-route.js';
import { transferRoutes } from './transfer.js';

export const API_ROUTES: readonly Route[] = [
  ...promptRoutes,
  ...promptFileRoutes,
  ...releaseRoutes,
  ...agentRoutes,
  ...callRoutes,
  ...runRoutes,
  ...rolloutRoutes,
  ...evalRoutes,
  ...transferRoutes,
  ...catalogRoutes,
  ...accessRoutes,
  openApiRoute(() => API_ROUTES),
];

const BY_ADDRESS = new Map(API_ROUTES.map((route) => [`${route.method} /api${route.path}`, route]));

export function serveApi(http: Http, services: ApiServices): Promise<Response> {
  const { method, path } = http.req;
  const route = BY_ADDRESS.get(`${method} ${path}`) ?? noSuchRoute(http);
  http.set('route', path);
  return serveRoute(route, http, services);
}
