import { PRODUCTION } from '../../../catalog/index.js';
import type { Queue } from '../../../contract/index.js';
import { groupBy } from '../../../data/index.js';
import type { PreparedRun, RunRow } from '../../../record/index.js';
import { bulkInsert, chunks, type Queries } from '../db/queries.js';
import type { JobRow } from '../db/tables.js';
import { hashToNumber } from './terms.js';

const HASHES = 2 ** 52;

/** What each kind of work draws its sample by. Nothing that a model said may enter it, or the sample is not fair. */
const SAMPLED_BY: Record<Queue['kind'], (run: RunRow) => string> = {
  score: ({ event_id }) => event_id,
};

const insertJobs = bulkInsert('cuecard_jobs', { onConflict: 'skip' });

/** Gives each of a prompt's queues its sample of production's new runs. Needs the totals lock. */
export async function addJobs(tx: Queries, newRuns: readonly PreparedRun[]): Promise<void> {
  // Version 0 is an unsaved draft, which only shares the prompt's name.
  const live = newRuns.filter(
    ({ row }) => row.source === 'live' && row.environment === PRODUCTION && row.prompt_version,
  );
  const byPrompt = groupBy(live, ({ row }) => row.prompt_name as string);
  const now = Date.now();
  const jobs: JobRow[] = [];
  for (const names of chunks([...byPrompt.keys()])) {
    const select = tx.selectFrom('cuecard_queues').select(['id', 'kind', 'prompt_name', 'sample']);
    for (const { id, kind, prompt_name, sample } of await select.where('prompt_name', 'in', names).execute()) {
      for (const { row, record } of byPrompt.get(prompt_name) ?? []) {
        if (hashToNumber(id + SAMPLED_BY[kind](row)) >= sample * HASHES) continue;
        const due_at = Math.min(now, Math.floor(record.createdAt));
        jobs.push({ run_id: row.event_id, queue_id: id, rollout_id: row.rollout_id, due_at, attempts: 0, lease: 0 });
      }
    }
  }
  await insertJobs(tx, jobs);
}
