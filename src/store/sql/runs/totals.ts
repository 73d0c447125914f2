import type { RunSource } from '../../../agent/index.js';
import { remember } from '../../../data/index.js';
import type { Queries } from '../query-builder.js';
import { bulkInsert } from './bulk-insert.js';
import { addedMoments, addMoments, addValue, noMoments } from './moments.js';
import { hourOf, periodStart, SPANS } from './periods.js';
import type { PreparedRun } from './run-row.js';
import { storableName } from './storable.js';
import type { MomentColumns, TotalRow } from './tables.js';

/** What places a run in the totals. */
export interface Counted {
  source: RunSource;
  prompt_name: string | null;
  prompt_version: number | null;
}

/** Signal to its moments, for one version in one period. */
export type Signals = Map<string, MomentColumns>;

/** What one transaction adds to the totals, summed in memory first. */
export type TotalChanges = Map<string, { name: string; version: number; hour: number; signals: Signals }>;

/** Where a run made at `time` is counted. Only live runs of a known prompt are. */
function signalsOf(changes: TotalChanges, run: Counted, time: number): Signals | undefined {
  const { prompt_name: name, prompt_version: version } = run;
  if (run.source !== 'live' || name === null || version === null) return undefined;
  const hour = hourOf(time);
  return remember(changes, `${hour} ${version} ${name}`, () => ({ name, version, hour, signals: new Map() })).signals;
}

function count(signals: Signals, signal: string, value: number | null, weight = 1): void {
  if (value !== null) addValue(remember(signals, signal, noMoments), value, weight);
}

/** Signals that are usually zero are left out when they are: `runs` is their denominator. */
export function countRun(changes: TotalChanges, { record, row }: PreparedRun): void {
  const signals = signalsOf(changes, row, record.createdAt);
  if (!signals) return;
  if (row.error_code === 'aborted') {
    count(signals, 'aborted', 1);
    return;
  }
  count(signals, 'runs', 1);
  if (row.outcome === 'reasked' || row.outcome === 'failed') count(signals, row.outcome, 1);
  if (row.simulated) count(signals, 'simulated', 1);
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

/** Counts a later judgement of a run, in the run's own period and in place of the one before. */
export function countJudgement(
  changes: TotalChanges,
  run: Counted & { created_at: string },
  { signal, before, value }: { signal: string; before: number | null; value: number },
): void {
  const signals = signalsOf(changes, run, Date.parse(run.created_at));
  if (!signals) return;
  count(signals, signal, before, -1);
  count(signals, signal, value);
}

const addTotals = bulkInsert((db: Queries, rows: TotalRow[]) =>
  db
    .insertInto('cuecard_run_totals')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .columns(['prompt_name', 'span', 'period', 'version', 'signal'])
        .doUpdateSet(addedMoments('cuecard_run_totals')),
    ),
);

export async function saveTotals(tx: Queries, changes: TotalChanges): Promise<void> {
  const rows = new Map<string, TotalRow>();
  for (const { name, version, hour, signals } of changes.values()) {
    for (const span of SPANS) {
      const period = periodStart(hour, span);
      for (const [signal, moments] of signals) {
        const blank = () => ({ prompt_name: name, span, period, version, signal, ...noMoments() });
        addMoments(remember(rows, `${span} ${period} ${version} ${signal}\0${name}`, blank), moments);
      }
    }
  }
  await addTotals(tx, [...rows.values()]);
}
