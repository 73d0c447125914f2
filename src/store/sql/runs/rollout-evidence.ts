import { PRODUCTION } from '../../../catalog/index.js';
import { groupBy } from '../../../data/index.js';
import type { PreparedRun, RunRow } from '../../../record/index.js';
import type { Queries } from '../db/queries.js';
import { hasRealRuns } from './read-stats.js';

type Placed = Pick<RunRow, 'source' | 'environment' | 'simulated' | 'rollout_id'>;

/**
 * Gives the test of whether a run, and so its feedback, is evidence for its rollout. Only production's runs are. Those
 * of a simulated model are evidence only while the prompt has had no real run, and the rollout's first real run
 * discards them. Needs the totals lock, and the totals with `newRuns` in them.
 */
export async function evidenceFilter(
  tx: Queries,
  newRuns: readonly PreparedRun[],
  scored: readonly Placed[],
): Promise<(run: Placed) => boolean> {
  const rows = newRuns.map(({ row }) => row).filter(isCandidate);
  for (const [id, own] of groupBy(rows, ({ rollout_id }) => rollout_id as string)) {
    if (own.some(({ simulated, model }) => model !== null && !simulated)) await discardSimulated(tx, id);
    else if (own.some(({ simulated }) => simulated) && !(await hasRealRuns(tx, own[0]?.prompt_name ?? ''))) {
      const insert = tx.insertInto('cuecard_simulated_rollouts').values({ rollout_id: id });
      await insert.onConflict((conflict) => conflict.doNothing()).execute();
    }
  }
  const anySimulated = [...rows, ...scored].some((run) => run.simulated && isCandidate(run));
  const marked = anySimulated ? await tx.selectFrom('cuecard_simulated_rollouts').selectAll().execute() : [];
  const simulated = new Set<string | null>(marked.map(({ rollout_id }) => rollout_id));
  return (run) => isCandidate(run) && (!run.simulated || simulated.has(run.rollout_id));
}

function isCandidate({ source, environment, rollout_id }: Placed): boolean {
  return rollout_id !== null && source === 'live' && environment === PRODUCTION;
}

async function discardSimulated(tx: Queries, id: string): Promise<void> {
  const mark = tx.deleteFrom('cuecard_simulated_rollouts').where('rollout_id', '=', id);
  if (!(await mark.returning('rollout_id').executeTakeFirst())) return;
  await tx.deleteFrom('cuecard_rollout_units').where('rollout_id', '=', id).execute();
  await tx.deleteFrom('cuecard_rollout_cells').where('rollout_id', '=', id).execute();
  await tx.deleteFrom('cuecard_shadow_pairs').where('rollout_id', '=', id).execute();
  const shadow = tx
    .selectFrom('cuecard_queues')
    .select('id')
    .where((eb) => eb.and({ kind: 'shadow', name: id }));
  await tx.deleteFrom('cuecard_jobs').where('queue_id', 'in', shadow).execute();
  await tx.deleteFrom('cuecard_job_totals').where('queue_id', 'in', shadow).where('signal', '!=', 'calls').execute();
}
