import { newRunId } from '../agent/index.js';
import {
  type Dataset,
  datasetOfRows,
  isDatasetFile,
  isRunsExport,
  labelsIn,
  loadDataset,
  readDataFile,
  readDatasetFile,
  replayExport,
  replayRuns,
  toDataset,
} from '../datasets/index.js';
import type { EvalScorer } from '../store/index.js';
import { AnswerCache, batches } from './answer-cache.js';
import { variablesOf } from './cells.js';
import { failedChecks } from './checks.js';
import type { EvalEngine } from './eval-engine.js';
import {
  checkCount,
  EVAL_LIMITS,
  type EvalOptions,
  type EvalResult,
  type EvalSettings,
  readOptions,
} from './options.js';
import { isUnscored, summarise } from './report.js';
import { excuseTurnedAway, requireScores, runCalls } from './run-calls.js';
import { pinScorers, prepareScorers } from './scorers.js';
import {
  type PinnedVersion,
  type PreparedVersion,
  pinVersion,
  prepareVersion,
  refuseOverriddenModels,
} from './versions.js';

export async function runEval(cuecard: EvalEngine, options: EvalOptions): Promise<EvalResult> {
  const createdAt = Date.now();
  const settings = readOptions(options);
  const { versions: targets, repeats, groupBy, by, actor, model, fresh } = settings;

  // Everything that can be wrong with the set-up is found before the first call.
  const pinned = await Promise.all(
    (targets.length > 0 ? targets : [{}]).map((given) => pinVersion(cuecard, given, settings)),
  );
  const pinnedScorers = await pinScorers(cuecard, settings);
  const dataset = await loadRows(cuecard, settings, [...pinned, ...pinnedScorers.flatMap(({ judge }) => judge ?? [])]);
  checkCount('The number of calls', dataset.rows.length * pinned.length * repeats, EVAL_LIMITS.calls);
  const [groups, slices] = [groupBy, by].map((column) => (column ? labelsIn(dataset, column) : undefined));
  const versions: PreparedVersion[] = [];
  for (const version of pinned) versions.push(await prepareVersion(cuecard, version, dataset));
  refuseOverriddenModels(versions);
  const answers = new AnswerCache(cuecard, settings);
  const scorers = await prepareScorers(pinnedScorers, { cuecard, dataset, versions, answers, model, fresh });

  const rows = await runCalls({ rows: dataset.rows, versions, scorers, answers, settings });
  for (const row of rows) excuseTurnedAway(row);
  requireScores(rows, versions);

  const summary = summarise(rows, { versions, scorers, groups, slices });
  const { resumed } = answers;
  const warnings = [...[dataset, ...versions, ...scorers].flatMap((part) => part.warnings ?? []), ...summary.warnings];
  if (resumed > 0)
    warnings.push(
      `${resumed} of the answers came from an earlier eval that had not got all of its own. --fresh asks again.`,
    );
  const report = {
    ...summary,
    id: newRunId(createdAt),
    createdAt,
    durationMs: Date.now() - createdAt,
    data: dataset.name,
    ...(dataset.stored && { dataset: dataset.stored }),
    rowCount: rows.length,
    repeats,
    resumed,
    warnings: [...new Set(warnings)],
  };
  for (const batch of batches(rows)) await cuecard.evals.addRows(report.id, batch);
  // A slice is named by a row's value, which erasing a unit could not reach in a report.
  const stored = dataset.replayed ? { ...withoutSlices(report), scorers: report.scorers?.map(withoutSlices) } : report;
  const { createdBy } = await cuecard.evals.save(stored, { actor });
  if (!rows.some(({ results }) => results.some(({ calls }) => calls.some(isUnscored)))) await answers.forget();
  return { ...report, createdBy, rows, failures: failedChecks({ ...report, createdBy }) };
}

function withoutSlices<Scores extends Pick<EvalScorer, 'versions'>>(scores: Scores): Scores {
  return { ...scores, versions: scores.versions.map(({ slices: _, ...version }) => version) };
}

export async function loadRows(
  cuecard: EvalEngine,
  settings: EvalSettings,
  pinned: readonly PinnedVersion[],
): Promise<Dataset> {
  const { data, dataset, replay = 0, agent, scorers, groupBy, by } = settings;
  const needsExpected = scorers.some(({ judge, scorer }) => !judge && !scorer);
  if (dataset !== undefined) return loadDataset(cuecard, dataset, needsExpected);
  if (data !== undefined) {
    const known = [
      ...pinned.flatMap(({ version }) => variablesOf(version)),
      ...[groupBy, by].filter((column) => column !== undefined),
    ];
    const file = await readDataFile(data, settings, known);
    if (isDatasetFile(file)) return datasetOfRows(file.name, await readDatasetFile(file), needsExpected);
    return isRunsExport(file) ? replayExport(file, needsExpected) : toDataset(file);
  }
  const of = agent ? { agent: typeof agent === 'string' ? agent : agent.id } : { prompt: pinned[0]?.prompt.name };
  return replayRuns(cuecard, { count: replay, of, needsExpected });
}
