import { sql } from 'kysely';
import { messageOf } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import type { Rejection, RunBatch } from '../../run-store.js';
import type { Database } from '../database.js';
import { bulkInsert } from './bulk-insert.js';
import { prepareFeedback, saveFeedback } from './feedback.js';
import { assignGroups, saveGroups } from './groups.js';
import { type PreparedRun, prepareRun, type RunRow } from './run-row.js';
import type { SetupRow } from './tables.js';
import { countJudgement, countRun, saveTotals, type TotalChanges } from './totals.js';
import { lockTotals } from './totals-lock.js';
import { creditUnits } from './unit-ledger.js';

const insertRuns = bulkInsert((tx, rows: RunRow[]) =>
  tx
    .insertInto('observability_events')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing())
    .returning('event_id'),
);

const addSetups = bulkInsert((tx, rows: SetupRow[]) =>
  tx
    .insertInto('cuecard_run_setups')
    .values(rows)
    .onConflict((conflict) =>
      conflict.column('hash').doUpdateSet({ runs: sql`cuecard_run_setups.runs + excluded.runs` }),
    ),
);

export async function writeBatch(db: Database, batch: RunBatch): Promise<{ rejected: Rejection[] }> {
  const rejected: Rejection[] = [];
  const prepareEach = <T, Ready>(items: readonly T[], prepare: (item: T) => Ready, idOf: (item: T) => unknown) => {
    const ready: Ready[] = [];
    for (const item of items) {
      try {
        ready.push(prepare(item));
      } catch (error) {
        rejected.push({ id: String(idOf(item)), reason: messageOf(error) });
      }
    }
    return ready;
  };
  const runs = inOrderOnce(prepareEach(batch.runs, prepareRun, (run) => run?.id));
  const feedback = prepareEach(batch.feedback, prepareFeedback, (item) => item?.runId);
  if (runs.length === 0 && feedback.length === 0) return { rejected };
  const groups = assignGroups(runs);

  await db.append(async (tx) => {
    // The bulk of the work needs no lock, so Postgres writers do it side by side.
    const inserted = await insertRuns(
      tx,
      runs.map(({ row }) => row),
    );
    const newRuns = inserted.length === runs.length ? runs : among(runs, inserted);

    await lockTotals(tx);
    await saveGroups(tx, groups);
    await addSetups(tx, setupsOf(newRuns));
    const judgements = await saveFeedback(tx, feedback, newRuns);
    const totals: TotalChanges = new Map();
    for (const run of newRuns) countRun(totals, run);
    for (const { run, metric, before, value } of judgements) {
      countJudgement(totals, run, { signal: `feedback:${metric}`, before, value });
    }
    await saveTotals(tx, totals);
    await creditUnits(tx, newRuns, judgements);
  });
  return { rejected };
}

/** Two writers with the same runs then wait for each other in one order only. */
function inOrderOnce(runs: PreparedRun[]): PreparedRun[] {
  return runs
    .sort(({ row: a }, { row: b }) => (a.event_id > b.event_id ? 1 : a.event_id < b.event_id ? -1 : 0))
    .filter(({ row }, index) => row.event_id !== runs[index - 1]?.row.event_id);
}

function among(runs: readonly PreparedRun[], rows: readonly { event_id: string }[]): PreparedRun[] {
  const ids = new Set(rows.map(({ event_id }) => event_id));
  return runs.filter(({ row }) => ids.has(row.event_id));
}

function setupsOf(runs: readonly PreparedRun[]): SetupRow[] {
  const rows = new Map<string, SetupRow>();
  for (const { setup } of runs) {
    if (setup) remember(rows, setup.hash, () => ({ hash: setup.hash, setup: setup.json, runs: 0 })).runs++;
  }
  return [...rows.values()];
}
