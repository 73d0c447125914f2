import { sql } from 'kysely';
import type { TimeRange } from '../../../contract/index.js';
import { InputError } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import { type PreparedRun, type RunSource, storableName } from '../../../record/index.js';
import { LOCK_TIMEOUT_MS } from '../db/backend.js';
import { bulkInsert, type Queries } from '../db/queries.js';
import type { MomentColumns, TotalRow } from '../db/tables.js';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** The lengths, in hours, of the periods that totals are kept for. Each divides the next. */
export const SPANS = [1, 24, 768] as const;

/**
 * The minutes of UTC's hour at which the hour begins in other zones, such as Nepal's and India's. The runs from each
 * minute to the next, or to the end of the hour, are also summed apart, with minus that minute as their span.
 */
export const HOUR_PARTS = [15, 30];

/** The periods of one length that start in `[from, to)`. Both are in hours since the epoch. */
export interface Periods {
  span: number;
  from: number;
  to: number;
}

export function hourOf(time: number): number {
  return Math.floor(time / HOUR);
}

/** A range widened to whole hours, in hours since the epoch. An open end is null. */
export function wholeHours({ since, until }: TimeRange): { from: number | null; to: number | null } {
  if (since != null && until != null && since > until) throw new InputError('`since` is after `until`. Swap them.');
  return {
    from: since == null ? null : hourOf(since),
    to: until == null ? null : Math.ceil(until / HOUR),
  };
}

export function periodStart(hour: number, span: number): number {
  return Math.floor(hour / span) * span;
}

/** Covers the hours `[from, to)` exactly, with long periods in the middle and short ones at the edges. */
export function coverHours(from: number, to: number, spans: readonly number[] = SPANS): Periods[] {
  const span = spans.at(-1);
  if (span === undefined || from >= to) return [];
  const shorter = spans.slice(0, -1);
  const start = Math.ceil(from / span) * span;
  const end = periodStart(to, span);
  if (start >= end) return coverHours(from, to, shorter);
  return [...coverHours(from, start, shorter), { span, from: start, to: end }, ...coverHours(end, to, shorter)];
}

export function noMoments(): MomentColumns {
  return { n: 0, sum: 0, sum_sq: 0 };
}

export function addMoments(moments: MomentColumns, { n, sum, sum_sq }: MomentColumns): void {
  moments.n += n;
  moments.sum += sum;
  moments.sum_sq += sum_sq;
}

/**
 * Held until the transaction ends by whoever changes feedback, reviews or anything derived from runs. With one lock
 * there is no order to get wrong, and of a run and its feedback that arrive together, the second always sees the first.
 * SQLite's write lock does the same already.
 */
export async function lockTotals(tx: Queries): Promise<void> {
  if (tx.dialect === 'sqlite') return;
  // The server ends a holder that has frozen, rather than let it stop everyone's recording.
  const statements = `set local lock_timeout = ${LOCK_TIMEOUT_MS};
    set local idle_in_transaction_session_timeout = ${LOCK_TIMEOUT_MS};
    select pg_advisory_xact_lock('cuecard_run_totals'::regclass::oid::bigint)`;
  await sql.raw(statements).execute(tx);
}

/** What places a run in the totals. */
export interface Counted {
  source: RunSource;
  environment: string;
  simulated: boolean;
  prompt_name: string | null;
  prompt_version: number | null;
  prompt_hash: string | null;
}

/** Signal to its moments, for one version in one period. */
export type Signals = Map<string, MomentColumns>;

/** What one transaction adds to the totals, summed in memory first. */
export type TotalChanges = Map<
  string,
  {
    of: Pick<TotalRow, 'prompt_name' | 'environment' | 'version' | 'prompt_hash' | 'simulated'>;
    hour: number;
    /** One of `HOUR_PARTS`. */
    part: number | undefined;
    signals: Signals;
  }
>;

/** Where a run made at `time` is counted. Only live runs of a known prompt are. */
function signalsOf(changes: TotalChanges, run: Counted, time: number): Signals | undefined {
  const { prompt_name, prompt_version: version, environment } = run;
  if (run.source !== 'live' || prompt_name === null || version === null) return undefined;
  const hour = hourOf(time);
  const part = HOUR_PARTS.findLast((minute) => time % HOUR >= minute * MINUTE);
  const simulated = Number(run.simulated);
  const prompt_hash = run.prompt_hash ?? '';
  const key = `${hour} ${part} ${version} ${simulated} ${environment}\0${prompt_name}\0${prompt_hash}`;
  return remember(changes, key, () => ({
    of: { prompt_name, environment, version, prompt_hash, simulated },
    hour,
    part,
    signals: new Map(),
  })).signals;
}

/** Adds one value to a signal's moments, or with a weight of -1 takes it out again. */
function count(signals: Signals, signal: string, value: number | null, weight = 1): void {
  if (value === null) return;
  addMoments(remember(signals, signal, noMoments), { n: weight, sum: weight * value, sum_sq: weight * value * value });
}

/** Signals that are usually zero are left out when they are: `runs` is their denominator. */
export function countRun(changes: TotalChanges, { record, row }: PreparedRun): void {
  const signals = signalsOf(changes, row, record.createdAt);
  if (!signals) return;
  if (row.resolution_step === 'fallback') count(signals, `agent:${row.agent_id}`, 1);
  if (row.error_code === 'aborted') {
    count(signals, 'aborted', 1);
    return;
  }
  count(signals, 'runs', 1);
  if (row.outcome === 'reasked' || row.outcome === 'failed') count(signals, row.outcome, 1);
  if (row.simulated) count(signals, 'simulated', 1);
  if (row.model === null) count(signals, 'no_model', 1);
  if (row.manual_review_required) count(signals, 'flagged', 1);
  if (row.retry_count > 0) count(signals, 'retries', row.retry_count);
  if (row.repairs !== null) {
    count(signals, 'repaired', 1);
    for (const kind of new Set(record.repairs.map((repair) => String(repair?.kind)))) {
      count(signals, `repair:${storableName(kind).slice(0, 64)}`, 1);
    }
  }
  if (row.confidence_source) count(signals, `confidence:${row.confidence_source}`, row.confidence);
  count(signals, 'latency', row.latency_ms);
  count(signals, 'input_tokens', row.input_tokens);
  count(signals, 'output_tokens', row.output_tokens);
  count(signals, 'cost', row.cost);
  count(signals, 'ungrounded', row.hallucination_risk);
  count(signals, 'specifics', row.specifics);
}

/** Counts a run's feedback or review, in the run's own period and in place of the one before. */
export function countScore(
  changes: TotalChanges,
  run: Counted & { created_at: string },
  { signal, before, value }: { signal: string; before: number | null; value: number | null },
): void {
  const signals = signalsOf(changes, run, Date.parse(run.created_at));
  if (!signals) return;
  count(signals, signal, before, -1);
  count(signals, signal, value);
}

const addTotals = bulkInsert('cuecard_run_totals', {
  onConflict: ['prompt_name', 'environment', 'span', 'period', 'version', 'prompt_hash', 'simulated', 'signal'],
  add: ['n', 'sum', 'sum_sq'],
});

export async function saveTotals(tx: Queries, changes: TotalChanges): Promise<void> {
  await addTotals(tx, toTotalRows(changes));
}

export function toTotalRows(changes: TotalChanges): TotalRow[] {
  const rows = new Map<string, TotalRow>();
  for (const { of, hour, part, signals } of changes.values()) {
    const key = JSON.stringify(of);
    for (const span of part ? [...SPANS, -part] : SPANS) {
      const period = span > 0 ? periodStart(hour, span) : hour;
      for (const [signal, moments] of signals) {
        const blank = () => ({ ...of, span, period, signal, ...noMoments() });
        addMoments(remember(rows, `${span} ${period} ${key} ${signal}`, blank), moments);
      }
    }
  }
  return [...rows.values()];
}
