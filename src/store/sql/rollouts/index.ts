import { isDeepStrictEqual } from 'node:util';
import type { CheckedInput, Page, RolloutReport, StoreHandlers } from '../../../contract/index.js';
import { NotFoundError } from '../../../core/index.js';
import { changeShare, type RolloutStatus, rolloutStatus } from '../../../rollout/index.js';
import { appendLog } from '../catalog/change-log.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import { type Queries, readPage } from '../db/queries.js';
import { settleUnits } from '../runs/index.js';
import { applyDecisions, pointOf, readHistory } from './decisions.js';
import { endRollout, openEpoch, ROLLOUT_COLUMNS, type Rollout, runningRollout, toRollout } from './rollout-rows.js';
import { startRollout } from './start.js';

export { endRollout } from './rollout-rows.js';
export { startRollout } from './start.js';

export function rolloutHandlers(db: Database): StoreHandlers['rollouts'] {
  /** Makes a change to the running rollout, and reports on it as it is afterwards. */
  async function change(name: string, work: (tx: Queries, rollout: Rollout) => Promise<void>): Promise<RolloutReport> {
    const id = await db.changeCatalog(async (tx) => {
      const rollout = await runningRollout(tx, name);
      if (!rollout) {
        throw new NotFoundError(
          'rollout',
          `"${name}" has no running rollout. Its status tells how the last one ended.`,
        );
      }
      await work(tx, rollout);
      return rollout.id;
    });
    return report(db, name, id);
  }

  return {
    start: async (input) => report(db, input.name, await db.changeCatalog((tx) => startRollout(tx, input))),
    status: ({ name, id }) => report(db, name, id),
    list: (query) => db.read((tx) => listRollouts(tx, query)),
    share: ({ name, share, ...by }) =>
      change(name, async (tx, rollout) => {
        const split = changeShare(rollout.split, share);
        if (split === rollout.split) return;
        await openEpoch(tx, rollout, split);
        await appendLog(tx, [{ action: 'rollout-share', name, detail: { rollout: rollout.id, share } }], authorOf(by));
      }),
    stop: ({ name, ...by }) =>
      change(name, (tx) => {
        const author = authorOf(by);
        return endRollout(tx, name, `${author.actor} stopped it.`, author);
      }),
    decide: ({ names }) => applyDecisions(db, names),
  };
}

async function report(db: Database, name: string, id: string | undefined): Promise<RolloutReport> {
  const row = await db.queries
    .selectFrom('cuecard_rollouts')
    .select(ROLLOUT_COLUMNS)
    .where((eb) => eb.and({ name, id }))
    .orderBy('position', 'desc')
    .limit(1)
    .executeTakeFirst();
  if (!row) {
    const message = id ? `has no rollout with the id ${id}.` : 'has never had a rollout. See `cuecard rollout start`.';
    throw new NotFoundError('rollout', `"${name}" ${message}`);
  }
  if (row.state === 'running') await settleUnits(db, row.id, JSON.parse(row.plan));
  const now = Date.now();
  const status = rolloutStatus(await toRollout(db.queries, row), now);
  const history = await readHistory(db.queries, row.id);
  const present = pointOf(status.arms, status.endedAt ?? now);
  if (status.units > 0 && !isDeepStrictEqual(history.at(-1)?.arms, present.arms)) history.push(present);
  return { ...status, history };
}

async function listRollouts(tx: Queries, query: CheckedInput<'GET /rollouts'>): Promise<Page<RolloutStatus>> {
  const select = tx
    .selectFrom('cuecard_rollouts')
    .select(ROLLOUT_COLUMNS)
    .where((eb) => eb.and({ name: query.name, state: query.state }));
  const page = await readPage(select, ['position', 'desc'], query);
  const items: RolloutStatus[] = [];
  for (const row of page.items) items.push(rolloutStatus(await toRollout(tx, row), Date.now()));
  return { items, next: page.next };
}
