import { newRunId } from '../agent/index.js';
import type { Cuecard } from '../engine/index.js';
import { AnswerBook } from './answer-book.js';
import { batches } from './batches.js';
import { type Contestant, type Entrant, enter, prepareContestant } from './contestant.js';
import { type Dataset, labelsIn, readDataset } from './dataset.js';
import { checkCount, EVAL_LIMITS, type EvalOptions, type EvalResult, readOptions, type Settings } from './options.js';
import { replayRuns } from './replay.js';
import { scoreByJudge } from './score-by-judge.js';
import { scoreByMatch } from './score-by-match.js';
import { scoreByFunction } from './scoring.js';
import { summarise } from './summarise.js';
import { runTrials } from './trials.js';
import { variablesOf } from './variables.js';

export async function runEval(cuecard: Cuecard, options: EvalOptions): Promise<EvalResult> {
  const createdAt = Date.now();
  const settings = readOptions(options);
  const { versions, scorer, repeats, groupBy, by, actor } = settings;

  // Everything that can be wrong with the set-up is found before the first call.
  const entrants = await Promise.all(
    (versions.length > 0 ? versions : [{}]).map((given) => enter(cuecard, given, settings)),
  );
  const judge = settings.judge ? await enter(cuecard, settings.judge, { model: settings.judgeModel }) : undefined;
  const dataset = await loadRows(cuecard, settings, judge ? [...entrants, judge] : entrants);
  checkCount('The number of calls', dataset.rows.length * entrants.length * repeats, EVAL_LIMITS.calls);
  const [groups, slices] = [groupBy, by].map((column) => (column ? labelsIn(dataset, column) : undefined));
  const contestants: Contestant[] = [];
  for (const entrant of entrants) contestants.push(await prepareContestant(cuecard, entrant, dataset));
  const book = new AnswerBook(cuecard, settings);
  const scoring = judge
    ? await scoreByJudge(cuecard, { judge, dataset, book, settings })
    : scorer
      ? scoreByFunction(scorer)
      : scoreByMatch(contestants, dataset, settings);

  const rows = await runTrials({ rows: dataset.rows, contestants, scoring, book, settings });

  const { warnings, ...summary } = summarise(rows, contestants, { groups, slices });
  const report = {
    id: newRunId(createdAt),
    createdAt,
    durationMs: Date.now() - createdAt,
    data: dataset.name,
    scorer: scoring.name,
    rowCount: rows.length,
    repeats,
    resumed: book.resumed,
    ...summary,
    warnings: [
      ...[dataset, ...contestants, scoring].flatMap((part) => part.warnings ?? []),
      ...warnings,
      ...notesOn(book),
    ],
  };
  for (const batch of batches(rows)) await cuecard.evals.addRows(report.id, batch);
  // A slice is named by a row's value, which erasing a unit could not reach in a report.
  const stored = dataset.replayed ? report.versions.map(({ slices: _, ...version }) => version) : report.versions;
  const { createdBy } = await cuecard.evals.save({ ...report, versions: stored }, { actor });
  if (book.transient === 0) await book.forget();
  return { ...report, createdBy, rows };
}

function loadRows(cuecard: Cuecard, settings: Settings, entrants: readonly Entrant[]): Promise<Dataset> {
  const { data, replay = 0, agent, judge, scorer, groupBy, by } = settings;
  if (data !== undefined) {
    const variables = entrants.flatMap(({ version }) => variablesOf(version));
    return readDataset(data, [...variables, ...[groupBy, by].filter((column) => column !== undefined)]);
  }
  const of = agent ? { agent: typeof agent === 'string' ? agent : agent.id } : { prompt: entrants[0]?.prompt.name };
  return replayRuns(cuecard, { count: replay, of, needsExpected: !judge && !scorer });
}

function notesOn({ resumed, transient }: AnswerBook): string[] {
  return [
    resumed > 0 &&
      `${resumed} of the answers came from an earlier eval that had not got all of its own. --fresh asks again.`,
    transient > 0 &&
      `${transient} of the calls met a passing fault, and count as failures. Run the eval again to retry only those.`,
  ].filter((note) => note !== false);
}
