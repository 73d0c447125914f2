import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError, messageOf } from '../../core/index.js';
import { whole } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import {
  type EvalOptions,
  type EvalTarget,
  evaluate,
  failedChecks,
  type Scorer,
  type Thresholds,
} from '../../evals/index.js';
import type { EvalReport } from '../../store/index.js';
import { type Cli, UsageError } from '../cli.js';
import { describeEval, type EvalView, progressBar, verdictOf } from '../output/eval-report.js';
import { excerpt, percent, time } from '../output/format.js';
import { toJunit } from '../output/junit.js';
import { join, red, type Text } from '../output/text.js';
import { collect } from '../pages.js';
import { isPromptFile, targetOf } from '../refs.js';
import { writeAtomically } from '../write-file.js';

type Passed = 'replay' | 'field' | 'ignoreCase' | 'repeats' | 'groupBy' | 'by' | 'concurrency' | 'fresh';

interface RunEvalOptions extends ReportOptions, Thresholds, Pick<EvalOptions, Passed> {
  data?: string;
  agent?: string;
  model?: string;
  judge?: string;
  judgeModel?: string;
  scorer?: string;
}

export async function runEval(cli: Cli, refs: string[], options: RunEvalOptions): Promise<void> {
  const { data, replay, agent, model, field, ignoreCase, judge, judgeModel } = options;
  const { repeats, groupBy, by, concurrency, fresh } = options;
  if (refs.length === 0 && agent === undefined) throw new UsageError('Name at least one REF, or an --agent.');
  if (data === undefined && replay === undefined) throw new UsageError('Give the rows with --data FILE or --replay N.');
  if (judgeModel && !judge) throw new UsageError('--judge-model needs a --judge.');
  if (options.failOnRegression && refs.length < 2)
    throw new UsageError('--fail-on-regression needs a baseline and another REF.');
  checkReportOptions(cli, options);

  // Unsaved files need no prompt from a store, but resuming needs one to keep the answers in.
  const needsNothingStored = refs.every(isPromptFile) && !agent && !replay;
  const cuecard = await cli.engine({ missing: needsNothingStored ? 'create' : 'refuse' });
  const setup = {
    versions: await Promise.all(refs.map((ref) => evalTargetOf(cuecard, ref))),
    judge: judge === undefined ? undefined : await evalTargetOf(cuecard, judge),
    scorer: options.scorer === undefined ? undefined : await importScorer(options.scorer),
    ...{ data, replay, agent, model, field, ignoreCase, judgeModel, repeats, groupBy, by, concurrency, fresh },
  };

  const bar = progressBar(cli.streams.stderr);
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  const { rows, ...report } = await evaluate(cuecard, {
    ...setup,
    signal: interruption.signal,
    onProgress: bar.show,
  }).finally(() => {
    bar.clear();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  });

  const failures = failedChecks(report, options);
  cli.failed = failures.length > 0;
  await presentEval(cli, { report, rows, failures }, options);
}

async function evalTargetOf(cuecard: Cuecard, ref: string): Promise<EvalTarget> {
  return { ref, ...(await targetOf(cuecard, ref)) };
}

async function importScorer(path: string): Promise<Scorer> {
  const module = await import(pathToFileURL(resolve(path)).href).catch((cause: unknown) => {
    throw new InputError(`Cannot load the scorer ${path}: ${messageOf(cause)}`, { cause });
  });
  const scorer = module.default ?? module.score;
  if (typeof scorer === 'function') return scorer;
  throw new InputError(
    `${path} must export a function as its default: ({ output, expected, input, variables }) => score.`,
  );
}

export interface ReportOptions {
  allRows?: boolean;
  junit?: string;
}

export async function listEvals(cli: Cli, { prompt, limit = 50 }: { prompt?: string; limit?: number }): Promise<void> {
  const store = await cli.store();
  const reports = await collect((page) => store.evals.list({ ...page, prompt }), limit);
  cli.list(reports, 'No evals. `cuecard eval` runs one.', [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
    { title: 'DATA', cell: ({ data }) => excerpt(data, 32) },
    { title: 'ROWS', cell: ({ rowCount }) => whole(rowCount), align: 'right' },
    { title: 'SCORES', cell: scoresOf },
  ]);
}

function scoresOf({ versions, comparisons }: EvalReport): Text {
  const scores = versions.map(({ ref, score }, at) => {
    const comparison = comparisons[at - 1];
    return [`${ref} ${percent(score)}`, comparison && [' (', verdictOf(comparison), ')']];
  });
  return join(scores, ', ');
}

export async function showEval(cli: Cli, id: string, options: ReportOptions): Promise<void> {
  checkReportOptions(cli, options);
  const store = await cli.store();
  const report = await store.evals.get(id);
  const flipped = !options.allRows && !options.junit && report.versions.length > 1;
  const rows = await collect((page) => store.evals.rows(id, { ...page, flipped }));
  await presentEval(cli, { report, rows, failures: [] }, options);
}

export async function removeEval(cli: Cli, id: string): Promise<void> {
  await (await cli.store()).evals.remove(id);
  cli.result({ removed: id }, () => `Removed the eval ${id}.`);
}

export function checkReportOptions(cli: Cli, { junit }: ReportOptions): void {
  if (junit === '-' && cli.json)
    throw new UsageError('--json and --junit - both print to stdout. Give --junit a file.');
}

export async function presentEval(cli: Cli, view: EvalView, { allRows, junit }: ReportOptions): Promise<void> {
  const { report, rows, failures } = view;
  if (junit === '-') {
    for (const part of toJunit(view)) if (!(await cli.write(part))) break;
  } else {
    const flipped = rows.filter((row) => row.flipped);
    cli.result({ ...report, failures, flipped, ...(allRows && { rows }) }, () => describeEval(view, allRows));
    if (junit) await writeAtomically(junit, toJunit(view));
  }
  for (const warning of report.warnings) cli.warn(warning);
  for (const failure of failures) cli.note(red('failed: '), failure);
}
