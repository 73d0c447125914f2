import { newRunId } from '../agent/index.js';
import { AbortedError, CuecardError } from '../core/index.js';
import type { Cuecard } from '../engine/index.js';
import type { EvalCall, EvalRow } from '../store/index.js';
import { AnswerCache, batches, failure } from './answer-cache.js';
import { variablesOf } from './cells.js';
import { type DataRow, type Dataset, labelsIn, readDataset } from './dataset.js';
import { scoreByMatch } from './match.js';
import {
  checkCount,
  EVAL_LIMITS,
  type EvalOptions,
  type EvalResult,
  type EvalSettings,
  EvalStoppedError,
  readOptions,
} from './options.js';
import { replayRuns } from './replay.js';
import { differenceOf, mean, summarise } from './report.js';
import { type Scoring, scoreByFunction, scoreByJudge } from './scorers.js';
import { type PinnedVersion, type PreparedCall, type PreparedVersion, pinVersion, prepareVersion } from './versions.js';

export async function runEval(cuecard: Cuecard, options: EvalOptions): Promise<EvalResult> {
  const createdAt = Date.now();
  const settings = readOptions(options);
  const { versions: targets, scorer, repeats, groupBy, by, actor } = settings;

  // Everything that can be wrong with the set-up is found before the first call.
  const pinnedVersions = await Promise.all(
    (targets.length > 0 ? targets : [{}]).map((given) => pinVersion(cuecard, given, settings)),
  );
  const judge = settings.judge ? await pinVersion(cuecard, settings.judge, { model: settings.judgeModel }) : undefined;
  const dataset = await loadRows(cuecard, settings, judge ? [...pinnedVersions, judge] : pinnedVersions);
  checkCount('The number of calls', dataset.rows.length * pinnedVersions.length * repeats, EVAL_LIMITS.calls);
  const [groups, slices] = [groupBy, by].map((column) => (column ? labelsIn(dataset, column) : undefined));
  const versions: PreparedVersion[] = [];
  for (const pinned of pinnedVersions) versions.push(await prepareVersion(cuecard, pinned, dataset));
  const answers = new AnswerCache(cuecard, settings);
  const scoring = judge
    ? await scoreByJudge(cuecard, { judge, dataset, answers, settings })
    : scorer
      ? scoreByFunction(scorer)
      : scoreByMatch(versions, dataset, settings);

  const rows = await runCalls({ rows: dataset.rows, versions, scoring, answers, settings });

  const { warnings, ...summary } = summarise(rows, versions, { groups, slices });
  const report = {
    id: newRunId(createdAt),
    createdAt,
    durationMs: Date.now() - createdAt,
    data: dataset.name,
    scorer: scoring.name,
    rowCount: rows.length,
    repeats,
    resumed: answers.resumed,
    ...summary,
    warnings: [
      ...[dataset, ...versions, scoring].flatMap((part) => part.warnings ?? []),
      ...warnings,
      ...notesOn(answers),
    ],
  };
  for (const batch of batches(rows)) await cuecard.evals.addRows(report.id, batch);
  // A slice is named by a row's value, which erasing a unit could not reach in a report.
  const stored = dataset.replayed ? report.versions.map(({ slices: _, ...version }) => version) : report.versions;
  const { createdBy } = await cuecard.evals.save({ ...report, versions: stored }, { actor });
  if (answers.transient === 0) await answers.forget();
  return { ...report, createdBy, rows };
}

function loadRows(
  cuecard: Cuecard,
  settings: EvalSettings,
  pinnedVersions: readonly PinnedVersion[],
): Promise<Dataset> {
  const { data, replay = 0, agent, judge, scorer, groupBy, by } = settings;
  if (data !== undefined) {
    const variables = pinnedVersions.flatMap(({ version }) => variablesOf(version));
    return readDataset(data, [...variables, ...[groupBy, by].filter((column) => column !== undefined)]);
  }
  const of = agent
    ? { agent: typeof agent === 'string' ? agent : agent.id }
    : { prompt: pinnedVersions[0]?.prompt.name };
  return replayRuns(cuecard, { count: replay, of, needsExpected: !judge && !scorer });
}

function notesOn({ resumed, transient }: AnswerCache): string[] {
  return [
    resumed > 0 &&
      `${resumed} of the answers came from an earlier eval that had not got all of its own. --fresh asks again.`,
    transient > 0 &&
      `${transient} of the calls met a passing fault, and count as failures. Run the eval again to retry only those.`,
  ].filter((note) => note !== false);
}

interface Task {
  row: DataRow;
  prepared: PreparedVersion;
  call: PreparedCall | CuecardError;
}

interface EvalPlan {
  rows: readonly DataRow[];
  versions: readonly PreparedVersion[];
  scoring: Scoring;
  answers: AnswerCache;
  settings: EvalSettings;
}

/** Makes and scores every call. Versions take turns on each row, so that a provider's bad minute hits them alike. */
async function runCalls({ rows, versions, scoring, answers, settings }: EvalPlan): Promise<EvalRow[]> {
  const { repeats, concurrency, fresh, signal, onProgress } = settings;
  const tasks = listTasks(rows, versions, repeats);
  if (!fresh) await answers.recall(tasks.flatMap(({ call }) => (call instanceof CuecardError ? [] : call.key)));

  async function attempt({ row, prepared, call }: Task): Promise<EvalCall> {
    if (signal?.aborted) throw new AbortedError(signal.reason);
    if (call instanceof CuecardError) return { ...failure(call), score: 0 };
    const answer = await answers.ask(call);
    if (answer.error) return { ...answer, score: 0 };
    return { ...answer, ...(await scoring.score({ prepared, row, output: answer.output, key: call.key })) };
  }

  const calls = new Array<EvalCall>(tasks.length);
  const progress = { done: 0, total: tasks.length, failed: 0 };
  const queue = tasks.entries();
  const faults: unknown[] = [];
  // After a fault no call starts, but those in flight finish: they are paid for, so they are kept.
  async function work(): Promise<void> {
    for (const [index, task] of queue) {
      if (faults.length > 0) return;
      const call = await attempt(task);
      calls[index] = call;
      progress.done += 1;
      if (call.error) progress.failed += 1;
      onProgress?.({ ...progress });
    }
  }
  onProgress?.({ ...progress });
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((fault) => faults.push(fault))));
  const fault = faults[0] ?? answers.unanswerable;
  if (fault) throw new EvalStoppedError(fault, progress);

  return rows.map(({ setup: _, ...row }, index) => {
    const results = versions.map((_, at) => {
      const start = (index * versions.length + at) * repeats;
      const repeated = calls.slice(start, start + repeats);
      return { score: mean(repeated.map(({ score }) => score)), calls: repeated };
    });
    const flipped = results.some(({ score }) => differenceOf(score, results[0]?.score ?? 0) !== 0);
    return { ...row, flipped, results };
  });
}

/** Repeats, equal rows and equal versions ask the same question, and are numbered so that each gets its own answer. */
function listTasks(rows: readonly DataRow[], versions: readonly PreparedVersion[], repeats: number): Task[] {
  const asked = new Map<string, number>();
  const numbered = (call: PreparedCall | CuecardError): PreparedCall | CuecardError => {
    if (call instanceof CuecardError) return call;
    const earlier = asked.get(call.key) ?? 0;
    asked.set(call.key, earlier + 1);
    return earlier === 0 ? call : { ...call, key: `${call.key}.${earlier}` };
  };
  return rows.flatMap((row, index) =>
    versions.flatMap((prepared) =>
      Array.from({ length: repeats }, () => ({
        row,
        prepared,
        call: numbered(prepared.calls[index] as PreparedCall),
      })),
    ),
  );
}
