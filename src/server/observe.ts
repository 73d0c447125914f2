import type { MiddlewareHandler } from 'hono';
import { routePath } from 'hono/route';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { CuecardError, messageOf } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import type { Http, ServerEnv, Services } from './context.js';

/** nginx's status for a request whose client left before the response. */
const CLIENT_LEFT = 499;

interface ServerMetrics {
  registry: Registry;
  requests: Counter<'route' | 'status'>;
  duration: Histogram<'route'>;
}

/** One server's Prometheus metrics, in a registry of their own, so that the application's is left alone. */
export function createMetrics(cuecard: Cuecard): ServerMetrics {
  const registry = new Registry();
  const registers = [registry];

  /** Registers a metric whose value is kept elsewhere, and read at each scrape. */
  function mirror(Kind: typeof Counter | typeof Gauge, name: string, help: string, read: () => number): void {
    const collect = (): void => {
      metric.reset();
      metric.inc(read());
    };
    const metric: Pick<Counter, 'reset' | 'inc'> = new Kind({ name, help, registers, collect });
  }

  mirror(Gauge, 'cuecard_records_queued', 'Runs and feedback waiting in memory.', () => cuecard.recording.queued);
  mirror(Counter, 'cuecard_records_stored_total', 'Runs and feedback stored.', () => cuecard.recording.stored);
  mirror(
    Counter,
    'cuecard_records_spooled_total',
    'Records put on disk in an outage.',
    () => cuecard.recording.spooled,
  );
  mirror(Counter, 'cuecard_records_lost_total', 'Records that could not be kept.', () => cuecard.recording.lost);
  mirror(Gauge, 'cuecard_catalog_revision', 'The revision being served.', () => cuecard.catalog.revision ?? 0);
  mirror(Gauge, 'cuecard_catalog_prompts', 'Prompts in the catalog.', () => cuecard.catalog.prompts.size);
  mirror(Gauge, 'process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  mirror(Counter, 'process_cpu_seconds_total', 'User and system CPU time.', () => {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1e6;
  });

  const requests = new Counter({
    name: 'cuecard_http_requests_total',
    help: 'Requests answered.',
    labelNames: ['route', 'status'],
    registers,
  });
  const duration = new Histogram({
    name: 'cuecard_http_request_duration_seconds',
    help: 'Time to the last byte.',
    labelNames: ['route'],
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60],
    registers,
  });
  return { registry, requests, duration };
}

/** Times, counts and logs each request when its last byte has gone out, which for a stream is long after `next`. */
export function observeRequests({ log, closing }: Services, metrics: ServerMetrics): MiddlewareHandler<ServerEnv> {
  return (http, next) => {
    const { incoming, outgoing } = http.env;
    const startedAt = performance.now();
    if (closing.aborted) outgoing.setHeader('connection', 'close');
    outgoing.on('close', () => {
      const ms = performance.now() - startedAt;
      const status = outgoing.headersSent ? outgoing.statusCode : CLIENT_LEFT;
      // The route's pattern and not the path, which the caller chooses and which may hold anything.
      const route = routePath(http);
      metrics.requests.inc({ route, status });
      metrics.duration.observe({ route }, ms / 1000);

      const level = levelOf(http, status);
      if (!log.isLevelEnabled(level)) return;
      const { caller, error } = http.var;
      const facts = { method: incoming.method, route, status, ms: Math.round(ms), key: caller?.name };
      log[level]({ ...facts, error: error && forLog(error) }, 'request');
    });
    return next();
  };
}

/** Reads and model calls are logged at debug level, so that changes stand out at info. */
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
