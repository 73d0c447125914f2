import type { Cuecard } from '../engine/index.js';

const BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, Number.POSITIVE_INFINITY];

interface RouteCounts {
  statuses: Map<number, number>;
  /** The requests that took longer than the bucket before, and no longer than this one. */
  buckets: number[];
  seconds: number;
}

/** What follows a metric's name (a suffix, labels or neither), and the value. */
type Sample = [string, number];

/** One server's counts, in Prometheus's text format. Labels come from the route table, never from a request. */
export class Metrics {
  readonly #cuecard: Cuecard;
  readonly #routes = new Map<string, RouteCounts>();

  constructor(cuecard: Cuecard) {
    this.#cuecard = cuecard;
  }

  count(route: string, status: number, seconds: number): void {
    let counts = this.#routes.get(route);
    if (!counts) {
      counts = { statuses: new Map(), buckets: BUCKETS.map(() => 0), seconds: 0 };
      this.#routes.set(route, counts);
    }
    const bucket = BUCKETS.findIndex((bound) => seconds <= bound);
    counts.statuses.set(status, (counts.statuses.get(status) ?? 0) + 1);
    counts.buckets[bucket] = (counts.buckets[bucket] ?? 0) + 1;
    counts.seconds += seconds;
  }

  print(): string {
    const { recording, catalog } = this.#cuecard;
    const routes = [...this.#routes];
    const requests = routes.flatMap(([route, { statuses }]) =>
      Array.from(statuses, ([status, count]): Sample => [`{route="${route}",status="${status}"}`, count]),
    );
    const { user, system } = process.cpuUsage();
    return [
      family('counter cuecard_http_requests_total', 'Requests answered.', requests),
      family('histogram cuecard_http_request_duration_seconds', 'Time to the last byte.', routes.flatMap(histogram)),
      family('gauge cuecard_records_queued', 'Runs and feedback waiting in memory.', recording.queued),
      family('counter cuecard_records_stored_total', 'Runs and feedback stored.', recording.stored),
      family('counter cuecard_records_spooled_total', 'Those put on disk while the store was away.', recording.spooled),
      family('counter cuecard_records_lost_total', 'Those that could not be kept.', recording.lost),
      family('gauge cuecard_catalog_revision', 'The revision that calls are served from.', catalog.revision ?? 0),
      family('gauge cuecard_catalog_prompts', 'Prompts in the catalog.', catalog.prompts.size),
      family('gauge process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
      family('counter process_cpu_seconds_total', 'User and system CPU time.', (user + system) / 1e6),
    ].join('');
  }
}

function histogram([route, { buckets, seconds }]: [string, RouteCounts]): Sample[] {
  let total = 0;
  const cumulative = BUCKETS.map((bound, index): Sample => {
    total += buckets[index] ?? 0;
    return [`_bucket{route="${route}",le="${Number.isFinite(bound) ? bound : '+Inf'}"}`, total];
  });
  return [...cumulative, [`_sum{route="${route}"}`, seconds], [`_count{route="${route}"}`, total]];
}

function family(typeAndName: string, help: string, samples: Sample[] | number): string {
  const [type, name] = typeAndName.split(' ');
  const lines = (Array.isArray(samples) ? samples : [['', samples]]).map(
    ([tail, value]) => `${name}${tail} ${value}\n`,
  );
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${lines.join('')}`;
}
