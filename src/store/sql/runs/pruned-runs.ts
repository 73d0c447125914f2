// Feedback can come after its run was pruned. While the run's rollout goes on, a stub with no content stands in for it.
import { sql } from 'kysely';
import { bulkInsert, type Queries } from '../db/queries.js';
import { SCORED_COLUMNS } from './feedback.js';

const insertStubs = bulkInsert('cuecard_pruned_runs', { onConflict: 'skip' });

/** Keeps a stub of each of these runs that is in a running rollout, and returns their ids. */
export async function keepStubs(tx: Queries, ids: string[]): Promise<Set<string>> {
  const runs = await tx
    .selectFrom('cuecard_runs')
    .select(SCORED_COLUMNS)
    .where('event_id', 'in', ids)
    .where('rollout_id', 'in', tx.selectFrom('cuecard_rollouts').select('id').where('state', '=', sql.lit('running')))
    .execute();
  const stubs = runs.flatMap((run) => {
    const { event_id, rollout_id, rollout_unit } = run;
    return rollout_id && rollout_unit !== null ? { event_id, rollout_id, rollout_unit, run: JSON.stringify(run) } : [];
  });
  await insertStubs(tx, stubs);
  return new Set(stubs.map(({ event_id }) => event_id));
}

/** Deletes some of a unit's stubs, or with no unit of the ended rollouts', with their feedback. Returns how many. */
export async function deleteStubs(tx: Queries, { unit, limit }: { unit?: string; limit: number }): Promise<number> {
  const rollouts = tx.selectFrom('cuecard_rollouts').select('id');
  const rows = await tx
    .selectFrom('cuecard_pruned_runs')
    .select('event_id')
    .where('rollout_id', 'in', unit === undefined ? rollouts.where('state', '!=', 'running') : rollouts)
    .where((eb) => eb.and({ rollout_unit: unit }))
    .limit(limit)
    .execute();
  const ids = rows.map(({ event_id }) => event_id);
  if (ids.length === 0) return 0;
  await tx.deleteFrom('cuecard_feedback').where('run_id', 'in', ids).execute();
  await tx.deleteFrom('cuecard_pruned_runs').where('event_id', 'in', ids).execute();
  return ids.length;
}
