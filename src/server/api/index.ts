import type { Hono } from 'hono';
import type { ServerEnv } from '../context.js';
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

export function mountApi(app: Hono<ServerEnv>, services: ApiServices): void {
  for (const route of API_ROUTES)
    app.on(route.method, `/api${route.path}`, (http) => serveRoute(route, http, services));
}
