// A queue's own row, and the daily totals of its jobs.
import type { Queue, QueueProgress } from '../../../contract/index.js';
import { digest } from '../../../record/index.js';
import { bulkInsert, type Queries } from '../db/queries.js';
import type { QueueRow } from '../db/tables.js';

const DAY = 86_400_000;

export function toQueue({ prompt_name, settings, paused_until, ...row }: QueueRow): Queue {
  return { ...row, prompt: prompt_name, settings: JSON.parse(settings), pausedUntil: paused_until };
}

export async function readQueue(tx: Queries, id: string): Promise<Queue | undefined> {
  const row = await tx.selectFrom('cuecard_queues').selectAll().where('id', '=', id).executeTakeFirst();
  return row && toQueue(row);
}

/** The same in every store, so that an export's jobs find their queue. */
export function queueId({ kind, prompt, name }: Pick<Queue, 'kind' | 'prompt' | 'name'>): string {
  return digest(JSON.stringify([kind, prompt, name]));
}

/** Makes a queue, or changes it and keeps its jobs. Needs the totals lock. */
export async function saveQueue(
  tx: Queries,
  queue: Pick<Queue, 'kind' | 'prompt' | 'name' | 'sample' | 'settings'>,
): Promise<void> {
  const { kind, prompt, name, sample, settings } = queue;
  const state = { sample, settings: JSON.stringify(settings), outages: 0, paused_until: 0, problem: null };
  await tx
    .insertInto('cuecard_queues')
    .values({ id: queueId(queue), kind, prompt_name: prompt, name, ...state })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(state))
    .execute();
}

/** Its totals stay, since today's calls still count towards the cap. Needs the totals lock. */
export async function removeQueue(tx: Queries, id: string): Promise<void> {
  await tx.deleteFrom('cuecard_jobs').where('queue_id', '=', id).execute();
  await tx.deleteFrom('cuecard_queues').where('id', '=', id).execute();
}

export async function updateQueue(tx: Queries, id: string, changes: Partial<QueueRow>): Promise<void> {
  await tx.updateTable('cuecard_queues').set(changes).where('id', '=', id).execute();
}

function today(): number {
  return Math.floor(Date.now() / DAY);
}

const addTotals = bulkInsert('cuecard_job_totals', { onConflict: ['day', 'queue_id', 'signal'], add: ['total'] });

/** Adds to today's totals: `calls`, `cost`, `unpriced`, `done`, `unchecked`, `far_slower`, `skipped:REASON` or `failed:REASON`. */
export async function countJobs(tx: Queries, id: string, amounts: Record<string, number>): Promise<void> {
  const rows = Object.entries(amounts).map(([signal, total]) => ({ day: today(), queue_id: id, signal, total }));
  await addTotals(
    tx,
    rows.filter(({ total }) => total !== 0),
  );
}

/** Of all queues together. */
export async function callsToday(tx: Queries): Promise<number> {
  const select = tx.selectFrom('cuecard_job_totals').select('total');
  const rows = await select.where((eb) => eb.and({ day: today(), signal: 'calls' })).execute();
  return rows.reduce((calls, { total }) => calls + total, 0);
}

/** `unchecked` and `farSlower` are a shadow's: see `ShadowProgress`. */
export async function readProgress(
  tx: Queries,
  { id, problem }: Queue,
): Promise<QueueProgress & { unchecked: number; farSlower: number }> {
  const { waiting } = await tx
    .selectFrom('cuecard_jobs')
    .select(({ fn }) => fn.countAll<number>().as('waiting'))
    .where('queue_id', '=', id)
    .executeTakeFirstOrThrow();
  const totals = await tx
    .selectFrom('cuecard_job_totals')
    .select(({ fn }) => [
      'signal',
      fn.sum<number>('total').as('total'),
      fn.sum<number | null>('total').filterWhere('day', '=', today()).as('today'),
    ])
    .where('queue_id', '=', id)
    .groupBy('signal')
    .execute();
  const find = (name: string) => totals.find(({ signal }) => signal === name);
  const byReason = (prefix: string): Record<string, number> =>
    Object.fromEntries(
      totals.flatMap(({ signal, total }) => (signal.startsWith(prefix) ? [[signal.slice(prefix.length), total]] : [])),
    );
  return {
    waiting,
    done: find('done')?.total ?? 0,
    unchecked: find('unchecked')?.total ?? 0,
    farSlower: find('far_slower')?.total ?? 0,
    skipped: byReason('skipped:'),
    failed: byReason('failed:'),
    calls: find('calls')?.total ?? 0,
    callsToday: find('calls')?.today ?? 0,
    cost: find('cost')?.total ?? 0,
    unpriced: find('unpriced')?.total ?? 0,
    problem: waiting > 0 ? problem : null,
  };
}
