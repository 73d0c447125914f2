// Keeps a rollout's units and their sums. What a run or a score adds to them is in src/rollout/units.ts.
import { sql } from 'kysely';
import { groupBy, remember } from '../../../data/index.js';
import type { PreparedRun, RunRow } from '../../../record/index.js';
import {
  type Arrivals,
  addFeedback,
  addRun,
  type Cell,
  type Cells,
  countUnit,
  guardNewFeedback,
  listCells,
  newUnit,
  type RolloutPlan,
  type RunSignals,
  type Tally,
  toTally,
  type Unit,
  waitsForFeedback,
} from '../../../rollout/index.js';
import { updateRollout } from '../catalog/entries.js';
import type { Database } from '../db/database.js';
import { bulkInsert, type Queries, selectAmong } from '../db/queries.js';
import type { UnitRow } from '../db/tables.js';
import type { MatchedFeedback } from './feedback.js';
import { findRunIds } from './find-runs.js';
import { lockTotals } from './totals.js';

interface StoredUnit extends Unit {
  name: string;
  firstSeen: number;
}

interface Planned {
  id: string;
  plan: RolloutPlan;
}

const UNITS_AT_ONCE = 500;

function readUnit({ unit, version, epoch, returned, waiting, first_seen, scores }: UnitRow): StoredUnit {
  const flags = { returned: Boolean(returned), waiting: Boolean(waiting) };
  return { name: unit, version, epoch, ...flags, firstSeen: first_seen, scores: new Map(JSON.parse(scores)) };
}

const upsertUnits = bulkInsert('cuecard_rollout_units', {
  onConflict: ['rollout_id', 'unit', 'epoch'],
  replace: ['scores', 'waiting'],
});

async function saveUnits(tx: Queries, id: string, units: readonly StoredUnit[]): Promise<void> {
  const rows = units.map(({ name, version, epoch, returned, waiting, firstSeen, scores }) => ({
    rollout_id: id,
    unit: name,
    version,
    epoch,
    returned: Number(returned),
    waiting: Number(waiting),
    first_seen: firstSeen,
    scores: JSON.stringify([...scores]),
  }));
  await upsertUnits(tx, rows);
}

const addCells = bulkInsert('cuecard_rollout_cells', {
  onConflict: ['rollout_id', 'settled', 'version', 'epoch', 'returned', 'metric'],
  add: ['n', 'sum', 'sum_sq'],
});

async function saveCells(tx: Queries, id: string, changes: Cells): Promise<void> {
  const rows = listCells(changes).map(({ settled, returned, sumSq, ...cell }) => ({
    rollout_id: id,
    settled: Number(settled),
    returned: Number(returned),
    ...cell,
    sum_sq: sumSq,
  }));
  await addCells(tx, rows);
}

/** The cells of all units, and of the settled ones, from one snapshot. */
export async function readTallies(queries: Queries, id: string): Promise<{ all: Tally; settled: Tally }> {
  const rows = await queries
    .selectFrom('cuecard_rollout_cells')
    .select(['settled', 'version', 'epoch', 'returned', 'metric', 'n', 'sum', 'sum_sq as sumSq'])
    .where('rollout_id', '=', id)
    .orderBy('version')
    .orderBy('epoch')
    .orderBy('returned')
    .orderBy('metric')
    .execute();
  const cells = rows.map((row): Cell => ({ ...row, settled: Boolean(row.settled), returned: Boolean(row.returned) }));
  return { all: toTally(cells, false), settled: toTally(cells, true) };
}

/** How many runs in a row, with no new unit among them, show that the same units are returning. */
const ROUND = { least: 100, most: 1000 };

/** How new units are arriving. Those first seen after `since` are recent, unless a whole round of runs has brought none. */
export async function readArrivals(queries: Queries, id: string, since: number): Promise<Arrivals> {
  const { units, recent, lastNewAt, lastAt } = await queries
    .selectFrom('cuecard_rollout_units')
    .select(({ fn }) => [
      fn.countAll<number>().filterWhere('returned', '=', 0).as('units'),
      fn
        .countAll<number>()
        .filterWhere('returned', '=', 0)
        .filterWhere('first_seen', '>=', Math.floor(since))
        .as('recent'),
      fn.max<number | null>('first_seen').filterWhere('returned', '=', 0).as('lastNewAt'),
      fn.max<number | null>('first_seen').as('lastAt'),
    ])
    .where('rollout_id', '=', id)
    .executeTakeFirstOrThrow();
  if (lastNewAt === null || units < ROUND.least) return { recent, lastNewAt, lastAt };
  const limit = Math.min(units, ROUND.most);
  const later = await findRunIds(queries, { rollout: id, since: lastNewAt + 1 }, { limit });
  return { recent: later.length < limit ? recent : 0, lastNewAt, lastAt };
}

/** Counts the units whose feedback window has closed since the last call. Writes nothing when there are none. */
export async function settleUnits(db: Database, { id, plan }: Planned, now: number): Promise<void> {
  if (!waitsForFeedback(plan)) return;
  const due = (queries: Queries, limit: number): Promise<UnitRow[]> =>
    queries
      .selectFrom('cuecard_rollout_units')
      .selectAll()
      .where('rollout_id', '=', id)
      .where('waiting', '=', sql.lit(1))
      .where('first_seen', '<', Math.floor(now - plan.feedbackWindow))
      .orderBy('first_seen')
      .limit(limit)
      .execute();

  while ((await due(db.queries, 1)).length > 0) {
    await db.append(async (tx) => {
      await lockTotals(tx);
      const units = (await due(tx, UNITS_AT_ONCE)).map(readUnit);
      const cells: Cells = new Map();
      for (const unit of units) {
        countUnit(cells, { unit, plan, weight: -1 });
        unit.waiting = false;
        countUnit(cells, { unit, plan, weight: 1 });
      }
      await saveUnits(tx, id, units);
      await saveCells(tx, id, cells);
    });
  }
}

/** Works out a rollout's cells afresh from its units. Needs the totals lock. */
export async function recountUnits(tx: Queries, { id, plan }: Planned): Promise<void> {
  const cells: Cells = new Map();
  const rows = await tx.selectFrom('cuecard_rollout_units').selectAll().where('rollout_id', '=', id).execute();
  for (const row of rows) countUnit(cells, { unit: readUnit(row), plan, weight: 1 });
  await tx.deleteFrom('cuecard_rollout_cells').where('rollout_id', '=', id).execute();
  await saveCells(tx, id, cells);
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
    const cells: Cells = new Map();
    countUnit(cells, { unit: readUnit(row), plan: JSON.parse(plan), weight: -1 });
    await saveCells(tx, row.rollout_id, cells);
  }
}

/** Each unit in each of its epochs, by its name. */
async function readUnits(tx: Queries, id: string, names: string[]): Promise<Map<string, StoredUnit[]>> {
  const select = tx.selectFrom('cuecard_rollout_units').selectAll().where('rollout_id', '=', id);
  return groupBy((await selectAmong(select, 'unit', names)).map(readUnit), ({ name }) => name);
}

/** Stores what `change` makes of each of a shadow's units, or of one that is not there yet. Needs the totals lock. */
export async function changeUnits(
  tx: Queries,
  { id, plan, names }: Planned & { names: string[] },
  change: (name: string, unit: StoredUnit | undefined) => StoredUnit | undefined,
): Promise<void> {
  const known = await readUnits(tx, id, names);
  const cells: Cells = new Map();
  const changed = names.flatMap((name) => {
    const [unit] = known.get(name) ?? [];
    if (unit) countUnit(cells, { unit, plan, weight: -1 });
    return change(name, unit) ?? unit ?? [];
  });
  for (const unit of changed) countUnit(cells, { unit, plan, weight: 1 });
  await saveUnits(tx, id, changed);
  await saveCells(tx, id, cells);
}

type Assignment = Pick<RunRow, 'source' | 'rollout_id' | 'rollout_unit' | 'rollout_epoch' | 'rollout_arm'>;

/** One unit's new runs and feedback in one batch. */
interface UnitUpdates {
  runs: PreparedRun[];
  matched: MatchedFeedback[];
}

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
    const select = tx.selectFrom('cuecard_rollouts').select(['plan', 'state']).where('id', '=', id);
    const rollout = await select.executeTakeFirst();
    const stored: RolloutPlan | undefined = rollout?.state === 'running' ? JSON.parse(rollout.plan) : undefined;
    if (!stored || stored.shadow) continue;
    const names = [...updates.values()].flatMap((unit) => unit.matched.map(({ metric }) => metric));
    const plan = await guardFeedback(tx, { id, plan: stored }, names);
    await creditRollout(tx, { id, plan }, updates);
  }
}

/** Returns the plan, with a guardrail for feedback that has arrived for the first time. */
async function guardFeedback(tx: Queries, { id, plan }: Planned, names: readonly string[]): Promise<RolloutPlan> {
  const guarded = guardNewFeedback(plan, Object.fromEntries(names.map((name) => [name, 0])));
  if (guarded === plan) return plan;
  await updateRollout(tx, id, { plan: JSON.stringify(guarded) });
  if (waitsForFeedback(guarded) && !waitsForFeedback(plan)) {
    await tx.updateTable('cuecard_rollout_units').set({ waiting: 1 }).where('rollout_id', '=', id).execute();
  }
  return guarded;
}

async function creditRollout(tx: Queries, { id, plan }: Planned, updates: Map<string, UnitUpdates>): Promise<void> {
  const known = await readUnits(tx, id, [...updates.keys()]);
  const cells: Cells = new Map();
  const changed = new Set<StoredUnit>();
  for (const [name, { runs, matched }] of updates) {
    const epochs: StoredUnit[] = known.get(name) ?? [];
    /** The unit in a run's epoch, taken out of its cells so that it can change. */
    const open = ({ rollout_epoch, rollout_arm }: Assignment): StoredUnit | undefined => {
      const unit = epochs.find(({ epoch, version }) => epoch === rollout_epoch && version === rollout_arm);
      if (unit && !changed.has(unit)) countUnit(cells, { unit, plan, weight: -1 });
      if (unit) changed.add(unit);
      return unit;
    };
    for (const run of runs) {
      const { rollout_epoch: epoch, rollout_arm: version } = run.row;
      // A process that lags behind a change of share cannot enter a unit in an epoch that it has already left.
      if (epoch !== null && version !== null && !epochs.some((unit) => unit.epoch >= epoch)) {
        const fresh = newUnit(plan, { version, epoch, returned: epochs.length > 0 });
        const entered = { ...fresh, name, firstSeen: Math.floor(run.record.createdAt) };
        epochs.push(entered);
        changed.add(entered);
      }
      const unit = open(run.row);
      if (unit) addRun(plan, unit, signalsOf(run));
    }
    for (const { run, at, ...feedback } of matched) {
      const unit = open(run);
      if (unit) addFeedback(plan, unit, { ...feedback, delay: at - Date.parse(run.created_at) });
    }
  }
  for (const unit of changed) countUnit(cells, { unit, plan, weight: 1 });
  await saveUnits(tx, id, [...changed]);
  await saveCells(tx, id, cells);
}

function signalsOf({ record, row }: PreparedRun): RunSignals {
  return {
    outcome: row.outcome,
    aborted: row.error_code === 'aborted',
    model: row.model,
    fellBack: row.fallbacks !== null,
    retries: row.retry_count,
    latencyMs: row.latency_ms,
    cost: row.cost,
    reviewReasons: row.review_reasons === null ? [] : record.reviewReasons,
    ungrounded: row.hallucination_risk,
  };
}
