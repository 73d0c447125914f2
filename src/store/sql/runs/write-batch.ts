import type { RejectedRecord, RunBatch } from '../../../contract/index.js';
import { messageOf } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import { type PreparedRun, prepareRun } from '../../../record/index.js';
import type { Database } from '../db/database.js';
import { bulkInsert, type Queries } from '../db/queries.js';
import type { FeedbackRow, GroupRow, SetupRow } from '../db/tables.js';
import { addJobs } from './add-jobs.js';
import { saveCallers } from './callers.js';
import { savePieces, splitConversations } from './conversations.js';
import { saveCosts } from './cost-totals.js';
import { dropErasedRuns } from './erasures.js';
import { prepareFeedback, saveFeedback } from './feedback.js';
import { mirrorRuns } from './mirror-runs.js';
import { evidenceFilter } from './rollout-evidence.js';
import { creditUnits } from './rollout-units.js';
import { hashToNumber, saveTerms } from './terms.js';
import { countRun, countScore, lockTotals, saveTotals, type TotalChanges } from './totals.js';

const insertRuns = bulkInsert('cuecard_runs', { onConflict: 'skip', returning: 'event_id' });
const saveGroups = bulkInsert('cuecard_run_groups', { onConflict: 'skip' });
const addSetups = bulkInsert('cuecard_run_setups', { onConflict: ['hash'], add: ['runs'] });

export async function writeBatch(db: Database, batch: RunBatch): Promise<{ rejected: RejectedRecord[] }> {
  const rejected: RejectedRecord[] = [];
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
  const pieces = splitConversations(runs.map(({ row }) => row));

  await db.append(async (tx) => {
    // The bulk of the work needs no lock, so Postgres writers do it side by side.
    const inserted = await insertRuns(
      tx,
      runs.map(({ row }) => row),
    );
    const arrived = inserted.length === runs.length ? runs : among(runs, inserted);
    await saveTerms(
      tx,
      arrived.map(({ row }) => row),
    );

    await lockTotals(tx);
    const erased = await dropErasedRuns(tx, arrived);
    const newRuns = arrived.filter(({ row }) => !erased.has(row.event_id));
    const newRows = newRuns.map(({ row }) => row);
    await saveGroups(tx, groups);
    await addSetups(tx, setupsOf(newRuns));
    await savePieces(tx, newRows, pieces);
    await saveCallers(tx, newRuns);
    await saveCosts(tx, newRuns);
    await addJobs(tx, newRuns);
    await recordFeedback(
      tx,
      feedback.filter(({ run_id }) => !erased.has(run_id)),
      newRuns,
    );
  });
  return { rejected };
}

/** Stores feedback, and counts it in statistics and rollouts, with the runs that were just inserted. Needs the totals lock. */
export async function recordFeedback(tx: Queries, feedback: FeedbackRow[], newRuns: PreparedRun[] = []): Promise<void> {
  const matched = await saveFeedback(tx, feedback, newRuns);
  const totals: TotalChanges = new Map();
  for (const run of newRuns) countRun(totals, run);
  for (const { run, metric, before, value } of matched) {
    countScore(totals, run, { signal: `feedback:${metric}`, before, value });
  }
  await saveTotals(tx, totals);
  const isEvidence = await evidenceFilter(
    tx,
    newRuns,
    matched.map(({ run }) => run),
  );
  const evidence = newRuns.filter(({ row }) => isEvidence(row));
  await mirrorRuns(tx, evidence);
  await creditUnits(
    tx,
    evidence,
    matched.filter(({ run }) => isEvidence(run)),
  );
}

/** Two writers with the same runs then wait for each other in one order only. */
function inOrderOnce(runs: PreparedRun[]): PreparedRun[] {
  return runs
    .sort(({ row: a }, { row: b }) => (a.event_id > b.event_id ? 1 : a.event_id < b.event_id ? -1 : 0))
    .filter(({ row }, index) => row.event_id !== runs[index - 1]?.row.event_id);
}

function among(runs: readonly PreparedRun[], rows: readonly { event_id?: unknown }[]): PreparedRun[] {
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

/*
 * Runs that agree on source, environment, agent, prompt, version, outcome and rollout form a group. One index, on group
 * and id, then serves every mix of those filters, where an index for each would slow every write and still serve no
 * mix. A group's id is a hash, so that processes agree on it without asking.
 */

/** Sets each run's `group_id`, and returns the groups. */
function assignGroups(runs: readonly PreparedRun[]): GroupRow[] {
  const groups = new Map<string, GroupRow>();
  let group: GroupRow | undefined;
  for (const { row } of runs) {
    if (!group || !sameGroup(group, row)) {
      const { source, environment, agent_id, prompt_name, prompt_version, outcome, rollout_id } = row;
      const key = JSON.stringify([source, environment, agent_id, prompt_name, prompt_version, outcome, rollout_id]);
      group = remember(groups, key, () => {
        const group_id = hashToNumber(key);
        return { group_id, source, environment, agent_id, prompt_name, prompt_version, outcome, rollout_id };
      });
    }
    row.group_id = group.group_id;
  }
  return [...groups.values()];
}

function sameGroup(a: GroupRow, b: GroupRow): boolean {
  return (
    a.outcome === b.outcome &&
    a.prompt_version === b.prompt_version &&
    a.prompt_name === b.prompt_name &&
    a.agent_id === b.agent_id &&
    a.rollout_id === b.rollout_id &&
    a.environment === b.environment &&
    a.source === b.source
  );
}
