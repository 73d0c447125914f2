import type { ArmReport } from '../../../rollout/index.js';
import type { RolloutPoint } from '../../rollout-store.js';
import type { Queries } from '../query-builder.js';

const MAX_POINTS = 200;
/** A new point is kept when the data has grown by this factor. */
const GROWTH = 1.05;

export function pointOf(arms: readonly ArmReport[], at: number): RolloutPoint {
  return {
    at,
    units: arms.reduce((total, { units }) => total + units, 0),
    arms: arms
      .filter(({ role }) => role === 'challenger')
      .map(({ version, metrics: [primary] }) => {
        const { difference = null, low = null, high = null } = primary ?? {};
        return { version, difference, low, high };
      }),
  };
}

export async function readHistory(queries: Queries, id: string): Promise<RolloutPoint[]> {
  const select = queries.selectFrom('cuecard_rollouts').select('history').where('id', '=', id);
  return JSON.parse((await select.executeTakeFirstOrThrow()).history);
}

/** Adds a point if enough has happened since the last. Of processes that try at once, one does. */
export async function extendHistory(
  queries: Queries,
  { id, charted }: { id: string; charted: number },
  { arms, at }: { arms: readonly ArmReport[]; at: number },
): Promise<void> {
  // Feedback can come long after the units do, so both count as news.
  const amount = arms.reduce((total, { units, metrics }) => total + units + (metrics[0]?.n ?? 0), 0);
  if (amount <= charted * GROWTH) return;
  let history = [...(await readHistory(queries, id)), pointOf(arms, at)];
  if (history.length >= MAX_POINTS) history = history.filter((_, index) => index % 2 === 1);
  await queries
    .updateTable('cuecard_rollouts')
    .set({ history: JSON.stringify(history), charted: amount })
    .where('id', '=', id)
    .where('charted', '=', charted)
    .execute();
}
