import { sql } from 'kysely';
import { InputError } from '../../../core/index.js';
import type { FeedbackRecord, PreparedRun, RunRow } from '../../../record/index.js';
import { checkTime, isRunId, MAX_COMMENT, storableName, storableText } from '../../../record/index.js';
import { isMetricName } from '../../../rollout/index.js';
import { bulkInsert, type Queries, selectAmong } from '../db/queries.js';
import type { FeedbackRow } from '../db/tables.js';

export const SCORED_COLUMNS = [
  'event_id',
  'created_at',
  'source',
  'environment',
  'simulated',
  'prompt_hash',
  'prompt_name',
  'prompt_version',
  'rollout_id',
  'rollout_unit',
  'rollout_epoch',
  'rollout_arm',
] as const;

type ScoredRun = Pick<RunRow, (typeof SCORED_COLUMNS)[number]>;

/** Feedback whose run is stored, with the value that it replaces. */
export interface MatchedFeedback {
  run: ScoredRun;
  metric: string;
  value: number;
  before: number | null;
  at: number;
}

/** Throws when the record cannot be feedback. */
export function prepareFeedback({
  runId,
  metric,
  value,
  createdAt,
  environment,
  comment,
}: FeedbackRecord): FeedbackRow {
  if (!isRunId(runId)) throw new InputError("Feedback needs a run's id, as `run.id` gives it.");
  if (!isMetricName(metric)) throw new InputError('A feedback metric needs a name of 1 to 64 printable characters.');
  if (typeof value !== 'number' || !(value >= 0 && value <= 1)) {
    throw new InputError(`The feedback "${metric}" must be a number from 0 to 1; got ${String(value)}.`);
  }
  return {
    run_id: runId,
    metric,
    value,
    created_at: Math.floor(checkTime(createdAt)),
    early: 1,
    environment: environment ? storableName(String(environment)) : null,
    comment: comment ? storableText(String(comment), MAX_COMMENT) : null,
    scorer: null,
  };
}

const upsertFeedback = bulkInsert('cuecard_feedback', {
  onConflict: ['run_id', 'metric'],
  replace: ['value', 'created_at', 'early', 'environment', 'comment', 'scorer'],
});

/**
 * Stores feedback, and returns what now has to be counted: that whose run is there, and that which was waiting for one
 * of the new runs. Needs the totals lock, and `newRuns` in order of id.
 */
export async function saveFeedback(
  tx: Queries,
  given: FeedbackRow[],
  newRuns: PreparedRun[],
): Promise<MatchedFeedback[]> {
  const arrived = [...(await waitingFor(tx, newRuns)), ...given];
  const ids = arrived.map(({ run_id }) => run_id);
  const stored = new Map((await readFeedback(tx, ids)).map((row) => [row.run_id + row.metric, row]));
  const runs = await readScoredRuns(tx, ids);

  const changed = new Map<string, FeedbackRow>();
  const matched: MatchedFeedback[] = [];
  for (const row of arrived) {
    const { run_id, metric, value, created_at, environment } = row;
    const run = runs.get(run_id);
    const known = changed.get(run_id + metric) ?? stored.get(run_id + metric);
    // Feedback from an environment scores only that environment's runs, and never displaces what may be production's.
    if (environment !== null && (run ? run.environment !== environment : known?.environment === null)) continue;
    const old = known?.early && known.environment !== null && known.environment !== environment ? undefined : known;
    if (old && old.created_at > created_at) continue;
    if (run) matched.push({ run, metric, value, before: old && !old.early ? old.value : null, at: created_at });
    changed.set(run_id + metric, { ...row, early: run ? 0 : 1 });
  }
  await upsertFeedback(tx, [...changed.values()]);
  return matched;
}

/** The stored runs with these ids, and the stubs of those that were pruned. */
async function readScoredRuns(tx: Queries, ids: string[]): Promise<Map<string, ScoredRun>> {
  const rows = await selectAmong(tx.selectFrom('cuecard_runs').select(SCORED_COLUMNS), 'event_id', ids);
  const runs = new Map<string, ScoredRun>(rows.map((run) => [run.event_id, run]));
  const missing = ids.filter((id) => !runs.has(id));
  const stubs = tx.selectFrom('cuecard_pruned_runs').select(['event_id', 'run']);
  for (const { event_id, run } of await selectAmong(stubs, 'event_id', missing)) runs.set(event_id, JSON.parse(run));
  return runs;
}

export function readFeedback(queries: Queries, runIds: string[]): Promise<FeedbackRow[]> {
  return selectAmong(queries.selectFrom('cuecard_feedback').selectAll(), 'run_id', runIds);
}

async function waitingFor(tx: Queries, runs: PreparedRun[]): Promise<FeedbackRow[]> {
  const [first, last] = [runs[0], runs.at(-1)];
  if (!first || !last) return [];
  const rows = await tx
    .selectFrom('cuecard_feedback')
    .selectAll()
    .where('early', '=', sql.lit(1))
    .where((eb) => eb.between('run_id', first.row.event_id, last.row.event_id))
    .execute();
  if (rows.length === 0) return [];
  const ids = new Set(runs.map(({ row }) => row.event_id));
  return rows.filter(({ run_id }) => ids.has(run_id));
}
