import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { InputError, messageOf } from '../../core/index.js';
import type { Cuecard } from '../../engine/index.js';
import {
  type EvalOptions,
  type EvalTarget,
  evaluate,
  failedChecks,
  type Scorer,
  type Thresholds,
} from '../../evals/index.js';
import type { Cli } from '../cli.js';
import { progressBar } from '../output/progress.js';
import { isPromptFile, targetOf } from '../refs.js';
import { UsageError } from '../usage-error.js';
import { checkReportOptions, presentEval, type ReportOptions } from './evals.js';

type Passed = 'replay' | 'field' | 'ignoreCase' | 'repeats' | 'groupBy' | 'by' | 'concurrency' | 'fresh';

interface Options extends ReportOptions, Thresholds, Pick<EvalOptions, Passed> {
  data?: string;
  agent?: string;
  model?: string;
  judge?: string;
  judgeModel?: string;
  scorer?: string;
}

export async function runEval(cli: Cli, refs: string[], options: Options): Promise<void> {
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
    versions: await Promise.all(refs.map((ref) => entrantOf(cuecard, ref))),
    judge: judge === undefined ? undefined : await entrantOf(cuecard, judge),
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

async function entrantOf(cuecard: Cuecard, ref: string): Promise<EvalTarget> {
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
