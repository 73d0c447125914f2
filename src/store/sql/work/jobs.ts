// Hands jobs to workers. A job is deleted in the transaction that stores its result, and only by the holder of its
// lease, so it is recorded once however many workers tried it. All of this holds the totals lock, as `erase` does.
import { randomInt } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { CheckedInput, JobResult, Output, Queue, StoreHandlers } from '../../../contract/index.js';
import { isFarSlower } from '../../../rollout/index.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { lockTotals, readRuns, saveWorkerCosts } from '../runs/index.js';
import { callsToday, countJobs, readQueue, toQueue, updateQueue } from './queues.js';

/** Stores what a finished job found, for one kind of work. */
export type RecordResult = (tx: Queries, job: { queue: Queue; runId: string; result: JobResult }) => Promise<void>;

type HeldJob = Pick<CheckedInput<'POST /queues/finish'>, 'queue' | 'runId' | 'lease'>;

const FIRST_PAUSE_MS = 1_000;
const LONGEST_PAUSE_MS = 300_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;

const keyOf = ({ queue, runId, lease }: HeldJob) => ({ queue_id: queue, run_id: runId, lease });

export function queueHandlers(db: Database, record: Record<Queue['kind'], RecordResult>): StoreHandlers['queues'] {
  const locked = <T>(work: (tx: Queries) => Promise<T>): Promise<T> =>
    db.append((tx) => lockTotals(tx).then(() => work(tx)));

  return {
    pending: () => readPending(db.queries),
    claim: (input) => locked((tx) => claimJobs(tx, input)),
    renew: ({ jobs, leaseMs }) =>
      locked(async (tx) => {
        const update = tx.updateTable('cuecard_jobs').set({ due_at: Date.now() + leaseMs });
        for (const job of jobs) await update.where((eb) => eb.and(keyOf(job))).execute();
      }),
    finish: ({ result, spent = [], ...job }) =>
      locked(async (tx) => {
        await saveWorkerCosts(tx, spent);
        const queue = await takeFinished(tx, job, result);
        if (queue) await record[queue.kind](tx, { queue, runId: job.runId, result });
        return { recorded: queue !== undefined };
      }),
    release: (input) => locked((tx) => releaseJob(tx, input)),
    report: ({ queue, problem }) => locked((tx) => updateQueue(tx, queue, { problem })),
  };
}

async function readPending(queries: Queries): Promise<Queue[]> {
  const rows = await queries
    .selectFrom('cuecard_queues')
    .selectAll()
    .where(({ exists, selectFrom }) =>
      exists(selectFrom('cuecard_jobs').select('run_id').whereRef('queue_id', '=', 'cuecard_queues.id')),
    )
    .orderBy('id')
    .execute();
  return rows.map(toQueue);
}

async function claimJobs(
  tx: Queries,
  { queue: id, settings, limit, leaseMs, calls, dailyCalls }: CheckedInput<'POST /queues/claim'>,
): Promise<Output<'POST /queues/claim'>> {
  const now = Date.now();
  const queue = await readQueue(tx, id);
  if (!queue || queue.pausedUntil > now) return { jobs: [], askAgain: false };
  if (!isDeepStrictEqual(queue.settings, settings)) return { jobs: [], askAgain: true };

  const affordable = calls === 0 ? limit : Math.floor((dailyCalls - (await callsToday(tx))) / calls);
  if (affordable < 1) {
    const problem = `The cap of ${dailyCalls} calls a day is reached. Work goes on at midnight UTC, or with a higher CUECARD_DAILY_CALLS.`;
    if (problem !== queue.problem) await updateQueue(tx, id, { problem });
    return { jobs: [], askAgain: false };
  }

  // A job that a worker holds is due again when its lease ends.
  const ofQueue = tx.selectFrom('cuecard_jobs').select(['run_id', 'attempts']).where('queue_id', '=', id);
  const due = await ofQueue
    .where('due_at', '<=', now)
    .orderBy('due_at')
    .orderBy('run_id')
    .limit(Math.min(limit, affordable))
    .execute();
  if (due.length === 0) return { jobs: [], askAgain: (await ofQueue.limit(1).execute()).length > 0 };

  const ids = due.map(({ run_id }) => run_id);
  const lease = randomInt(1, 2 ** 48);
  await tx
    .updateTable('cuecard_jobs')
    .set((eb) => ({ lease, due_at: now + leaseMs, attempts: eb('attempts', '+', 1) }))
    .where('queue_id', '=', id)
    .where('run_id', 'in', ids)
    .execute();
  await countJobs(tx, id, { calls: calls * due.length });
  if (queue.problem !== null && queue.outages === 0) await updateQueue(tx, id, { problem: null });

  const runs = new Map((await readRuns(tx, ids, true)).map((run) => [run.id, run]));
  // Plain SQL may have deleted a run.
  const gone = ids.filter((runId) => !runs.has(runId));
  if (gone.length > 0) await tx.deleteFrom('cuecard_jobs').where('run_id', 'in', gone).execute();
  const jobs = due.flatMap(({ run_id, attempts }) => {
    const run = runs.get(run_id);
    return run ? { run, lease, attempts: attempts + 1 } : [];
  });
  return { jobs, askAgain: true };
}

/** Deletes and counts a job, and gives its queue. Undefined if the worker no longer holds it; its cost counts even so. */
async function takeFinished(tx: Queries, job: HeldJob, result: JobResult): Promise<Queue | undefined> {
  const { outcome, reason = 'unknown', cost } = result;
  const queue = await readQueue(tx, job.queue);
  if (!queue) return undefined;
  const held = tx.deleteFrom('cuecard_jobs').where((eb) => eb.and(keyOf(job)));
  const taken = await held.returning('run_id').executeTakeFirst();
  await countJobs(tx, queue.id, {
    [outcome === 'done' ? outcome : `${outcome}:${reason}`]: taken ? 1 : 0,
    unchecked: Number(taken !== undefined && outcome === 'done' && reason === 'unchecked'),
    far_slower: Number(taken !== undefined && result.pair !== undefined && isFarSlower(result.pair)),
    cost: cost ?? 0,
    unpriced: Number(cost === null),
    calls: taken ? -(result.unusedCalls ?? 0) : 0,
  });
  // Only a call that was made after the pause shows that its provider is back.
  if (queue.outages > 0 && queue.pausedUntil <= Date.now() && outcome !== 'skipped' && !result.unusedCalls) {
    await updateQueue(tx, queue.id, { outages: 0, problem: null });
  }
  return taken && queue;
}

/**
 * Puts a job at the back of its queue. After an outage the queue pauses, twice as long each time. Only the failure that
 * begins an outage counts as its job's attempt, so that a long outage gives up on no run.
 */
async function releaseJob(
  tx: Queries,
  { calls, retryAfterMs, ...job }: CheckedInput<'POST /queues/release'>,
): Promise<void> {
  const now = Date.now();
  const queue = await readQueue(tx, job.queue);
  if (!queue) return;
  const counts = retryAfterMs !== undefined && queue.outages === 0;
  const released = await tx
    .updateTable('cuecard_jobs')
    .set((eb) => ({ lease: 0, due_at: now, attempts: eb('attempts', '-', counts ? 0 : 1) }))
    .where((eb) => eb.and(keyOf(job)))
    .returning('run_id')
    .executeTakeFirst();
  if (!released) return;
  await countJobs(tx, queue.id, { calls: -calls });
  if (retryAfterMs === undefined) return;

  // The calls that were in flight together found one outage.
  const isKnown = queue.pausedUntil > now;
  const backoff = isKnown ? 0 : Math.min(FIRST_PAUSE_MS * 2 ** queue.outages, LONGEST_PAUSE_MS);
  const pause = Math.ceil(Math.max(backoff, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS)));
  await updateQueue(tx, queue.id, {
    outages: queue.outages + Number(!isKnown),
    paused_until: Math.max(queue.pausedUntil, now + pause),
    problem: "The model's provider is down or limits calls, so workers wait and try again.",
  });
}
