import { Hono } from 'hono';
import type { Credentials } from '../store/index.js';
import { Doorkeeper, refuseOtherOrigins } from './access/index.js';
import { serveConsole } from './console.js';
import type { ServerEnv, Services } from './context.js';
import { createGateway } from './gateway/index.js';
import { readiness } from './health.js';
import { answerError, noSuchRoute } from './http/index.js';
import { Metrics } from './metrics.js';
import { observe } from './observe.js';

export function createApp(
  services: Services,
  { credentials, consoleDir }: { credentials: Credentials; consoleDir: string },
): Hono<ServerEnv> {
  const app = new Hono<ServerEnv>();
  const door = new Doorkeeper(credentials, services.limits);
  const metrics = new Metrics(services.cuecard);

  app.onError(answerError);
  app.use(observe(services, metrics));

  app.get('/healthz', (http) => http.json({ status: 'ok' }));
  app.get('/readyz', readiness(services));
  app.get('/metrics', async (http) => {
    await door.admit(http);
    return http.text(metrics.print(), 200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' });
  });

  // Zod and the API's schemas take about 10 MB, which a replica that serves only the gateway never needs.
  let api: typeof import('./api/index.js') | undefined;
  app.all('/api/*', async (http) => {
    api ??= await import('./api/index.js');
    return api.serveApi(http, { ...services, door });
  });

  app.use('/v1/*', async (http, next) => {
    refuseOtherOrigins(http);
    await door.admit(http);
    await next();
  });
  app.route('/v1', createGateway(services));
  app.all('/v1/*', noSuchRoute);

  app.get('*', serveConsole(consoleDir));
  app.all('*', noSuchRoute);
  return app;
}
