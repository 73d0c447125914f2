// Everything that can be wrong with the set-up is found here, before the first call.
import { isSeeded } from '../catalog/index.js';
import { ConflictError, CuecardError, InputError } from '../core/index.js';
import { asText, count, remember, whole } from '../data/index.js';
import type { Dataset } from '../datasets/index.js';
import type { Cuecard } from '../engine/index.js';
import {
  loadRows,
  type PinnedVersion,
  pinScorers,
  pinVersion,
  prepareScorers,
  prepareVersion,
  type Scoring,
} from '../evals/internal.js';
import type { EvalScore } from '../store/index.js';
import { Budget } from './budget.js';
import { estimateCost } from './cost.js';
import { storedVerdicts, verdictsOn, withoutLearnt } from './history.js';
import type { Improvement } from './job.js';
import { type ImproveOptions, readImproveSettings, type Settings } from './options.js';
import { type Baseline, type Case, exampleInputs, markExamples, toRows } from './rows.js';
import { type Item, splitRows, takeRows } from './split.js';
import { pinTeacher } from './teacher.js';
import { alphaFor, FEWEST_ITEMS, itemsToShowAsGood, VERDICT_SLACK } from './verdict.js';

/** The verdict may take half of the budget to reach the first number of rows, and a third to reach the second. */
const HELD_OUT_ROWS = { wanted: 150, most: 1000 };
/** No search needs more rows than this. */
const MOST_SEARCH_ROWS = 2000;

export async function prepare(cuecard: Cuecard, options: ImproveOptions): Promise<Improvement> {
  const settings = readImproveSettings(options);
  const { agent, groupBy, fresh } = settings.eval;
  const pinned = await pinVersion(cuecard, settings.prompt ?? {}, { agent, model: settings.liveModel });
  await checkCanSave(cuecard, pinned, settings);
  const pinnedScorers = await pinScorers(cuecard, settings.eval);
  const judges = pinnedScorers.flatMap(({ judge }) => judge ?? []);
  const dataset = await loadRows(cuecard, settings.eval, [pinned, ...judges]);
  const baseline = await prepareBaseline(cuecard, pinned, { dataset, settings });
  const model = settings.model ? (await cuecard.models.get(settings.model)).id : baseline.modelId;
  if (model === baseline.modelId && settings.model && settings.liveModel && settings.model !== settings.liveModel) {
    throw new InputError(
      `\`model\` and \`liveModel\` are both called ${model}, so their answers cannot be told apart. Give one another id, or leave it out.`,
    );
  }
  const teacher = settings.teacher ? (await cuecard.models.get(settings.teacher)).id : null;

  const budget = new Budget(cuecard, settings.eval, dataset.rows);
  const context = { cuecard, dataset, versions: [baseline], answers: budget, model: baseline.model, fresh };
  const scorers = (await prepareScorers(pinnedScorers, context)).map((scorer) => forAllCandidates(scorer, baseline));

  const rows = toRows(dataset, baseline, groupBy);
  await markExamples(cuecard, baseline, rows);
  const sides = splitRows(rows);
  const searchRows = sides.search
    .flatMap((item) => item.rows)
    .filter(({ isExample }) => !isExample)
    .slice(0, MOST_SEARCH_ROWS);
  const verdicts = await storedVerdicts(cuecard, baseline.version.name);
  const unlearnt = withoutLearnt(sides.heldOut, verdicts, baseline.version.version);
  const unseen = unlearnt.filter((item) => !item.rows.some(({ isExample }) => isExample));
  checkEnoughRows(dataset, { searchRows, unseen });
  const callsPerRow = 2 * (1 + judges.length) * VERDICT_SLACK;
  const affordable = affordableRows(settings.budget, callsPerRow);
  const heldOut = takeRows(unseen, affordable);
  const heldOutRows = countRows(heldOut);

  const wantsExamples = settings.maxExamples > 0;
  const inputs = await exampleInputs(cuecard, baseline, wantsExamples ? searchRows : []);
  // Half of the rows at most, since a candidate is not scored on its own examples.
  const maxExamples = Math.min(settings.maxExamples, inputs.size, searchRows.length >> 1);
  const otherModel = model === baseline.modelId ? undefined : settings.model;
  const noExamples = wantsExamples
    ? `No row can be an example for ${baseline.ref}, since an example stands for one last user message, of text alone.`
    : '`maxExamples` is 0.';
  if (maxExamples === 0 && !teacher && !otherModel) {
    throw new InputError(`There is nothing to search. ${noExamples} Name a teacher, to edit the text.`);
  }

  const earlier = verdictsOn(verdicts, sides.heldOut);
  const earlierVerdicts = Math.max(0, ...earlier.map(({ heldOut }) => heldOut?.verdict ?? 0));
  const learnt = countRows(sides.heldOut) - countRows(unlearnt);
  const skipped = dataset.rows.length - rows.length;
  const warnings = [
    ...dataset.warnings,
    ...scorers.flatMap((scorer) => scorer.warnings ?? []),
    skipped > 0 && `${count(skipped, 'row')} cannot run on ${baseline.ref}, and will be left out.`,
    learnt > 0 &&
      `The verdict leaves out ${count(learnt, 'row')}, since an earlier search learnt from them or their groups. Keep \`groupBy\` the same to avoid that.`,
    affordable < Math.min(countRows(unseen), HELD_OUT_ROWS.most) &&
      `The budget pays for ${whole(heldOutRows)} of the ${whole(countRows(unseen))} held-out rows. A larger one would use up to ${whole(HELD_OUT_ROWS.most)}, for a surer verdict.`,
    otherModel && tooFewForAsGood(heldOut.length, { margin: settings.margin, alpha: alphaFor(earlierVerdicts + 1) }),
    wantsExamples && maxExamples === 0 && noExamples,
    dataset.replayed && "Some rows are users' runs. Erasing a unit does not reach what is copied into a prompt.",
  ].filter((warning) => typeof warning === 'string');

  const job: Improvement = {
    cuecard,
    settings,
    dataset,
    baseline,
    otherModel,
    scorers,
    budget,
    searchRows,
    heldOut,
    earlier,
    teacher: settings.teacher ? await pinTeacher(cuecard, settings.teacher) : undefined,
    judges: judges.length,
    exampleInputs: inputs,
    plan: {
      ref: baseline.ref,
      data: dataset.name,
      model,
      liveModel: baseline.modelId,
      teacher,
      scorer: scorers.map(({ name, description }) => (name ? `${name}: ${description}` : description)).join('; '),
      searchRows: searchRows.length,
      heldOutRows,
      maxExamples,
      budget: settings.budget,
      verdictCalls: Math.ceil(heldOutRows * callsPerRow),
      cost: null,
      earlierVerdicts,
      warnings,
    },
  };
  job.plan.cost = await estimateCost(job, judges);
  return job;
}

async function checkCanSave(cuecard: Cuecard, { version }: PinnedVersion, { force }: Settings): Promise<void> {
  if (!version)
    throw new InputError('No stored prompt serves this agent, so there is none to improve. Save one first.');
  if (force || !(await cuecard.prompts.get(version.name)).versions.some(isSeeded)) return;
  throw new ConflictError(
    `"${version.name}" was seeded by SQL, and the next migration that seeds it could collide with a version saved here. ` +
      'Improve a copy under another name, or use force (--force).',
    { code: 'seeded_prompt' },
  );
}

/** On the live model. If nothing says which that is, it is taken to be `model`. */
async function prepareBaseline(
  cuecard: Cuecard,
  pinned: PinnedVersion,
  { dataset, settings }: { dataset: Dataset; settings: Settings },
): Promise<Baseline> {
  const { name, version } = pinned.prompt;
  // An agent's other prompts, such as a domain's, are not the one that is being improved.
  const fixed = { ...pinned, ref: `${name}@${version}`, target: { ...pinned.target, draft: pinned.version } };
  const prepared = await prepareVersion(cuecard, fixed, dataset).catch((error: unknown) => {
    if (!(error instanceof CuecardError && error.code === 'no_model' && settings.model)) throw error;
    return prepareVersion(cuecard, { ...fixed, model: settings.model }, dataset);
  });
  return prepared as Baseline;
}

/**
 * Candidates share the baseline's schema, and so its scorers. The same answer to a row is scored once, whoever gave it. Rows
 * never share a score, even if a judge is sent the same for each: the verdict would count one slip of the judge's many times.
 */
function forAllCandidates<Scorer extends Scoring>(scoring: Scorer, version: Baseline): Scorer {
  const scores = new Map<string, EvalScore | Promise<EvalScore>>();
  return {
    ...scoring,
    async score(answered) {
      const key = `${answered.row.number} ${asText(answered.output)}`;
      const isNew = !scores.has(key);
      const score = await remember(scores, key, () =>
        scoring.score({ ...answered, version, key: `improve.${answered.row.number}` }),
      );
      if (score.score === null) scores.delete(key);
      return isNew || !score.judgeCost ? score : { ...score, judgeCost: 0 };
    },
  };
}

function checkEnoughRows(dataset: Dataset, { searchRows, unseen }: { searchRows: Case[]; unseen: Item<Case>[] }): void {
  if (Math.min(searchRows.length, unseen.length) >= FEWEST_ITEMS) return;
  throw new InputError(
    `${dataset.name} has too few rows for a verdict. Of its ${whole(dataset.rows.length)}, ${whole(searchRows.length)} can be searched and ` +
      `${whole(unseen.length)} held out, and each side needs ${FEWEST_ITEMS}. Duplicates and held-out rows of one group count once, ` +
      "and the prompt's examples and rows that an earlier search learnt from do not count. About 60 different rows are enough to start, and 300 can show a gain of 10 points.",
    { code: 'too_few_rows' },
  );
}

function countRows(items: readonly Item<Case>[]): number {
  return items.reduce((sum, { rows }) => sum + rows.length, 0);
}

/** No reason to refuse, since the other model may turn out to be better. */
function tooFewForAsGood(items: number, test: { margin: number; alpha: number }): string | false {
  const needed = itemsToShowAsGood(test, HELD_OUT_ROWS.most);
  if (needed !== undefined && items >= needed) return false;
  return (
    `Even if both models score the same on every row, ${whole(items)} held-out rows or groups cannot show that the other does as well. ` +
    (needed ? `That takes ${whole(needed)}. Add rows, raise the budget or widen the margin.` : 'Widen the margin.')
  );
}

/** How many held-out rows the verdict's share of the budget pays for. */
function affordableRows(budget: number, callsPerRow: number): number {
  const { wanted, most } = HELD_OUT_ROWS;
  const all = budget / callsPerRow;
  const rows = Math.floor(Math.max(Math.min(all / 2, wanted), Math.min(all / 3, most)));
  if (rows >= FEWEST_ITEMS) return rows;
  const least = Math.floor(2 * FEWEST_ITEMS * callsPerRow) + 1;
  throw new InputError(
    `A budget of ${count(budget, 'call')} is too small for a search and a verdict. Allow ${least} or more.`,
    {
      code: 'budget_too_small',
    },
  );
}
