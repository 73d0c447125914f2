import { sql } from 'kysely';
import { remember } from '../../../data/index.js';
import { type RolloutPlan, type Tally, waitsForFeedback } from '../../../rollout/index.js';
import type { Database } from '../database.js';
import type { Queries } from '../query-builder.js';
import { bulkInsert } from './bulk-insert.js';
import { addedMoments, addValue, noMoments } from './moments.js';
import type { CellRow, UnitRow } from './tables.js';
import { lockTotals } from './totals-lock.js';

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

export function readUnit(row: UnitRow): Unit {
  return { ...row, scores: new Map(JSON.parse(row.scores)) };
}

/** Adds a unit's means to its cells, or takes them out. Every change to a unit is the one and then the other. */
export function countUnit(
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

const addCells = bulkInsert((tx, rows: CellRow[]) =>
  tx
    .insertInto('cuecard_rollout_cells')
    .values(rows)
    .onConflict((conflict) =>
      conflict
        .columns(['rollout_id', 'settled', 'version', 'epoch', 'metric'])
        .doUpdateSet(addedMoments('cuecard_rollout_cells')),
    ),
);

export async function saveCells(tx: Queries, id: string, cells: CellChanges): Promise<void> {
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
