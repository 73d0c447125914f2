import { Hono } from 'hono';
import type { Credentials } from '../store/index.js';
import { Doorkeeper, refuseOtherOrigins } from './access/index.js';
import { serveConsole } from './console.js';
import type { Handler, Http, ServerEnv, Services } from './context.js';
import { answerGatewayError, gatewayRoutes } from './gateway/index.js';
import { readiness } from './health.js';
import { answerError, noSuchRoute } from './http/index.js';
import { Metrics } from './metrics.js';
import { observe } from './observe.js';

/** There is no middleware: Hono calls a request's only handler directly, which the gateway's speed depends on. */
export function createApp(
  services: Services,
  { credentials, consoleDir }: { credentials: Credentials; consoleDir: string },
): Hono<ServerEnv> {
  const app = new Hono<ServerEnv>();
  const door = new Doorkeeper(credentials, services.limits);
  const metrics = new Metrics(services.cuecard);
  const watch = observe(services, metrics);

  function on(method: string, pattern: string, handle: Handler): void {
    app.on(method, pattern, (http) => {
      watch(http, pattern);
      return handle(http);
    });
  }

  const withKey =
    (handle: Handler): Handler =>
    async (http) => {
      refuseOtherOrigins(http);
      await door.admit(http);
      return await handle(http);
    };

  on('GET', '/healthz', (http) => http.json({ status: 'ok' }));
  on('GET', '/readyz', readiness(services));
  const headers = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' };
  on(
    'GET',
    '/metrics',
    withKey((http) => http.text(metrics.print(), 200, headers)),
  );
  for (const [method, path, handle] of gatewayRoutes(services)) on(method, `/v1${path}`, withKey(handle));

  // Zod and the API's schemas take about 10 MB, which a replica that serves only the gateway never needs.
  let api: typeof import('./api/index.js') | undefined;
  on('ALL', '/api/*', async (http) => {
    api ??= await import('./api/index.js');
    return api.serveApi(http, { ...services, door });
  });

  const showConsole = serveConsole(consoleDir);
  app.notFound((http) => {
    watch(http, isGateway(http) ? '/v1/*' : '/*');
    return ['GET', 'HEAD'].includes(http.req.method) && !isGateway(http) ? showConsole(http) : noSuchRoute(http);
  });
  return app.onError((error, http) => (isGateway(http) ? answerGatewayError : answerError)(error, http));
}

function isGateway({ req }: Http): boolean {
  return req.path === '/v1' || req.path.startsWith('/v1/');
}
