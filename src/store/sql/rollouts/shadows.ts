// A shadow's queue, the pairs that its worker gives back, and those of them that wait for a person.
import { randomInt, randomUUID } from 'node:crypto';
import type { CheckedInput, ShadowPair, ShadowSettings } from '../../../contract/index.js';
import { InputError, NotFoundError } from '../../../core/index.js';
import {
  addChoice,
  addPair,
  PREFERENCE,
  type RolloutPlan,
  type ShadowProgress,
  scorerNamesOf,
  type Unit,
} from '../../../rollout/index.js';
import type { Queries } from '../db/queries.js';
import { changeUnits, lockTotals, readRuns } from '../runs/index.js';
import {
  queueId,
  type RecordResult,
  readProgress,
  readQueue,
  readScorers,
  removeQueue,
  saveQueue,
} from '../work/index.js';

interface Shadow {
  id: string;
  name: string;
  plan: RolloutPlan;
}

/** The reasons for a skip that depend on what a version answered, as every failed job's does. */
const SKIPPED_FOR_ITS_ANSWER = ['challenger_called_tools', 'challenger_redacted', 'refinement_in_code'];

/** A shadow's queue has the rollout's id as its name. */
const queueOf = ({ id, name }: Omit<Shadow, 'plan'>) => ({ kind: 'shadow', prompt: name, name: id }) as const;

/** Makes a shadow's queue, or sets the fraction of units that it mirrors. */
export async function openShadow(tx: Queries, shadow: Shadow, sample: number): Promise<void> {
  const { name: prompt, plan } = shadow;
  await lockTotals(tx);
  const scorers = (await readScorers(tx, { prompt })).filter(({ name }) => scorerNamesOf(plan).includes(name));
  const settings = {
    control: plan.control,
    challenger: plan.challengers[0] as number,
    preference: plan.metric === PREFERENCE,
    scorers: scorers.map(({ name, settings }) => ({ name, settings })),
  } satisfies ShadowSettings;
  await saveQueue(tx, { ...queueOf(shadow), sample, settings });
}

/** Drops the calls that were not made, and the answers that nobody judged. */
export async function closeShadow(tx: Queries, shadow: Shadow): Promise<void> {
  await lockTotals(tx);
  await removeQueue(tx, queueId(queueOf(shadow)));
  await tx.deleteFrom('cuecard_shadow_pairs').where('rollout_id', '=', shadow.id).execute();
}

export async function readShadowProgress(
  tx: Queries,
  shadow: Omit<Shadow, 'plan'>,
): Promise<ShadowProgress | undefined> {
  const queue = await readQueue(tx, queueId(queueOf(shadow)));
  if (!queue) return undefined;
  const {
    done: compared,
    unchecked,
    farSlower,
    skipped,
    failed,
    waiting,
    calls,
    cost,
    problem,
  } = await readProgress(tx, queue);
  let unscored = SKIPPED_FOR_ITS_ANSWER.reduce((total, reason) => total + (skipped[reason] ?? 0), 0);
  for (const [reason, count] of Object.entries(failed)) {
    skipped[reason] = (skipped[reason] ?? 0) + count;
    unscored += count;
  }
  const { toJudge } = await tx
    .selectFrom('cuecard_shadow_pairs')
    .select(({ fn }) => fn.countAll<number>().as('toJudge'))
    .where('rollout_id', '=', shadow.id)
    .executeTakeFirstOrThrow();

  return { compared, unchecked, farSlower, skipped, unscored, waiting, toJudge, calls, cost, problem };
}

/** Counts a pair. Its answers come with it only if a person has to see them, and are stored in a random order. */
export const recordPair: RecordResult = async (tx, { queue, runId, result: { pair } }) => {
  if (!pair) return;
  const isCounted = await changeUnitOf(tx, { id: queue.name, runId }, (unit, plan) => addPair(plan, unit, pair));
  if (!isCounted || !pair.outputs) return;
  const challenger_first = randomInt(2);
  const answers = JSON.stringify(challenger_first ? pair.outputs.toReversed() : pair.outputs);
  await tx
    .insertInto('cuecard_shadow_pairs')
    .values({ id: randomUUID(), rollout_id: queue.name, run_id: runId, challenger_first, answers })
    .execute();
};

/** The ids are random, so their order is too. Nothing in a pair tells which answer is whose. */
export async function listPairs(tx: Queries, { id, name, plan }: Shadow, limit: number): Promise<ShadowPair[]> {
  if (!plan.shadow || plan.metric !== PREFERENCE) {
    const start = `cuecard rollout start ${name} VERSION --shadow --metric ${PREFERENCE}`;
    throw new InputError(`The rollout of "${name}" is not decided by people's choices. For that: ${start}`);
  }
  const select = tx.selectFrom('cuecard_shadow_pairs').selectAll().where('rollout_id', '=', id);
  const rows = await select.orderBy('id').limit(limit).execute();
  const runs = await readRuns(
    tx,
    rows.map(({ run_id }) => run_id),
    true,
  );
  return rows.flatMap((row) => {
    const content = runs.find((run) => run.id === row.run_id)?.content;
    if (!content) return [];
    const { input, messages, history = [], variables } = content;
    const [a, b] = JSON.parse(row.answers);
    return { id: row.id, input: messages ?? input ?? null, history, variables, a, b };
  });
}

/** Each pair is judged once. */
export async function choosePair(
  tx: Queries,
  { id }: Shadow,
  { pair, choice }: CheckedInput<'POST /rollouts/prefer'>,
): Promise<void> {
  await lockTotals(tx);
  const row = await tx
    .deleteFrom('cuecard_shadow_pairs')
    .where((eb) => eb.and({ id: pair, rollout_id: id }))
    .returningAll()
    .executeTakeFirst();
  if (!row) throw new NotFoundError('pair', `No pair ${pair} is waiting. Someone may have judged it already.`);
  const pickedChallenger = (choice === 'a') === Boolean(row.challenger_first);
  const value = choice === 'tie' ? 0 : pickedChallenger ? 1 : -1;
  await changeUnitOf(tx, { id, runId: row.run_id }, (unit) => addChoice(unit, value));
}

/** False if the run, or its unit, is gone. */
async function changeUnitOf(
  tx: Queries,
  { id, runId }: { id: string; runId: string },
  change: (unit: Unit, plan: RolloutPlan) => void,
): Promise<boolean> {
  const found = await tx
    .selectFrom('cuecard_runs')
    .innerJoin('cuecard_rollouts', 'cuecard_rollouts.id', 'rollout_id')
    .select(['rollout_unit', 'plan'])
    .where((eb) => eb.and({ event_id: runId, rollout_id: id }))
    .executeTakeFirst();
  if (found?.rollout_unit == null) return false;
  const plan: RolloutPlan = JSON.parse(found.plan);
  let isChanged = false;
  await changeUnits(tx, { id, plan, names: [found.rollout_unit] }, (_, unit) => {
    if (unit) change(unit, plan);
    isChanged = unit !== undefined;
    return unit;
  });
  return isChanged;
}
