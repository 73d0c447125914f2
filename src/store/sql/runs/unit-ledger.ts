import { remember } from '../../../data/index.js';
import { feedbackMetrics, type RolloutPlan, signalValues, waitsForFeedback } from '../../../rollout/index.js';
import { chunks, type Queries } from '../query-builder.js';
import { bulkInsert } from './bulk-insert.js';
import type { Judgement } from './feedback.js';
import type { PreparedRun, RunRow } from './run-row.js';
import type { UnitRow } from './tables.js';
import { type CellChanges, countUnit, readUnit, type Score, saveCells, type Unit } from './unit-cells.js';

export type Assignment = Pick<RunRow, 'source' | 'rollout_id' | 'rollout_unit' | 'rollout_epoch' | 'rollout_arm'>;

/** The news of one unit in one batch. */
interface News {
  runs: PreparedRun[];
  judgements: Judgement[];
}

const saveUnits = bulkInsert((tx, rows: UnitRow[]) =>
  tx
    .insertInto('cuecard_rollout_units')
    .values(rows)
    .onConflict((conflict) =>
      conflict.columns(['rollout_id', 'unit']).doUpdateSet((eb) => ({ scores: eb.ref('excluded.scores') })),
    ),
);

/** Credits new runs and feedback to their units in running rollouts. Needs the totals lock. */
export async function creditUnits(tx: Queries, runs: PreparedRun[], judgements: Judgement[]): Promise<void> {
  const rollouts = new Map<string, Map<string, News>>();
  const newsOf = ({ source, rollout_id: id, rollout_unit: unit }: Assignment): News | undefined => {
    if (id === null || unit === null || source !== 'live') return undefined;
    const units = remember(rollouts, id, () => new Map<string, News>());
    return remember(units, unit, () => ({ runs: [], judgements: [] }));
  };
  for (const run of runs) newsOf(run.row)?.runs.push(run);
  for (const judgement of judgements) newsOf(judgement.run)?.judgements.push(judgement);

  for (const [id, news] of rollouts) {
    const rollout = await tx.selectFrom('cuecard_rollouts').select(['plan', 'state']).where('id', '=', id).execute();
    if (rollout[0]?.state === 'running') await creditRollout(tx, { id, plan: JSON.parse(rollout[0].plan) }, news);
  }
}

async function creditRollout(
  tx: Queries,
  { id, plan }: { id: string; plan: RolloutPlan },
  news: Map<string, News>,
): Promise<void> {
  const known = new Map<string, Unit>();
  for (const names of chunks([...news.keys()])) {
    const select = tx.selectFrom('cuecard_rollout_units').selectAll().where('rollout_id', '=', id);
    for (const row of await select.where('unit', 'in', names).execute()) known.set(row.unit, readUnit(row));
  }

  const cells: CellChanges = new Map();
  const rows: UnitRow[] = [];
  for (const [name, { runs, judgements }] of news) {
    const stored = known.get(name);
    if (stored) countUnit(cells, { unit: stored, plan, weight: -1 });
    const unit = stored ?? (runs[0] && firstSeen(runs[0], plan));
    if (!unit) continue;
    for (const run of runs) if (countsFor(unit, run.row)) creditRun(unit, run, plan);
    for (const judgement of judgements) if (countsFor(unit, judgement.run)) creditFeedback(unit, judgement, plan);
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

/** Only the runs of its first epoch count, so a unit that moves never speaks for two versions. */
function countsFor(unit: Unit, run: Assignment): boolean {
  return run.rollout_epoch === unit.epoch && run.rollout_arm === unit.version;
}

function creditRun(unit: Unit, { record, row }: PreparedRun, plan: RolloutPlan): void {
  const values = signalValues(plan, {
    outcome: row.outcome,
    retries: row.retry_count,
    latencyMs: row.latency_ms,
    cost: row.cost,
    reviewReasons: record.reviewReasons,
    ungrounded: row.hallucination_risk,
  });
  for (const [metric, value] of Object.entries(values)) {
    // An abort is not the prompt's failure. The wait before it counts, or a version that hangs would go unnoticed.
    if (row.error_code === 'aborted' && metric !== 'latency') continue;
    const score = remember(unit.scores, metric, noScore);
    score.n++;
    score.sum += value;
  }
}

function creditFeedback(unit: Unit, { metric, value, before, at }: Judgement, plan: RolloutPlan): void {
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
