// What a rollout needs to know of the scorers that measure it.
import { judgeOf } from '../../../contract/index.js';
import { type Decision, metricsOf, type RolloutPlan, type ScoreStatus } from '../../../rollout/index.js';
import type { Queries } from '../db/queries.js';
import { readAgreement, readScorers } from '../work/index.js';

interface ScoredRollout {
  id: string;
  name: string;
  last_awaited_run: string | null;
}

/** Undefined if no scorer gives any of its metrics. */
export async function readScoreStatus(
  tx: Queries,
  { id, name, last_awaited_run: last }: ScoredRollout,
  plan: RolloutPlan,
): Promise<ScoreStatus | undefined> {
  const used = metricsOf(plan).filter((metric) => plan.scorers?.includes(metric));
  if (used.length === 0) return undefined;
  const status: ScoreStatus = { due: 0, unprovenJudges: [] };
  for (const queue of await readScorers(tx, { prompt: name })) {
    if (!used.includes(queue.name)) continue;
    const { due } = await tx
      .selectFrom('cuecard_jobs')
      .select(({ fn }) => fn.countAll<number>().as('due'))
      .where((eb) => eb.and({ rollout_id: id, queue_id: queue.id }))
      .$if(last !== null, (select) => select.where('run_id', '<=', last as string))
      .executeTakeFirstOrThrow();
    // A shadow's worker scores both answers itself.
    if (!plan.shadow) status.due += due;
    if (status.due > 0 && due > 0 && queue.problem) status.problem ??= `"${queue.name}": ${queue.problem}`;
    if (judgeOf(queue.settings) && !(await readAgreement(tx, queue)).betterThanChance)
      status.unprovenJudges.push(queue.name);
  }
  return status;
}

/**
 * Under steady traffic some score is always due. So once a decision waits for nothing else, it waits only for the runs
 * up to that moment. If their scores undo it, the next decision gets a moment of its own.
 */
export async function markAwaitedRuns(
  tx: Queries,
  { id, last_awaited_run: last }: ScoredRollout,
  { awaitsScores, action, recommended }: Decision,
): Promise<void> {
  const update = tx.updateTable('cuecard_rollouts').where('id', '=', id);
  if (awaitsScores && last === null) {
    const jobs = tx.selectFrom('cuecard_jobs').where('rollout_id', '=', id);
    await update.set({ last_awaited_run: jobs.select(({ fn }) => fn.max('run_id').as('last')) }).execute();
  } else if (last !== null && !awaitsScores && !recommended && action === 'continue') {
    await update.set({ last_awaited_run: null }).execute();
  }
}
