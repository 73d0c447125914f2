import { PRODUCTION } from '../../../catalog/index.js';
import { groupBy } from '../../../data/index.js';
import type { PreparedRun } from '../../../record/index.js';
import { bulkInsert, type Queries, selectAmong } from '../db/queries.js';
import { hashToNumber } from './terms.js';

const HASHES = 2 ** 52;

const insertJobs = bulkInsert('cuecard_jobs', { onConflict: 'skip' });

/** Gives each of a prompt's scorers its sample of production's new runs. Needs the totals lock. */
export async function addJobs(tx: Queries, newRuns: readonly PreparedRun[]): Promise<void> {
  // Version 0 is an unsaved draft, which only shares the prompt's name.
  const live = newRuns.filter(
    ({ row }) => row.source === 'live' && row.environment === PRODUCTION && row.prompt_version,
  );
  const byPrompt = groupBy(live, ({ row }) => row.prompt_name as string);
  const scorers = tx.selectFrom('cuecard_queues').select(['id', 'prompt_name', 'sample']).where('kind', '=', 'score');
  for (const { id, prompt_name, sample } of await selectAmong(scorers, 'prompt_name', byPrompt.keys())) {
    const sampled = (byPrompt.get(prompt_name) ?? []).filter(({ row }) => isSampled(id + row.event_id, sample));
    await queueRuns(tx, id, sampled);
  }
}

/** Nothing that a model said may enter the key, or the sample is not fair. */
export function isSampled(key: string, sample: number): boolean {
  return hashToNumber(key) < sample * HASHES;
}

export async function queueRuns(tx: Queries, queue_id: string, runs: readonly PreparedRun[]): Promise<void> {
  const now = Date.now();
  const jobs = runs.map(({ row: { event_id: run_id, rollout_id }, record }) => {
    return { run_id, queue_id, rollout_id, due_at: Math.min(now, Math.floor(record.createdAt)), attempts: 0, lease: 0 };
  });
  await insertJobs(tx, jobs);
}
