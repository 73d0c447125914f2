import { sql } from 'kysely';
import { remember } from '../../../data/index.js';
import type { PreparedRun, RunRow } from '../../../record/index.js';
import {
  FALLBACK,
  feedbackMetrics,
  type RolloutPlan,
  signalValues,
  type Tally,
  waitsForFeedback,
} from '../../../rollout/index.js';
import type { Database } from '../db/database.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import type { CellRow, UnitRow } from '../db/tables.js';
import type { MatchedFeedback } from './feedback.js';
import { addValue, lockTotals, noMoments } from './totals.js';

/** One unit's values on one metric. `timely` is the part that arrived inside the feedback window. */
export interface Score {
  n: number;
  sum: number;
  timely?: { n: number; sum: number };
}

export interface Unit extends Pick<UnitRow, 'version' | 'epoch' | 'first_seen' | 'waiting'> {
  scores: Map<string, Score>;
}

/** What one transaction adds to the cells of one rollout. */
export type CellChanges = Map<string, Omit<CellRow, 'rollout_id'>>;

/** The cell that counts units. No metric can have this name. */
const UNITS = '';
const SETTLED_AT_ONCE = 500;

function readUnit(row: UnitRow): Unit {
  return { ...row, scores: new Map(JSON.parse(row.scores)) };
}

/** Adds a unit's means to its cells, or takes them out. To change a unit, take it out and add it again. */
function countUnit(
  cells: CellChanges,
  { unit, plan, weight }: { unit: Unit; plan: RolloutPlan; weight: 1 | -1 },
): void {
  const { version, epoch } = unit;
  const add = (settled: number, metric: string, value: number): void => {
    const blank = () => ({ settled, version, epoch, metric, ...noMoments() });
    addValue(remember(cells, `${settled} ${version} ${epoch} ${metric}`, blank), value, weight);
  };
  const isSettled = !unit.waiting && waitsForFeedback(plan);
  add(0, UNITS, 0);
  if (isSettled) add(1, UNITS, 0);
  for (const [metric, { n, sum, timely }] of unit.scores) {
    if (n > 0) add(0, metric, sum / n);
    if (isSettled && timely?.n) add(1, metric, timely.sum / timely.n);
  }
}

const addCells = bulkInsert('cuecard_rollout_cells', {
  onConflict: ['rollout_id', 'settled', 'version', 'epoch', 'metric'],
  add: ['n', 'sum', 'sum_sq'],
});

async function saveCells(tx: Queries, id: string, cells: CellChanges): Promise<void> {
  await addCells(
    tx,
    [...cells.values()].map((cell) => ({ rollout_id: id, ...cell })),
  );
}

/** The cells of all units, and of the settled ones, from one snapshot. */
export async function readTallies(queries: Queries, id: string): Promise<{ all: Tally; settled: Tally }> {
  const rows = await queries
    .selectFrom('cuecard_rollout_cells')
    .selectAll()
    .where('rollout_id', '=', id)
    .where('n', '>', 0)
    .orderBy('version')
    .orderBy('epoch')
    .orderBy('metric')
    .execute();
  const tally = (own: CellRow[]): Tally => ({
    units: own.filter(({ metric }) => metric === UNITS).map(({ version, epoch, n }) => ({ version, epoch, n })),
    cells: own
      .filter(({ metric }) => metric !== UNITS)
      .map(({ version, epoch, metric, n, sum, sum_sq }) => ({ version, epoch, metric, n, sum, sumSq: sum_sq })),
  });
  return { all: tally(rows.filter((row) => !row.settled)), settled: tally(rows.filter((row) => row.settled)) };
}

/** Counts the units whose feedback window has closed since the last call. Writes nothing when there are none. */
export async function settleUnits(db: Database, id: string, plan: RolloutPlan): Promise<void> {
  if (!waitsForFeedback(plan)) return;
  const closed = Math.floor(Date.now() - plan.feedbackWindow);
  const due = (queries: Queries, limit: number): Promise<UnitRow[]> =>
    queries
      .selectFrom('cuecard_rollout_units')
      .selectAll()
      .where('rollout_id', '=', id)
      .where('waiting', '=', sql.lit(1))
      .where('first_seen', '<', closed)
      .orderBy('first_seen')
      .limit(limit)
      .execute();

  while ((await due(db.queries, 1)).length > 0) {
    await db.append(async (tx) => {
      await lockTotals(tx);
      const rows = await due(tx, SETTLED_AT_ONCE);
      if (rows.length === 0) return;
      const cells: CellChanges = new Map();
      for (const unit of rows.map(readUnit)) {
        countUnit(cells, { unit, plan, weight: -1 });
        countUnit(cells, { unit: { ...unit, waiting: 0 }, plan, weight: 1 });
      }
      const names = rows.map(({ unit }) => unit);
      const update = tx.updateTable('cuecard_rollout_units').set({ waiting: 0 });
      await update.where('rollout_id', '=', id).where('unit', 'in', names).execute();
      await saveCells(tx, id, cells);
    });
  }
}

/** Takes a unit out of every rollout. One that has ended keeps the evidence that it ended on. Needs the totals lock. */
export async function forgetUnit(tx: Queries, unit: string): Promise<void> {
  const rows = await tx
    .deleteFrom('cuecard_rollout_units')
    .where('rollout_id', 'in', tx.selectFrom('cuecard_rollouts').select('id'))
    .where('unit', '=', unit)
    .returningAll()
    .execute();
  for (const row of rows) {
    const rollout = tx.selectFrom('cuecard_rollouts').select('plan').where('id', '=', row.rollout_id);
    const { plan } = await rollout.executeTakeFirstOrThrow();
    const cells: CellChanges = new Map();
    countUnit(cells, { unit: readUnit(row), plan: JSON.parse(plan), weight: -1 });
    await saveCells(tx, row.rollout_id, cells);
  }
}

export type Assignment = Pick<RunRow, 'source' | 'rollout_id' | 'rollout_unit' | 'rollout_epoch' | 'rollout_arm'>;

/** One unit's new runs and feedback in one batch. */
interface UnitUpdates {
  runs: PreparedRun[];
  matched: MatchedFeedback[];
}

const saveUnits = bulkInsert('cuecard_rollout_units', { onConflict: ['rollout_id', 'unit'], replace: ['scores'] });

/** Credits new runs and feedback to their units in running rollouts. Needs the totals lock. */
export async function creditUnits(tx: Queries, runs: PreparedRun[], matched: MatchedFeedback[]): Promise<void> {
  const rollouts = new Map<string, Map<string, UnitUpdates>>();
  const updatesOf = ({ source, rollout_id: id, rollout_unit: unit }: Assignment): UnitUpdates | undefined => {
    if (id === null || unit === null || source !== 'live') return undefined;
    const units = remember(rollouts, id, () => new Map<string, UnitUpdates>());
    return remember(units, unit, () => ({ runs: [], matched: [] }));
  };
  for (const run of runs) updatesOf(run.row)?.runs.push(run);
  for (const feedback of matched) updatesOf(feedback.run)?.matched.push(feedback);

  for (const [id, updates] of rollouts) {
    const rollout = await tx.selectFrom('cuecard_rollouts').select(['plan', 'state']).where('id', '=', id).execute();
    if (rollout[0]?.state === 'running') await creditRollout(tx, { id, plan: JSON.parse(rollout[0].plan) }, updates);
  }
}

async function creditRollout(
  tx: Queries,
  { id, plan }: { id: string; plan: RolloutPlan },
  updates: Map<string, UnitUpdates>,
): Promise<void> {
  const known = new Map<string, Unit>();
  for (const names of chunks([...updates.keys()])) {
    const select = tx.selectFrom('cuecard_rollout_units').selectAll().where('rollout_id', '=', id);
    for (const row of await select.where('unit', 'in', names).execute()) known.set(row.unit, readUnit(row));
  }

  const cells: CellChanges = new Map();
  const rows: UnitRow[] = [];
  for (const [name, { runs, matched }] of updates) {
    const stored = known.get(name);
    if (stored) countUnit(cells, { unit: stored, plan, weight: -1 });
    const unit = stored ?? (runs[0] && firstSeen(runs[0], plan));
    if (!unit) continue;
    for (const run of runs) if (countsFor(unit, run.row)) creditRun(unit, run, plan);
    for (const feedback of matched) if (countsFor(unit, feedback.run)) creditFeedback(unit, feedback, plan);
    countUnit(cells, { unit, plan, weight: 1 });
    const { version, epoch, first_seen, waiting } = unit;
    const scores = JSON.stringify([...unit.scores]);
    rows.push({ rollout_id: id, unit: name, version, epoch, first_seen, waiting, scores });
  }
  await saveUnits(tx, rows);
  await saveCells(tx, id, cells);
}

function firstSeen({ record, row }: PreparedRun, plan: RolloutPlan): Unit | undefined {
  if (row.rollout_arm === null || row.rollout_epoch === null) return undefined;
  return {
    version: row.rollout_arm,
    epoch: row.rollout_epoch,
    first_seen: Math.floor(record.createdAt),
    waiting: Number(waitsForFeedback(plan)),
    scores: new Map(),
  };
}

/** Only the runs of its first epoch count, so a unit that moves never counts for two versions. */
function countsFor(unit: Unit, run: Assignment): boolean {
  return run.rollout_epoch === unit.epoch && run.rollout_arm === unit.version;
}

function creditRun(unit: Unit, { record, row }: PreparedRun, plan: RolloutPlan): void {
  const values = signalValues(plan, {
    outcome: row.outcome,
    retries: row.retry_count,
    latencyMs: row.latency_ms,
    cost: row.cost,
    reviewReasons: row.review_reasons === null ? [] : record.reviewReasons,
    ungrounded: row.hallucination_risk,
  });
  values[FALLBACK] = Number(row.fallbacks !== null);
  for (const [metric, value] of Object.entries(values)) {
    // An abort is not the prompt's failure. The wait before it counts, or a version that hangs would go unnoticed.
    if (row.error_code === 'aborted' && metric !== 'latency') continue;
    const score = remember(unit.scores, metric, noScore);
    score.n++;
    score.sum += value;
  }
}

function creditFeedback(unit: Unit, { metric, value, before, at }: MatchedFeedback, plan: RolloutPlan): void {
  if (!feedbackMetrics(plan).includes(metric)) return;
  const score = remember(unit.scores, metric, noScore);
  const [n, sum] = before === null ? [1, value] : [0, value - before];
  score.n += n;
  score.sum += sum;
  // What this replaces is older, so it was inside the window too.
  if (at > unit.first_seen + plan.feedbackWindow) return;
  score.timely = { n: (score.timely?.n ?? 0) + n, sum: (score.timely?.sum ?? 0) + sum };
}

function noScore(): Score {
  return { n: 0, sum: 0 };
}
