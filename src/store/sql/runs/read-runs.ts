import { PRODUCTION } from '../../../catalog/index.js';
import type { CheckedInput, Page, StoredRun } from '../../../contract/index.js';
import { ConflictError, InputError, NotFoundError } from '../../../core/index.js';
import { groupBy, own, parseJson } from '../../../data/index.js';
import { describeIssues, type JsonSchema } from '../../../gate/index.js';
import { correctionIssues } from '../../../prompt/index.js';
import {
  CONTENT_COLUMNS,
  FIELD_COLUMNS,
  isRunId,
  MAX_JSON,
  type RunSetup,
  readStrings,
  storableJson,
  toRecord,
} from '../../../record/index.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import { type Queries, selectAmong, toPage } from '../db/queries.js';
import { joinConversations, ROOT_COLUMNS } from './conversations.js';
import { readFeedback } from './feedback.js';
import { findRunIds } from './find-runs.js';
import { searchRunIds } from './search-runs.js';
import { countScore, lockTotals, saveTotals, type TotalChanges } from './totals.js';

const RECENT_RUNS = 100;

export async function getRun(tx: Queries, id: string): Promise<StoredRun> {
  const [run] = isRunId(id) ? await readRuns(tx, [id], true) : [];
  if (run) return run;
  throw new NotFoundError(
    'run',
    `No run has the id ${JSON.stringify(id)}. It may still be queued in the process that made it, or have been pruned.`,
  );
}

export async function listRuns(tx: Queries, query: CheckedInput<'GET /runs'>): Promise<Page<StoredRun>> {
  const { limit, cursor, content, review, environment = review && PRODUCTION } = query;
  const ids = await findRunIds(tx, { ...query, environment }, { limit: limit + 1, cursor });
  const { items, next } = toPage(ids, limit, (id) => id);
  return { items: await readRuns(tx, items, content), next };
}

export async function searchRuns(
  db: Database,
  query: CheckedInput<'GET /runs'> & { search: string },
): Promise<Page<StoredRun>> {
  const { content, review, environment = review && PRODUCTION } = query;
  const { items, next } = await searchRunIds(db, { ...query, environment }, query);
  return { items: await db.read((tx) => readRuns(tx, items, content)), next };
}

/** The variables that every one of the prompt's recent successful live calls sent. Undefined if there were none. */
export async function recentVariableNames(tx: Queries, name: string, until?: number): Promise<string[] | undefined> {
  const ids: string[] = [];
  for (const outcome of ['clean', 'repaired', 'reasked'] as const) {
    const filter = { prompt: name, source: 'live', environment: PRODUCTION, outcome, until } as const;
    ids.push(...(await findRunIds(tx, filter, { limit: RECENT_RUNS })));
  }
  if (ids.length === 0) return undefined;
  const rows = await tx
    .selectFrom('cuecard_runs')
    .select('variable_names')
    .where('event_id', 'in', ids.sort().slice(-RECENT_RUNS))
    .execute();
  const [first = [], ...others] = rows.map((row) => new Set(readStrings(row.variable_names)));
  return [...first].filter((variable) => others.every((sent) => sent.has(variable)));
}

/** Newest first. `join` puts their conversations back into the rows. */
export async function readRuns(
  tx: Queries,
  ids: string[],
  withContent: boolean,
  join = joinConversations,
): Promise<StoredRun[]> {
  if (ids.length === 0) return [];
  const rows = await tx
    .selectFrom('cuecard_runs')
    .select([...FIELD_COLUMNS, 'review_state', 'review', 'altered'])
    .$if(withContent, (select) => select.select([...CONTENT_COLUMNS, ...ROOT_COLUMNS, 'setup_hash']))
    .where('event_id', 'in', ids)
    .orderBy('event_id', 'desc')
    .execute();
  const feedback = groupBy(
    (await readFeedback(tx, ids)).filter(({ early }) => !early),
    ({ run_id }) => run_id,
  );
  const setups = await readSetups(tx, rows);
  await join(tx, rows);

  return rows.map((row) => ({
    ...toRecord(row, setups.get(row.setup_hash)),
    feedback: Object.fromEntries(feedback.get(row.event_id)?.map(({ metric, value }) => [metric, value]) ?? []),
    comments: Object.fromEntries(
      feedback.get(row.event_id)?.flatMap(({ metric, comment }) => (comment ? [[metric, comment]] : [])) ?? [],
    ),
    review: row.review_state && { state: row.review_state, ...JSON.parse(row.review ?? '{}') },
    altered: readStrings(row.altered),
  }));
}

async function readSetups(tx: Queries, rows: { setup_hash?: string | null }[]): Promise<Map<unknown, RunSetup>> {
  const hashes = rows.flatMap(({ setup_hash }) => setup_hash ?? []);
  const setups = await selectAmong(tx.selectFrom('cuecard_run_setups').selectAll(), 'hash', hashes);
  return new Map(setups.map(({ hash, setup }) => [hash, JSON.parse(setup)]));
}

/** What a review adds to the signal `approved`. */
export const SCORES = { pending: null, approved: 1, corrected: 0 } as const;

export async function reviewRun(tx: Queries, input: CheckedInput<'POST /runs/review'>): Promise<StoredRun> {
  const { id, verdict, correction, expectedReviewedAt } = input;
  if ((verdict === 'corrected') !== (correction !== undefined)) {
    throw new InputError('The verdict `corrected` needs a `correction`, the right output; `approved` takes none.');
  }

  await lockTotals(tx);
  const stored = await getRun(tx, id);
  const { state: before = 'pending', reviewedAt = 0, actor } = stored.review ?? {};
  if (expectedReviewedAt !== undefined && expectedReviewedAt !== reviewedAt) {
    const change = reviewedAt ? `${actor} ${before} this run` : "This run's review was taken back";
    throw new ConflictError(`${change} in the meantime, so nothing was changed. Look at it again.`);
  }
  // A review never has the time of the one that it replaces, since that is what tells them apart.
  const review = storableJson({ correction, ...authorOf(input), reviewedAt: Math.max(Date.now(), reviewedAt + 1) });
  if (review.altered) {
    throw new InputError(`A correction must be JSON of under ${MAX_JSON} characters, with no NUL or lone surrogate.`);
  }
  if (correction !== undefined) await checkCorrection(tx, stored, correction);
  const run = await tx
    .updateTable('cuecard_runs')
    .set({ review_state: verdict, review: verdict === 'pending' ? null : review.json })
    .where('event_id', '=', id)
    .returning(['source', 'environment', 'simulated', 'prompt_name', 'prompt_version', 'prompt_hash', 'created_at'])
    .executeTakeFirstOrThrow();
  const totals: TotalChanges = new Map();
  countScore(totals, run, { signal: 'approved', before: SCORES[before], value: SCORES[verdict] });
  await saveTotals(tx, totals);
  return getRun(tx, id);
}

/** A correction becomes an eval's expected value, so it must fit the schema that the run had. */
async function checkCorrection(tx: Queries, { prompt, content }: StoredRun, correction: unknown): Promise<void> {
  let schema = content?.setup?.output;
  if (schema === undefined) schema = content?.setup?.draft?.output;
  if (schema === undefined && prompt) {
    const version = await tx
      .selectFrom('prompt_templates')
      .select('cuecard_content')
      .where('name', '=', prompt.name)
      .where('version', '=', prompt.version)
      .executeTakeFirst();
    schema = own(parseJson(version?.cuecard_content ?? ''), 'output') as JsonSchema | undefined;
  }
  const issues = schema ? correctionIssues(correction, content?.output, schema) : [];
  if (issues.length > 0)
    throw new InputError(`The correction does not fit the run's output schema:\n${describeIssues(issues)}`);
}
