import { groupBy } from '../../../data/index.js';
import type { PreparedRun } from '../../../record/index.js';
import { addMirrored, MIRRORED, newUnit, type RolloutPlan } from '../../../rollout/index.js';
import type { Queries } from '../db/queries.js';
import { isSampled, queueRuns } from './add-jobs.js';
import { changeUnits } from './rollout-units.js';

/**
 * Queues the calls that running shadows repeat: the first few of each sampled unit, until there are `maxUnits`.
 * Nothing that a model said enters the choice. Needs the totals lock, and runs that are evidence.
 */
export async function mirrorRuns(tx: Queries, runs: readonly PreparedRun[]): Promise<void> {
  for (const [id, own] of groupBy(runs, ({ row }) => row.rollout_id as string)) {
    const shadow = await tx
      .selectFrom('cuecard_rollouts')
      .innerJoin('cuecard_queues', 'prompt_name', 'cuecard_rollouts.name')
      .select(['cuecard_queues.id as queue', 'sample', 'plan'])
      .where((eb) => eb.and({ 'cuecard_rollouts.id': id, 'cuecard_queues.name': id, kind: 'shadow' }))
      .executeTakeFirst();
    if (!shadow) continue;
    const plan: RolloutPlan = JSON.parse(shadow.plan);
    const cells = tx.selectFrom('cuecard_rollout_cells').select('n');
    const mirrored = await cells.where((eb) => eb.and({ rollout_id: id, metric: MIRRORED })).executeTakeFirst();
    let room = plan.maxUnits - (mirrored?.n ?? 0);

    const sampled = own.filter(({ row }) => isSampled(shadow.queue + row.rollout_unit, shadow.sample));
    const byUnit = groupBy(sampled, ({ row }) => row.rollout_unit as string);
    const chosen: PreparedRun[] = [];
    await changeUnits(tx, { id, plan, names: [...byUnit.keys()] }, (name, known) => {
      if (!known && room-- <= 0) return undefined;
      const calls = byUnit.get(name) ?? [];
      const place = { version: plan.challengers[0] as number, epoch: 0, returned: false };
      const unit = known ?? { ...newUnit(plan, place), name, firstSeen: Math.floor(calls[0]?.record.createdAt ?? 0) };
      for (const call of calls) if (addMirrored(unit)) chosen.push(call);
      return unit;
    });
    await queueRuns(tx, shadow.queue, chosen);
  }
}
