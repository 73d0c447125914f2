import { Hono, type MiddlewareHandler } from 'hono';
import { within } from '../async/index.js';
import type { Credentials } from '../store/index.js';
import { Authenticator, refuseOtherOrigins } from './access/index.js';
import { apiRoutes } from './api/index.js';
import { consoleRoutes } from './console.js';
import type { Http, ServerEnv, Services } from './context.js';
import { answerGatewayError, gatewayRoutes, trackOwners } from './gateway/index.js';
import { answerError, noSuchRoute, responseDefaults } from './http/index.js';
import { createMetrics, observeRequests } from './observe.js';

const READY_TIMEOUT_MS = 2_000;

/** All of a server's routes. A request passes through them in this order, until one responds. */
export function createApp(
  services: Services,
  { credentials, consoleDir }: { credentials: Credentials; consoleDir: string },
): Hono<ServerEnv> {
  const { cuecard, closing } = services;
  const app = new Hono<ServerEnv>();
  const auth = new Authenticator(credentials, services.limits);
  const ownerOf = trackOwners(services);
  const metrics = createMetrics(cuecard);
  const requireKey: MiddlewareHandler<ServerEnv> = async (http, next) => {
    refuseOtherOrigins(http);
    await auth.authenticate(http);
    await next();
  };

  app.use(observeRequests(services, metrics));

  // The gateway writes straight to the socket, so it comes before the middleware that works on a `Response`.
  for (const [method, path, handle] of gatewayRoutes(services, ownerOf))
    app.on(method, `/v1${path}`, requireKey, handle);
  app.all('/v1/*', noSuchRoute);

  app.use(...responseDefaults);
  app.get('/healthz', (http) => http.json({ status: 'ok' }));
  // It needs no key, so it does not say why the store is unreachable.
  app.get('/readyz', async (http) => {
    if (closing.aborted) return http.json({ status: 'closing' }, 503);
    const isReady = await within(READY_TIMEOUT_MS, cuecard.refresh()).catch(() => false);
    return isReady ? http.json({ status: 'ready' }) : http.json({ status: 'store unreachable' }, 503);
  });
  app.get('/metrics', requireKey, async (http) =>
    http.body(await metrics.registry.metrics(), 200, { 'content-type': metrics.registry.contentType }),
  );

  const apiServices = { ...services, auth, ownerOf };
  app.route('/api', apiRoutes(apiServices));
  app.on(['GET', 'POST'], '/mcp', requireKey, async (http) =>
    (await import('./mcp/http.js')).answerMcp(http, apiServices),
  );
  app.route('/', consoleRoutes(consoleDir));
  app.all('*', noSuchRoute);
  return app.onError((error, http) => (isGateway(http) ? answerGatewayError : answerError)(error, http));
}

function isGateway({ req }: Http): boolean {
  return req.path === '/v1' || req.path.startsWith('/v1/');
}
