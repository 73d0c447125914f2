import { isDeepStrictEqual } from 'node:util';
import type { CheckedInput, Page, RolloutReport, StoreHandlers } from '../../../contract/index.js';
import { ConflictError, NotFoundError } from '../../../core/index.js';
import { changeShare, type RolloutStatus, readClock, recentSince, rolloutStatus } from '../../../rollout/index.js';
import { appendLog } from '../catalog/change-log.js';
import { readEntry } from '../catalog/entries.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import { type Queries, readPage } from '../db/queries.js';
import { readArrivals } from '../runs/index.js';
import { beginCheck } from '../safety/index.js';
import { applyDecisions, pointOf, readHistory } from './decisions.js';
import { refreshRollout } from './refresh.js';
import {
  clockOf,
  endByHand,
  openEpoch,
  ROLLOUT_COLUMNS,
  type Rollout,
  type RolloutRow,
  runningRollout,
  toRollout,
} from './rollout-rows.js';
import { choosePair, listPairs, openShadow } from './shadows.js';
import { startRollout } from './start.js';
import { whyWinnerIsHeld } from './unsafe-winner.js';

export { endByHand, endRollout } from './rollout-rows.js';
export { recordPair } from './shadows.js';
export { startRollout } from './start.js';

export function rolloutHandlers(db: Database): StoreHandlers['rollouts'] {
  /** Makes a change to the running rollout, and reports on it as it is afterwards. */
  async function change(
    { name, id: expected }: { name: string; id?: string },
    work: (tx: Queries, rollout: Rollout) => Promise<void>,
  ): Promise<RolloutReport> {
    const id = await db.changeCatalog(async (tx) => {
      const rollout = await requireRunning(tx, name);
      if (expected !== undefined && expected !== rollout.id) {
        throw new ConflictError(
          `Rollout ${expected} is not the one that "${name}" is running now. Look at that one, then try again.`,
        );
      }
      await work(tx, rollout);
      return rollout.id;
    });
    return report(db, name, id);
  }

  return {
    async start(input) {
      const id = await db.changeCatalog(async (tx) => {
        const check = await beginCheck(tx, { names: [input.name] });
        const started = await startRollout(tx, input);
        await check.finish(input);
        return started;
      });
      return report(db, input.name, id);
    },
    status: ({ name, id }) => report(db, name, id),
    list: (query) => db.read((tx) => listRollouts(tx, query)),
    share: ({ name, id, share, ...by }) =>
      change({ name, id }, async (tx, rollout) => {
        const split = changeShare(rollout.split, share);
        if (split === rollout.split) return;
        await openEpoch(tx, rollout, split);
        if (split.shadow) await openShadow(tx, rollout, share);
        await appendLog(tx, [{ action: 'rollout-share', name, detail: { rollout: rollout.id, share } }], authorOf(by));
      }),
    stop: ({ name, id, ...by }) =>
      change({ name, id }, async (tx) => {
        const author = authorOf(by);
        const entry = await readEntry(tx, name);
        await endByHand(tx, entry, { why: `${author.actor} stopped it.`, by: author });
      }),
    pairs: ({ name, limit }) => db.read(async (tx) => listPairs(tx, await requireRunning(tx, name), limit)),
    async prefer(input) {
      await db.write(async (tx) => choosePair(tx, await requireRunning(tx, input.name), input));
      await applyDecisions(db, [input.name]);
      return report(db, input.name, undefined);
    },
    decide: ({ names }) => applyDecisions(db, names),
  };
}

async function requireRunning(tx: Queries, name: string): Promise<Rollout> {
  const rollout = await runningRollout(tx, name);
  if (rollout) return rollout;
  throw new NotFoundError('rollout', `"${name}" has no running rollout. Its status tells how the last one ended.`);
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
  const status = await statusOf(db.queries, row.state === 'running' ? (await refreshRollout(db, row)).row : row);
  const history = await readHistory(db.queries, row.id);
  const present = pointOf(status.arms, status.endedAt ?? Date.now(), status.shadow !== null);
  if (status.units > 0 && !isDeepStrictEqual(history.at(-1)?.arms, present.arms)) history.push(present);
  return { ...status, history };
}

async function statusOf(queries: Queries, row: RolloutRow): Promise<RolloutStatus> {
  const rollout = await toRollout(queries, row);
  const { time } = readClock(clockOf(row), Date.now());
  if (row.state !== 'running') return rolloutStatus(rollout, time);
  const arrivals = await readArrivals(queries, row.id, recentSince(rollout.plan.startedAt, time));
  const status = rolloutStatus({ ...rollout, arrivals }, time);
  const held = status.recommended === 'promote' && (await whyWinnerIsHeld(queries, rollout));
  return held ? { ...status, summary: `${status.summary} ${held}` } : status;
}

async function listRollouts(tx: Queries, query: CheckedInput<'GET /rollouts'>): Promise<Page<RolloutStatus>> {
  const select = tx
    .selectFrom('cuecard_rollouts')
    .select(ROLLOUT_COLUMNS)
    .where((eb) => eb.and({ name: query.name, state: query.state }));
  const page = await readPage(select, ['position', 'desc'], query);
  const items: RolloutStatus[] = [];
  for (const row of page.items) items.push(await statusOf(tx, row));
  return { items, next: page.next };
}
