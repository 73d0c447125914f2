import { InputError, LimitError } from '../../../core/index.js';
import { groupBy, remember } from '../../../data/index.js';
import type { PromptHealth, PromptStats, SeriesPoint, SeriesQuery, TimeRange } from '../../run-store.js';
import type { Queries } from '../query-builder.js';
import { checkTime, oneOf } from './checks.js';
import { addMoments, noMoments } from './moments.js';
import { coverHours, HOUR, hourOf, type Periods, periodStart, SPANS } from './periods.js';
import { LAST_TIME } from './run-id.js';
import { storableName } from './storable.js';
import type { TotalRow } from './tables.js';
import type { Signals } from './totals.js';
import { versionStats } from './version-stats.js';

const MAX_STEPS = 1000;
const MAX_NAMES = 1000;
const STEPS = { hour: { span: 1, steps: 48 }, day: { span: 24, steps: 90 } };
const END_OF_TIME = periodStart(hourOf(LAST_TIME), SPANS[2]) + SPANS[2];

export async function readStats(db: Queries, name: string, range: TimeRange = {}): Promise<PromptStats> {
  const { from, to } = wholeHours(range);
  const rows = await readTotals(db, name, coverHours(from ?? 0, to ?? END_OF_TIME));
  return {
    name,
    since: from === null ? null : from * HOUR,
    until: to === null ? null : to * HOUR,
    versions: sumBy(rows, 'version').map(([version, signals]) => versionStats(version, signals)),
  };
}

export async function readSeries(db: Queries, name: string, query: SeriesQuery = {}): Promise<SeriesPoint[]> {
  const { span, steps } = STEPS[oneOf('step', query.step ?? 'day', ['hour', 'day'])];
  const hours = wholeHours(query);
  const to = hours.to ?? hourOf(Date.now()) + 1;
  const from = periodStart(hours.from ?? to - 1 - (steps - 1) * span, span);
  if (to - from > MAX_STEPS * span) {
    throw new LimitError(`A series has at most ${MAX_STEPS} steps. Shorten the range, or take a longer step.`);
  }
  const periods = groupBy(await readTotals(db, name, [{ span, from, to }]), ({ period }) => period);
  return [...periods]
    .sort(([a], [b]) => a - b)
    .flatMap(([period, rows]) =>
      sumBy(rows, 'version').map(([version, signals]) => ({ at: period * HOUR, ...versionStats(version, signals) })),
    );
}

export async function readHealth(db: Queries, names: readonly string[]): Promise<PromptHealth[]> {
  if (names.length > MAX_NAMES) throw new LimitError(`Ask for the health of at most ${MAX_NAMES} prompts at a time.`);
  if (names.length === 0) return [];
  const first = hourOf(Date.now()) - 23;
  const rows = await db
    .selectFrom('cuecard_run_totals')
    .selectAll()
    .where('prompt_name', 'in', names.map(storableName))
    .where((eb) => eb.and([eb('span', '=', 1), eb.between('period', first, first + 23)]))
    .where('signal', 'in', ['runs', 'reasked', 'failed', 'latency'])
    .execute();
  const byName = groupBy(rows, ({ prompt_name }) => prompt_name);

  return names.map((name) => {
    const own = byName.get(storableName(name)) ?? [];
    const hourly = new Map(sumBy(own, 'period'));
    const { runs, valid, failure, latencyMs } = versionStats(0, sumBy(own, 'span')[0]?.[1] ?? new Map());
    return {
      name,
      runs,
      valid: valid.estimate,
      failure: failure.estimate,
      latencyMs: latencyMs.estimate,
      traffic: Array.from({ length: 24 }, (_, hour) => hourly.get(first + hour)?.get('runs')?.n ?? 0),
    };
  });
}

function wholeHours({ since, until }: TimeRange): { from: number | null; to: number | null } {
  if (since != null && until != null && since > until) throw new InputError('`since` is after `until`. Swap them.');
  return {
    from: since == null ? null : hourOf(checkTime('since', since)),
    to: until == null ? null : Math.ceil(checkTime('until', until) / HOUR),
  };
}

/** One statement, so one snapshot, and one index range for each stretch of periods. */
async function readTotals(db: Queries, name: string, stretches: readonly Periods[]): Promise<TotalRow[]> {
  const [first, ...others] = stretches.map(({ span, from, to }) =>
    db
      .selectFrom('cuecard_run_totals')
      .selectAll()
      .where('prompt_name', '=', storableName(name))
      .where('span', '=', span)
      .where('period', '>=', from)
      .where('period', '<', to),
  );
  return first ? others.reduce((all, next) => all.unionAll(next), first).execute() : [];
}

/** The signals for each value of a column, in its rising order. */
function sumBy(rows: readonly TotalRow[], column: 'version' | 'period' | 'span'): [number, Signals][] {
  const sums = new Map<number, Signals>();
  for (const row of rows) {
    const signals = remember(sums, row[column], (): Signals => new Map());
    addMoments(remember(signals, row.signal, noMoments), row);
  }
  return [...sums].sort(([a], [b]) => a - b);
}
