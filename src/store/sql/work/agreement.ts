// Whether a judge's scores tell the runs that reviewers approve from those that they correct.
import { randomInt } from 'node:crypto';
import { sql } from 'kysely';
import type { Agreement, Page, Queue, StoredRun } from '../../../contract/index.js';
import { judgeOf } from '../../../contract/index.js';
import { readStrings } from '../../../record/index.js';
import { contrast, momentsOf } from '../../../stats/index.js';
import { type Queries, toPage } from '../db/queries.js';
import { findRunIds, readRuns } from '../runs/index.js';

const ALPHA = 0.05;
const PASS = 0.5;
/** The newest reviews that are read, and the newest scored runs that reviews are drawn from. */
const NEWEST = 2_000;
const SEARCHED_RUNS = 50_000;

/** The runs that the scorer's present judge has scored. */
function judgedRuns(tx: Queries, queue: Queue) {
  return tx
    .selectFrom('cuecard_runs')
    .innerJoin('cuecard_feedback', 'run_id', 'event_id')
    .where('prompt_name', '=', queue.prompt)
    .where('metric', '=', queue.name)
    .where('scorer', '=', judgeOf(queue.settings) ?? '')
    .orderBy('event_id', 'desc')
    .limit(NEWEST);
}

/**
 * Only runs that were picked at random count: people review the others because something looked wrong. The interval is
 * a rollout's, which holds however often it is read, so waiting cannot make a judge that guesses look good.
 */
export async function readAgreement(tx: Queries, queue: Queue): Promise<Agreement> {
  const scoresOf = async (state: 'approved' | 'corrected') => {
    const rows = await judgedRuns(tx, queue)
      .select('value')
      .where('review_state', '=', state)
      .where(sql<string>`cast(review_reasons as text)`, 'like', '%"sample"%')
      .execute();
    return momentsOf(rows.map(({ value }) => value));
  };
  const [approved, corrected] = [await scoresOf('approved'), await scoresOf('corrected')];
  const { estimate, radius, units } = contrast([{ control: corrected, challenger: approved }], ALPHA, 1);
  const accuracy = (gap: number): number | null => (units === 0 ? null : Math.min(1, Math.max(0, (1 + gap) / 2)));
  return {
    approved: approved.n,
    corrected: corrected.n,
    estimate: accuracy(estimate),
    low: accuracy(estimate - radius),
    high: accuracy(estimate + radius),
    betterThanChance: estimate > radius,
  };
}

export async function listDisagreements(
  tx: Queries,
  queue: Queue,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<Page<StoredRun>> {
  const judged = judgedRuns(tx, queue)
    .select('event_id')
    .clearLimit()
    .limit(limit + 1);
  const rest = cursor === undefined ? judged : judged.where('event_id', '<', cursor);
  // One query for each verdict, so that both can use the index of reviews.
  const failed = await rest.where('review_state', '=', 'approved').where('value', '<', PASS).execute();
  const passed = await rest.where('review_state', '=', 'corrected').where('value', '>=', PASS).execute();
  const ids = [...failed, ...passed].map(({ event_id }) => event_id);
  const { items, next } = toPage(ids.sort().reverse(), limit, (id) => id);
  return { items: await readRuns(tx, items, true), next };
}

/** Picks among the judge's newest runs. One that is picked and has had its review counts at once. Needs the totals lock. */
export async function pickForReview(tx: Queries, queue: Queue, count: number): Promise<string[]> {
  const recent = await findRunIds(tx, { prompt: queue.prompt, source: 'live' }, { limit: SEARCHED_RUNS });
  const judged = await judgedRuns(tx, queue)
    .select(['event_id', 'review_state', 'review_reasons'])
    .where('event_id', '>=', recent.at(-1) ?? '')
    .execute();
  const pool = judged.filter(({ review_reasons }) => !readStrings(review_reasons).includes('sample'));
  const pending: string[] = [];
  while (pending.length < count && pool.length > 0) {
    const [{ event_id, review_state, review_reasons }] = pool.splice(randomInt(pool.length), 1) as [(typeof pool)[0]];
    const state = review_state ?? 'pending';
    await tx
      .updateTable('cuecard_runs')
      .set({ review_state: state, review_reasons: JSON.stringify([...readStrings(review_reasons), 'sample']) })
      .where('event_id', '=', event_id)
      .execute();
    if (state === 'pending') pending.push(event_id);
  }
  return pending;
}
