import { PRODUCTION } from '../../../catalog/index.js';
import type {
  CheckedInput,
  Measure,
  Output,
  PromptHealth,
  PromptStats,
  SeriesPoint,
  VersionStats,
} from '../../../contract/index.js';
import { LimitError } from '../../../core/index.js';
import { groupBy, remember } from '../../../data/index.js';
import { LAST_TIME, storableName } from '../../../record/index.js';
import { meanInterval, rateInterval } from '../../../stats/index.js';
import { readReinserted } from '../catalog/version-numbers.js';
import type { Queries } from '../db/queries.js';
import type { MomentColumns, TotalRow } from '../db/tables.js';
import { localSteps, splitHours } from './local-steps.js';
import { sumTenantRuns } from './tenant-totals.js';
import {
  addMoments,
  coverHours,
  HOUR,
  hourOf,
  noMoments,
  type Periods,
  periodStart,
  type Signals,
  SPANS,
  wholeHours,
} from './totals.js';

const MAX_STEPS = 1000;
const STEPS = { hour: { span: 1, steps: 48 }, day: { span: 24, steps: 90 } };
const END_OF_TIME = periodStart(hourOf(LAST_TIME), SPANS[2]) + SPANS[2];

export async function readStats(
  db: Queries,
  { name, environment = PRODUCTION, tenant, ...range }: CheckedInput<'GET /stats'>,
): Promise<PromptStats> {
  const { from, to } = wholeHours(range);
  const rows = await readVersionTotals(db, { name, environment, tenant }, coverHours(from ?? 0, to ?? END_OF_TIME));
  return {
    name,
    environment,
    since: from === null ? null : from * HOUR,
    until: to === null ? null : to * HOUR,
    versions: sumBy(rows, 'version').map(([version, signals]) => versionStats(version, signals)),
  };
}

export async function readSeries(db: Queries, query: CheckedInput<'GET /stats/series'>): Promise<SeriesPoint[]> {
  const { span, steps } = STEPS[query.step];
  const hours = wholeHours(query);
  const to = hours.to ?? hourOf(Date.now()) + 1;
  const local = query.timeZone ? localSteps(query.timeZone, query.step) : undefined;
  const stepOf = local?.startOf ?? ((time: number): number => periodStart(hourOf(time), span) * HOUR);
  const earliest = hours.from === null ? stepOf((to - 1 - (steps - 1) * span) * HOUR) : undefined;
  // Totals are kept for UTC's days. Those of another zone are summed from hours, so they can start where asked.
  const from = periodStart(hours.from ?? hourOf(earliest ?? 0), local ? 1 : span);
  if (to - from > MAX_STEPS * span) {
    throw new LimitError(`A series has at most ${MAX_STEPS} steps. Shorten the range, or take a longer step.`);
  }
  const totals = await readVersionTotals(db, query, local?.cover(from, to) ?? [{ span, from, to }]);
  return [...groupBy(splitHours(totals), ({ at }) => stepOf(at))]
    .filter(([at]) => earliest === undefined || at >= earliest)
    .sort(([a], [b]) => a - b)
    .flatMap(([at, rows]) =>
      sumBy(rows, 'version').flatMap(([version, signals]) => {
        const left = new Map([...signals].filter(([, { n }]) => n > 0));
        return left.size > 0 ? { at, ...versionStats(version, left) } : [];
      }),
    );
}

export async function readHealth(
  db: Queries,
  { names, environment = PRODUCTION, tenant }: CheckedInput<'POST /stats/health'>,
): Promise<PromptHealth[]> {
  if (names.length === 0) return [];
  const first = hourOf(Date.now()) - 23;
  const kept = db
    .selectFrom('cuecard_run_totals')
    .selectAll()
    .where('prompt_name', 'in', names.map(storableName))
    .where('environment', '=', storableName(environment))
    .where((eb) => eb.and([eb('span', '=', 1), eb.between('period', first, first + 23)]))
    .where('signal', 'in', ['runs', 'reasked', 'failed', 'latency', 'simulated', 'no_model']);
  const day = [{ span: 1, from: first, to: first + 24 }];
  const rows = await (tenant === undefined ? kept.execute() : sumTenantRuns(db, { environment, tenant }, day));
  const byName = groupBy(rows, ({ prompt_name }) => prompt_name);

  return names.map((name) => {
    const own = unmixed(byName.get(storableName(name)) ?? []);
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

/** The calls that no stored prompt served, in all and for each agent, the most first. */
export async function readGenericCalls(
  db: Queries,
  query: CheckedInput<'GET /stats/generic'>,
): Promise<Output<'GET /stats/generic'>> {
  const { from, to } = wholeHours({
    ...query,
    since: query.since ?? Math.max((query.until ?? Date.now()) - 24 * HOUR, 0),
  });
  const rows = await readTotals(db, { ...query, name: 'generic' }, coverHours(from ?? 0, to ?? END_OF_TIME));
  const signals = new Map(sumBy(rows, 'version')).get(0) ?? new Map<string, MomentColumns>();
  const agents = [...signals]
    .filter(([signal]) => signal.startsWith('agent:'))
    .map(([signal, { n }]) => ({ id: signal.slice('agent:'.length), runs: n }))
    .sort((a, b) => b.runs - a.runs || (a.id < b.id ? -1 : 1));
  return { runs: (signals.get('runs')?.n ?? 0) + (signals.get('aborted')?.n ?? 0), agents };
}

/** Whether a real model has ever been called with this prompt in production. */
export async function hasRealRuns(db: Queries, name: string): Promise<boolean> {
  return includesReal(await readTotals(db, { name }, coverHours(0, END_OF_TIME)));
}

/** A call that failed before it had a model is neither real nor simulated. */
function includesReal(rows: readonly TotalRow[]): boolean {
  const total = (wanted: string): number => rows.reduce((sum, { signal, n }) => sum + (signal === wanted ? n : 0), 0);
  return total('runs') > total('simulated') + total('no_model');
}

/** Beside real runs, all that is kept of simulated ones is their number. */
function unmixed(rows: TotalRow[]): TotalRow[] {
  return includesReal(rows) ? rows.filter(({ simulated, signal }) => !simulated || signal === 'simulated') : rows;
}

interface TotalsOf {
  name: string;
  environment?: string;
  tenant?: string;
}

/** Totals that versions can be compared by. Runs of other content that once had a version's number are left out. */
async function readVersionTotals(db: Queries, of: TotalsOf, stretches: readonly Periods[]): Promise<TotalRow[]> {
  const hashes = await readReinserted(db, storableName(of.name));
  const isReplaced = ({ version, prompt_hash }: TotalRow): boolean =>
    prompt_hash !== '' && hashes.has(version) && hashes.get(version) !== prompt_hash;
  return unmixed((await readTotals(db, of, stretches)).filter((row) => !isReplaced(row)));
}

/** One statement, so one snapshot, and one index range for each stretch of periods. */
async function readTotals(
  db: Queries,
  { name, environment = PRODUCTION, tenant }: TotalsOf,
  stretches: readonly Periods[],
): Promise<TotalRow[]> {
  if (tenant !== undefined) return sumTenantRuns(db, { prompt: name, environment, tenant }, stretches);
  const [first, ...others] = stretches.map(({ span, from, to }) =>
    db
      .selectFrom('cuecard_run_totals')
      .selectAll()
      .where('prompt_name', '=', storableName(name))
      .where('environment', '=', storableName(environment))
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

/** Reads a version's totals as rates and means with their intervals. */
function versionStats(version: number, signals: Signals): VersionStats {
  const of = (signal: string): MomentColumns => signals.get(signal) ?? noMoments();
  const runs = of('runs').n;
  const family = <T>(prefix: string, read: (moments: MomentColumns) => T): Record<string, T> =>
    Object.fromEntries(
      [...signals]
        .filter(([signal]) => signal.startsWith(prefix))
        .sort(([a], [b]) => (a < b ? -1 : 1))
        .map(([signal, moments]) => [signal.slice(prefix.length), read(moments)]),
    );

  return {
    version,
    runs,
    aborted: of('aborted').n,
    simulated: of('simulated').n,
    valid: rate({ n: runs, sum: runs - of('reasked').n - of('failed').n }),
    repaired: rate({ n: runs, sum: of('repaired').n }),
    repairKinds: family('repair:', ({ n }) => n),
    failure: rate({ n: runs, sum: of('failed').n }),
    retries: mean({ ...of('retries'), n: runs }),
    latencyMs: mean(of('latency')),
    inputTokens: mean(of('input_tokens')),
    outputTokens: mean(of('output_tokens')),
    cost: mean(of('cost')),
    confidence: family('confidence:', score),
    ungrounded: rate(of('ungrounded')),
    specifics: mean(of('specifics')),
    review: rate({ n: runs, sum: of('flagged').n }),
    approved: rate(of('approved')),
    feedback: family('feedback:', score),
  };
}

function rate({ n, sum }: { n: number; sum: number }): Measure {
  return { n, ...rateInterval({ n, sum }) };
}

/** No signal is negative, so neither is its interval. */
function mean({ n, sum, sum_sq }: MomentColumns): Measure {
  const { estimate, low, high } = meanInterval({ n, sum, sumSq: sum_sq });
  return { n, estimate, low: low === null ? null : Math.max(low, 0), high };
}

/** Values from 0 to 1. Where all are 0 or 1 they are a rate, whose interval does not shrink to nothing when all agree. */
function score(moments: MomentColumns): Measure {
  if (Math.abs(moments.sum - moments.sum_sq) < 1e-9 * moments.n)
    return rate({ ...moments, sum: Math.round(moments.sum) });
  const measure = mean(moments);
  return { ...measure, high: measure.high === null ? null : Math.min(measure.high, 1) };
}
