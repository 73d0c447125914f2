import { CuecardError, messageOf } from '../core/index.js';
import type { Http, Services } from './context.js';
import type { Metrics } from './metrics.js';

/** By custom, the status of a request whose client left before the answer was complete. */
const CLIENT_LEFT = 499;

/** Times, counts and logs each request when its response ends. It runs on the gateway's path, so it does little. */
export function observe({ log, closing }: Services, metrics: Metrics): (http: Http, pattern: string) => void {
  return (http, pattern) => {
    const { incoming, outgoing } = http.env;
    const startedAt = performance.now();
    if (closing.aborted) outgoing.setHeader('connection', 'close');
    outgoing.on('close', () => {
      const ms = performance.now() - startedAt;
      const status = outgoing.headersSent ? outgoing.statusCode : CLIENT_LEFT;
      // The route's pattern, since a path is the caller's to choose: it has no bound, and may hold anything.
      const route = http.get('route') ?? pattern;
      metrics.count(route, status, ms / 1000);

      const level = levelOf(http, status);
      if (!log.isLevelEnabled(level)) return;
      const { caller, error } = http.var;
      const facts = { method: incoming.method, route, status, ms: Math.round(ms), key: caller?.name };
      log[level]({ ...facts, error: error && forLog(error) }, 'request');
    });
  };
}

/** Reads, model calls and their records are routine: a line for each would drown the changes. */
function levelOf(http: Http, status: number): 'error' | 'warn' | 'info' | 'debug' {
  if (status >= 500) return 'error';
  if (status >= 400 || http.get('error')) return 'warn';
  return http.get('isChange') ? 'info' : 'debug';
}

/** A message about a caller's input or a model's reply may quote it, so only the code of such an error is logged. */
export function forLog(error: unknown): object {
  if (!(error instanceof CuecardError)) return { message: messageOf(error), stack: (error as Error).stack };
  const { code, fault, runId } = error;
  return { code, runId, message: fault === 'store' ? error.message : undefined };
}
