import { Hono } from 'hono';
import { NotFoundError } from '../core/index.js';
import type { Credentials } from '../store/index.js';
import { Doorkeeper, refuseOtherOrigins } from './access/index.js';
import { mountApi } from './api/index.js';
import { serveConsole } from './console.js';
import type { Http, ServerEnv, Services } from './context.js';
import { createGateway } from './gateway/index.js';
import { readiness } from './health.js';
import { answerError } from './http/index.js';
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

  mountApi(app, { ...services, door });
  app.all('/api/*', noSuchRoute);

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

function noSuchRoute({ req }: Http): never {
  throw new NotFoundError('route', `There is no route ${req.method} ${req.path}. /api/openapi.json lists the API's.`);
}
