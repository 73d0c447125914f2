// A scorer is a queue of the kind `score`, whose results are feedback.
import { isDeepStrictEqual } from 'node:util';
import { sql } from 'kysely';
import { PRODUCTION, versionAt } from '../../../catalog/index.js';
import {
  type CheckedInput,
  judgeOf,
  type Queue,
  type ScorerSettings,
  type StoredScorer,
  type StoreHandlers,
} from '../../../contract/index.js';
import { ConflictError, InputError, NotFoundError } from '../../../core/index.js';
import { defined } from '../../../data/index.js';
import { listModels } from '../../../model/index.js';
import { formatRef, parseRef } from '../../../prompt/index.js';
import { isFeedbackName, metricsOf, type RolloutPlan } from '../../../rollout/index.js';
import { appendLog } from '../catalog/change-log.js';
import { promptName, requireEntry, requireUsable } from '../catalog/entries.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import { type Queries, readPage } from '../db/queries.js';
import { lockTotals, prepareFeedback, recordFeedback } from '../runs/index.js';
import { listDisagreements, pickForReview, readAgreement } from './agreement.js';
import type { RecordResult } from './jobs.js';
import { queueId, readProgress, readQueue, removeQueue, saveQueue, toQueue } from './queues.js';

type Named = Pick<CheckedInput<'GET /scorers/get'>, 'name' | 'prompt'>;

export function scorerHandlers(db: Database): StoreHandlers['scorers'] {
  return {
    save: (input) => db.changeCatalog((tx) => saveScorer(tx, input)),
    get: (named) => db.read(async (tx) => describe(tx, await requireScorer(tx, named))),
    list: ({ prompt, ...paging }) =>
      db.read(async (tx) => {
        const page = await readPage(selectScorers(tx, { prompt }), ['id', 'asc'], paging);
        const items: StoredScorer[] = [];
        for (const row of page.items) items.push(await describe(tx, toQueue(row)));
        return { items, next: page.next };
      }),
    remove: (input) =>
      db.changeCatalog(async (tx) => {
        await lockTotals(tx);
        const queue = await requireScorer(tx, input);
        refuseIfChanged(queue, input);
        refuseIfInUse(await runningPlan(tx, queue.prompt), queue);
        await removeQueue(tx, queue.id);
        const detail = { scorer: queue.name };
        await appendLog(tx, [{ action: 'remove-scorer', name: queue.prompt, detail }], authorOf(input));
      }),
    disagreements: (query) => db.read(async (tx) => listDisagreements(tx, await requireScorer(tx, query), query)),
    requestReviews: ({ count, ...named }) =>
      db.write(async (tx) => {
        await lockTotals(tx);
        const queue = await requireScorer(tx, named);
        if (!judgeOf(queue.settings))
          throw new InputError(`The scorer "${queue.name}" is a function. Only a judge is checked against reviews.`);
        return { runs: await pickForReview(tx, queue, count) };
      }),
  };
}

/** A score has its run's time, so that feedback of the same name from a person is later, and is never replaced. */
export const recordScore: RecordResult = async (tx, { queue, runId, result: { score } }) => {
  if (!score) return;
  const select = tx.selectFrom('cuecard_runs').select('created_at').where('event_id', '=', runId);
  const run = await select.executeTakeFirst();
  if (!run) return;
  const { value, comment, judge = null } = score;
  const row = prepareFeedback({ runId, metric: queue.name, value, comment, createdAt: Date.parse(run.created_at) });
  await recordFeedback(tx, [{ ...row, scorer: judge }]);
};

export async function readScorers(tx: Queries, named: Partial<Named>): Promise<Queue[]> {
  return (await selectScorers(tx, named).execute()).map(toQueue);
}

function selectScorers(tx: Queries, { name, prompt }: Partial<Named>) {
  const select = tx.selectFrom('cuecard_queues').selectAll();
  return select.where((eb) => eb.and({ kind: 'score', name, prompt_name: prompt }));
}

async function requireScorer(tx: Queries, { name, prompt }: Named): Promise<Queue> {
  const [found, ...others] = await readScorers(tx, { name, prompt: prompt && (await promptName(tx, prompt)) });
  if (!found) {
    const owner = prompt ? `"${prompt}" has` : 'There is';
    throw new NotFoundError('scorer', `${owner} no scorer "${name}". See \`cuecard scorers\` for those that exist.`);
  }
  if (others.length === 0) return found;
  const prompts = [found, ...others].slice(0, 10).map((queue) => queue.prompt);
  throw new InputError(`Several prompts have a scorer "${name}": ${prompts.sort().join(', ')}. Name the prompt too.`);
}

async function describe(tx: Queries, queue: Queue): Promise<StoredScorer> {
  const { name, prompt, sample } = queue;
  const { judge = null, model = null } = queue.settings as ScorerSettings;
  const agreement = judge === null ? null : await readAgreement(tx, queue);
  const { unchecked: _, farSlower: __, ...progress } = await readProgress(tx, queue);
  return { name, prompt, sample, judge, model, agreement, ...progress };
}

async function saveScorer(tx: Queries, input: CheckedInput<'POST /scorers/save'>): Promise<StoredScorer> {
  const { name, judge, model, sample = judge ? 0.1 : 1 } = input;
  if (!isFeedbackName(name)) {
    throw new InputError(
      `${JSON.stringify(name)} cannot name a scorer: a name has 1 to 64 printable characters, and is not one of the built-in signals.`,
    );
  }
  if (model && !judge) throw new InputError('`model` is the model of a judge. Give `judge` too, or leave it out.');
  listModels(model);
  const prompt = (await requireEntry(tx, await promptName(tx, input.prompt))).name;
  const settings = defined({ judge: judge && (await pinJudge(tx, judge)), model });
  const scorer = { kind: 'score', prompt, name, sample, settings } as const;

  await lockTotals(tx);
  const before = await readQueue(tx, queueId(scorer));
  refuseIfChanged(before, input);
  const plan = await runningPlan(tx, prompt);
  if (before && judgeOf(before.settings) !== judgeOf(settings)) refuseIfInUse(plan, before);
  await saveQueue(tx, scorer);
  if (plan && !plan.scorers?.includes(name)) {
    await tx
      .updateTable('cuecard_rollouts')
      .set({ plan: JSON.stringify({ ...plan, scorers: [...(plan.scorers ?? []), name] }) })
      .where((eb) => eb.and({ name: prompt, state: 'running' }))
      .execute();
  }
  const detail = { scorer: name, sample, ...settings };
  await appendLog(tx, [{ action: 'save-scorer', name: prompt, detail }], authorOf(input));
  return describe(tx, await requireScorer(tx, scorer));
}

async function pinJudge(tx: Queries, ref: string): Promise<string> {
  const { id, version, label } = parseRef(ref);
  const entry = await requireEntry(tx, await promptName(tx, id));
  const selector = version ?? versionAt(entry, label ?? PRODUCTION)?.version;
  if (selector === undefined) {
    const advice = `Name a version, as in ${entry.name}@latest.`;
    throw new NotFoundError('version', `"${entry.name}" has no ${label ?? 'live'} version. ${advice}`);
  }
  return formatRef({ id: entry.name, version: requireUsable(entry, selector).version });
}

async function runningPlan(tx: Queries, prompt: string): Promise<RolloutPlan | undefined> {
  const select = tx.selectFrom('cuecard_rollouts').select('plan').where('name', '=', prompt);
  const row = await select.where('state', '=', sql.lit('running')).executeTakeFirst();
  return row && JSON.parse(row.plan);
}

function refuseIfChanged(queue: Queue | undefined, { name, expected }: CheckedInput<'POST /scorers/remove'>): void {
  if (!expected || isDeepStrictEqual(defined(expected), queue ? { ...queue.settings, sample: queue.sample } : {}))
    return;
  const change = expected.sample === undefined ? 'exists already' : 'was changed or removed in the meantime';
  throw new ConflictError(`The scorer "${name}" ${change}, so nothing was done.`);
}

/** A rollout's evidence must all come from one judge, since agreement with reviewers is measured for each judge. */
function refuseIfInUse(plan: RolloutPlan | undefined, { name, prompt }: Queue): void {
  if (!plan || !metricsOf(plan).includes(name)) return;
  throw new ConflictError(
    `The running rollout of "${prompt}" is measured by the scorer "${name}". Wait for its decision or stop it, then change the scorer.`,
    { code: 'rollout_running' },
  );
}
