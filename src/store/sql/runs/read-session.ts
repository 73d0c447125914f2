import type { CheckedInput, SessionPage, SessionStep } from '../../../contract/index.js';
import { NotFoundError } from '../../../core/index.js';
import { followConversation, storableName } from '../../../record/index.js';
import { chunks, type Queries, toPage } from '../db/queries.js';
import { joinConversationEnds, type joinConversations } from './conversations.js';
import { readRuns } from './read-runs.js';

/** A later page reads this many runs before its own, to know what has been shown. */
const RUNS_BEFORE = 25;
/** Each run may hold the whole conversation so far, so only a few are in memory at once. */
const RUNS_AT_ONCE = 25;
/** A piece is a message, or part of one that holds a file. */
const LAST_PIECES = 16;

export async function readSession(tx: Queries, query: CheckedInput<'GET /runs/session'>): Promise<SessionPage> {
  const { id, limit, cursor = '' } = query;
  const session = tx.selectFrom('cuecard_runs').where('session_id', '=', storableName(id));
  const { runs, priced, cost } = await session
    .select(({ fn }) => [
      fn.countAll<number>().as('runs'),
      fn.count<number>('cost').as('priced'),
      fn.sum<number | null>('cost').as('cost'),
    ])
    .executeTakeFirstOrThrow();
  if (runs === 0) {
    const message = `No run has the session ${JSON.stringify(id)}. A call joins one by its \`sessionId\`.`;
    throw new NotFoundError('session', message);
  }

  const ids = session.select('event_id');
  const earlier = await ids.where('event_id', '<=', cursor).orderBy('event_id', 'desc').limit(RUNS_BEFORE).execute();
  const later = await ids
    .where('event_id', '>', cursor)
    .orderBy('event_id')
    .limit(limit + 1)
    .execute();
  const page = toPage(later, limit, ({ event_id }) => event_id);

  const wanted = [...earlier.reverse(), ...page.items].map(({ event_id }) => event_id);
  return {
    items: await readSteps(tx, wanted, { cursor, pieces: LAST_PIECES }),
    next: page.next,
    total: { runs, cost, unpriced: runs - priced },
  };
}

/**
 * What each of these runs adds, for those after the cursor. A run's history mostly repeats what has been shown, so only
 * its last `pieces` are read. If a history then seems all new, only the rest can tell, so it starts over with more.
 */
async function readSteps(
  tx: Queries,
  ids: string[],
  { cursor, pieces }: { cursor: string; pieces: number },
): Promise<SessionStep[]> {
  const follow = followConversation();
  const steps: SessionStep[] = [];
  let shortened = 0;
  const joinEnds: typeof joinConversations = async (tx, rows) => {
    shortened += await joinConversationEnds(tx, rows, pieces);
  };
  for (const some of chunks(ids, RUNS_AT_ONCE)) {
    for (const run of (await readRuns(tx, some, true, joinEnds)).reverse()) {
      const { isHistoryNew, ...step } = follow(run);
      if (run.id <= cursor) continue;
      if (isHistoryNew && shortened > 0) return readSteps(tx, ids, { cursor, pieces: 4 * pieces });
      steps.push({ run: { ...run, content: null }, ...step });
    }
  }
  return steps;
}
