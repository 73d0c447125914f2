import { type Expression, type SelectQueryBuilder, type SqlBool, sql } from 'kysely';
import type { CheckedInput, ReviewState } from '../../../contract/index.js';
import { firstIdAt, storableName, tagsAsText } from '../../../record/index.js';
import { chunks, type Queries } from '../db/queries.js';
import type { GroupRow, Tables } from '../db/tables.js';
import { byRarity, termsOf } from './terms.js';

export type CheckedFilter = Partial<CheckedInput<'GET /runs'>>;

/** Sorts after every id. */
const END = 'g';
const GROUPS_AT_ONCE = 25;
/** No index holds the end of an id, so only this many of the newest are looked through. */
const SEARCHED_IDS = 200_000;

/** Up to `limit` ids from `from` up to, but not including, `before`. */
interface Window {
  from: string;
  before: string;
  limit: number;
  review: ReviewState | undefined;
  /** The term whose list of runs is walked, in place of all runs. */
  term?: number;
  /** The other terms that a run must have. */
  terms: number[];
}

/** The ids of the newest runs that match, newest first. The work does not grow with the number of runs stored, though
 * with several terms it may with the number that have the rarest one. */
export async function findRunIds(
  tx: Queries,
  filter: CheckedFilter,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<string[]> {
  const { since = 0, review, source, version, outcome } = filter;
  const until = filter.until === undefined ? END : firstIdAt(filter.until);
  const before = cursor && cursor < until ? cursor : until;
  const group = {
    source,
    environment: stored(filter.environment),
    agent_id: stored(filter.agent),
    prompt_name: stored(filter.prompt),
    prompt_version: version,
    outcome,
    rollout_id: stored(filter.rollout),
  };
  const owner = { unit: stored(filter.unit), session_id: stored(filter.session) };
  const terms = await byRarity(tx, termsOf(stored(filter.tenant), tagsAsText(filter.tags)), before);
  // A unit, a session and the review queue have indexes of their own, and fewer runs.
  const term = anySet({ ...owner, review, shortId: filter.shortId }) ? undefined : terms.shift();
  const prompts = filter.promptSearch ? await namesWith(tx, filter.promptSearch) : undefined;
  const ids = filter.shortId ? await idsEndingIn(tx, filter.shortId) : undefined;
  if (prompts?.length === 0 || ids?.length === 0) return [];
  const window: Window = { from: firstIdAt(since), before, limit, review, term, terms };
  if (anySet({ ...group, prompts }) && !anySet({ ...owner, ids })) return mergeGroups(tx, { group, prompts }, window);

  const rows = await candidates(tx, window)
    .where((eb) => eb.and({ ...group, ...owner }))
    .$if(prompts !== undefined, (select) => select.where('prompt_name', 'in', prompts ?? []))
    .$if(ids !== undefined, (select) => select.where('event_id', 'in', ids ?? []))
    .where('event_id', '>=', window.from)
    .where('event_id', '<', window.before)
    .orderBy('event_id', 'desc')
    .limit(limit)
    .execute();
  return rows.map(({ event_id }) => event_id);
}

/** Searched here, because the databases do not agree on letter case beyond ASCII. */
async function namesWith(tx: Queries, search: string): Promise<string[]> {
  const words = search.toLowerCase().split(/\s+/);
  const rows = await tx.selectFrom('cuecard_run_groups').select('prompt_name').distinct().execute();
  const names = rows.flatMap(({ prompt_name }) => prompt_name ?? []);
  return names.filter((name) => words.every((word) => name.toLowerCase().includes(word)));
}

async function idsEndingIn(tx: Queries, end: string): Promise<string[]> {
  const newest = tx.selectFrom('cuecard_runs').select('event_id').orderBy('event_id', 'desc').limit(SEARCHED_IDS);
  const rows = await tx
    .selectFrom(newest.as('newest'))
    .select('event_id')
    .where('event_id', 'like', `%${end}`)
    .execute();
  return rows.map(({ event_id }) => event_id);
}

/** Only the `limit` groups with the newest runs can reach the page. They are read until none that is left can. */
async function mergeGroups(
  tx: Queries,
  { group, prompts }: { group: Partial<GroupRow>; prompts?: string[] },
  window: Window,
): Promise<string[]> {
  const groups = tx
    .selectFrom('cuecard_run_groups as candidate')
    .where((eb) => eb.and(group))
    .$if(prompts !== undefined, (select) => select.where('prompt_name', 'in', prompts ?? []))
    .select(['group_id', newestOf(tx, sql.ref('candidate.group_id'), { ...window, limit: 1 }).as('newest')]);
  const heads = await groups
    .orderBy('newest', (order) => order.desc().nullsLast())
    .limit(window.limit)
    .execute();

  let ids: string[] = [];
  for (const chunk of chunks(heads, GROUPS_AT_ONCE)) {
    const floor = ids[window.limit - 1] ?? window.from;
    const [first, ...others] = chunk
      .filter(({ newest }) => newest !== null && newest >= floor)
      .map(({ group_id }) =>
        tx
          .selectFrom(newestOf(tx, sql.val(group_id), window).as('newest'))
          .select('event_id')
          .where('event_id', '>=', floor),
      );
    if (!first) break;
    const rows = await others.reduce((all, next) => all.unionAll(next), first).execute();
    ids = [...ids, ...rows.map(({ event_id }) => event_id)].sort().reverse().slice(0, window.limit);
  }
  return ids;
}

/** Put as a range of the group index. Given an equality, Postgres may walk the primary key and filter instead. */
function newestOf(tx: Queries, group: Expression<number>, window: Window): Candidates {
  const { before, limit } = window;
  return candidates(tx, window)
    .where(sql<SqlBool>`group_id >= ${group} and (group_id, event_id) < (${group}, ${before})`)
    .orderBy('group_id', 'desc')
    .orderBy('event_id', 'desc')
    .limit(limit);
}

type Candidates = SelectQueryBuilder<Tables & { run: Tables['cuecard_runs'] }, 'run', { event_id: string }>;

/** The runs with the window's terms and review. A term's list has a run's id and group too, so it can stand in for the runs. */
function candidates(tx: Queries, { review, term, terms }: Window): Candidates {
  const source =
    term === undefined
      ? tx.selectFrom('cuecard_runs as run').where((eb) => eb.and({ review_state: review }))
      : tx.selectFrom('cuecard_run_terms as run').where('term', '=', term);
  // As a scalar, so that Postgres looks each run up, and does not read the other term's whole list for a join.
  const has = (other: number) =>
    sql<SqlBool>`(select 1 from cuecard_run_terms where term = ${other} and event_id = run.event_id) is not null`;
  return terms.reduce(
    (select, other) => select.where(has(other)),
    (source as unknown as Candidates).select('event_id'),
  );
}

function anySet(filter: object): boolean {
  return Object.values(filter).some((value) => value !== undefined);
}

function stored(name: string | undefined): string | undefined {
  return name && storableName(name);
}
