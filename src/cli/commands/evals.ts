import { parse } from 'node:path';
import { type Command, type CommandUnknownOpts, Option, type OptionValues } from '@commander-js/extra-typings';
import { unsavedAgent } from '../../agent/index.js';
import { collect, whole } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import {
  type EvalOptions,
  type EvalTarget,
  evaluate,
  failedChecks,
  type NamedScorer,
  type Scorer,
  scorersOf,
} from '../../evals/index.js';
import { findAgentFile } from '../../files/index.js';
import type { EvalReport } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { importFunction } from '../import-function.js';
import { each, fraction, type NameValue, score, wholeNumber } from '../option-values.js';
import { describeEval, type EvalView, progressBar, verdictOf } from '../output/eval-report.js';
import { excerpt, percent, time } from '../output/format.js';
import { toJunit } from '../output/junit.js';
import { join, red, type Text } from '../output/text.js';
import { isPromptFile, targetOf } from '../refs.js';
import { interruptible } from '../signals.js';
import { writeAtomically } from '../write-file.js';

const ALL_ROWS = ['--all-rows', 'Show every row, not only those that flipped'] as const;
const JUNIT = ['--junit <file>', 'Also write a JUnit report; with -, print it instead'] as const;

interface ScorerFlags {
  /** Each of these three is `VALUE` or `NAME=VALUE`. */
  field?: string[];
  judge?: string[];
  scorer?: string[];
  match?: boolean;
  ignoreCase?: boolean;
  judgeModel?: string;
  /** By the scorer's name. The empty name is for all others. */
  minScore?: NameValue<number>[];
}

export function addEvalCommands(program: CommandUnknownOpts, cli: Cli): void {
  const evaluating = addCommand(program, 'eval [ref...]', {
    summary: 'Score versions on the same rows, and tell a gain from noise',
    details:
      'The first REF is the baseline. Columns are variables; `input` and `expected` are special. ' +
      '--field, --judge and --scorer may be repeated and named, as in --judge polite=REF --min-score polite=0.9. ' +
      'An interrupted eval goes on where it stopped when it is run again.',
    examples: [
      'cuecard eval grader@1 grader@2 --data cases.csv',
      'cuecard eval grader prompts/grader.prompt --data cases.jsonl --field verdict --fail-on-regression',
      'cuecard eval grader grader@latest --dataset golden',
      'cuecard eval writer writer@latest --replay 200 --judge tone-judge',
    ],
  })
    .addOption(new Option('--data <file>', 'The rows: CSV, TSV, JSON Lines or JSON').conflicts('replay'))
    .addOption(new Option('--dataset <name>', 'A stored dataset instead: name or name@3').conflicts(['data', 'replay']))
    .option('--replay <number>', 'Take the rows from recorded runs instead. No tool is executed', wholeNumber)
    .option('--model <model>', "Over the agent's and the prompts' own, such as openai/gpt-5.6");
  withScoring(evaluating)
    .option('--repeats <number>', 'Calls for each row, averaged (default: 1)', wholeNumber)
    .option('--group-by <column>', 'Count rows that share a value, such as a source document, as one item')
    .option('--by <column>', 'Also show the scores for each value of this column')
    .option('--concurrency <number>', 'Calls in flight at once (default: 8)', wholeNumber)
    .option('--fresh', 'Do not reuse the answers of an unfinished eval')
    .option('--fail-on-regression', 'Exit 1 if a version is significantly worse than the baseline')
    .option(
      '--min-score <score>',
      'Exit 1 if a version after the baseline (or the only one) scores less',
      each(minScore),
    )
    .option(...ALL_ROWS)
    .option(...JUNIT)
    .action(async (refs, options) => {
      const { data, dataset, input, expected, replay, agent, model, repeats, groupBy, by, concurrency, fresh } =
        options;
      const { failOnRegression } = options;
      if (refs.length === 0 && agent === undefined) throw new UsageError('Name at least one REF, or an --agent.');
      if ((data ?? dataset ?? replay) === undefined)
        throw new UsageError('Give the rows with --data FILE, --dataset NAME or --replay N.');
      if (options.judgeModel && !options.judge) throw new UsageError('--judge-model needs a --judge.');
      if (failOnRegression && refs.length < 2)
        throw new UsageError('--fail-on-regression needs a baseline and another REF.');
      checkReportOptions(cli, options);

      // Unsaved files need no prompt from a store, but resuming needs one to keep the answers in.
      const needsNothingStored = refs.every(isPromptFile) && !agent && !replay && !dataset;
      const cuecard = await cli.engine({ missing: needsNothingStored ? 'create' : 'refuse' });
      const setup = {
        versions: await Promise.all(refs.map((ref) => evalTargetOf(cuecard, ref, agent))),
        ...(await scorersFor(cuecard, options)),
        data,
        dataset,
        input,
        expected,
        replay,
        agent,
        model,
        repeats,
        groupBy,
        by,
        concurrency,
        fresh,
      };

      const bar = progressBar(cli.streams.stderr);
      const result = await interruptible((signal) =>
        evaluate(cuecard, { ...setup, signal, onProgress: bar.show }),
      ).finally(bar.clear);
      const { rows, failures: _, ...report } = result;

      const failures = failedChecks(report, { failOnRegression, minScore: new Map(options.minScore).get('') });
      cli.failed = failures.length > 0;
      await presentEval(cli, { report, rows, failures }, options);
    });

  const evals = addCommand(program, 'evals', {
    summary: 'List, read and delete stored evals',
    examples: ['cuecard evals', 'cuecard evals --prompt grader'],
  })
    .option('--prompt <name>', 'Only those that ran this prompt')
    .option('-n, --limit <number>', 'How many, newest first (default: 50)', wholeNumber)
    .action(async ({ prompt, limit = 50 }) => {
      const store = await cli.store();
      const reports = await collect((page) => store.evals.list({ ...page, prompt }), limit);
      cli.list(reports, 'No evals. `cuecard eval` runs one.', [
        { title: 'ID', cell: ({ id }) => id },
        { title: 'WHEN', cell: ({ createdAt }) => time(createdAt) },
        { title: 'DATA', cell: ({ data }) => excerpt(data, 32) },
        { title: 'ROWS', cell: ({ rowCount }) => whole(rowCount), align: 'right' },
        { title: 'SCORES', cell: scoresOf },
      ]);
    });

  addCommand(evals, 'show <id>', {
    summary: "Show an eval's scores, tests and flipped rows",
    examples: ['cuecard evals show EVAL_ID', 'cuecard evals show EVAL_ID --all-rows --json'],
  })
    .option(...ALL_ROWS)
    .option(...JUNIT)
    .action(async (id, options) => {
      checkReportOptions(cli, options);
      const store = await cli.store();
      const report = await store.evals.get(id);
      const flipped = !options.allRows && !options.junit && report.versions.length > 1;
      const rows = await collect((page) => store.evals.rows(id, { ...page, flipped }));
      await presentEval(cli, { report, rows, failures: failedChecks(report) }, options);
    });

  addCommand(evals, 'remove <id>', {
    summary: 'Delete an eval with its rows',
    examples: ['cuecard evals remove EVAL_ID'],
  }).action(async (id) => {
    await (await cli.store()).evals.remove(id);
    cli.result({ removed: id }, () => `Removed the eval ${id}.`);
  });
}

/** The options that `eval` and `improve` share: whose call it is, which columns are special, and how to score. */
export function withScoring<Args extends unknown[], Options extends OptionValues>(command: Command<Args, Options>) {
  return command
    .option('--agent <id>', 'A stored agent that lends its schema and model; without REF, its own prompt')
    .option('--input <column>', "The input's column, if it has another name")
    .option('--expected <column>', "The expected value's column, if it has another name")
    .option('--field <path>', "Match these fields with `expected`: a path, several with commas, or '*'", each(String))
    .option('--ignore-case', 'Match text in any letter case')
    .option('--match', 'Match with `expected` as well as using a judge or a scorer')
    .option('--judge <ref>', 'Score with this prompt', each(String))
    .option('--judge-model <model>', "The judges' model")
    .option('--scorer <module>', "Score with this module's default export", each(String));
}

/** `0.9`, or `polite=0.9` for one scorer. */
function minScore(text: string): NameValue<number> {
  return text.includes('=') ? score(text) : ['', fraction(text)];
}

/** One scorer with no name gives the plain options. Otherwise each is named: as given, or after its field, REF or file. */
export async function scorersFor(
  cuecard: Cuecard,
  options: ScorerFlags,
): Promise<Pick<EvalOptions, 'scorers'> & NamedScorer> {
  const { field = [], judge = [], scorer = [], match, ignoreCase, judgeModel } = options;
  const listed: { given?: string; name: string; scorer: NamedScorer }[] = [];
  const named = (texts: string[]): [string | undefined, string][] =>
    texts.map((text) => {
      const [, name, value = text] = /^(\p{L}[\p{L}\p{N}_-]*)=(.+)$/u.exec(text) ?? [];
      return [name, value];
    });
  if (match || field.length + judge.length + scorer.length === 0)
    listed.push({ name: 'match', scorer: { ignoreCase } });
  for (const [given, path] of named(field))
    listed.push({ given, name: path === '*' ? 'all' : path, scorer: { field: path, ignoreCase } });
  if (ignoreCase && listed.length === 0) throw new UsageError('--ignore-case needs --match or a --field.');
  for (const [given, ref] of named(judge)) {
    const name = isPromptFile(ref) ? parse(ref).name : ref;
    listed.push({ given, name, scorer: { judge: await evalTargetOf(cuecard, ref), judgeModel } });
  }
  for (const [given, path] of named(scorer))
    listed.push({ given, name: parse(path).name, scorer: { scorer: await importScorer(path) } });

  const minScores = new Map(options.minScore?.filter(([name]) => name !== ''));
  if (listed.length === 1 && !listed[0]?.given && minScores.size === 0) return listed[0]?.scorer ?? {};
  const scorers = new Map<string, NamedScorer>();
  for (const { given, name: fallback, scorer } of listed) {
    const name = given ?? fallback;
    if (scorers.has(name)) throw new UsageError(`Two scorers are called ${name}. Name each, as in --judge polite=REF.`);
    scorers.set(name, { ...scorer, minScore: minScores.get(name) });
  }
  const unknown = [...minScores.keys()].find((name) => !scorers.has(name));
  if (unknown)
    throw new UsageError(`--min-score names ${unknown}, but the scorers are ${[...scorers.keys()].join(', ')}.`);
  return { scorers: Object.fromEntries(scorers) };
}

/** A file is judged as it would be released: under the agent's own file, if that is near it. */
async function evalTargetOf(cuecard: Cuecard, ref: string, agent?: string): Promise<EvalTarget> {
  const target = await targetOf(cuecard, ref);
  const definition = target.draft && agent !== undefined ? await findAgentFile(agent, ref) : undefined;
  return { ref, ...target, agent: definition && unsavedAgent(definition) };
}

export function importScorer(path: string): Promise<Scorer> {
  const signature = '({ output, expected, input, variables }) => score';
  return importFunction(path, { what: 'scorer', name: 'score', signature });
}

interface ReportOptions {
  allRows?: boolean;
  junit?: string;
}

function scoresOf(report: EvalReport): Text {
  const scorers = scorersOf(report).map(({ name, versions, comparisons }) => {
    const scores = versions.map(({ ref, score }, at) => {
      const comparison = comparisons[at - 1];
      return [`${ref} ${percent(score)}`, comparison && [' (', verdictOf(comparison), ')']];
    });
    return [name && `${name}: `, join(scores, ', ')];
  });
  return join(scorers, '; ');
}

function checkReportOptions(cli: Cli, { junit }: ReportOptions): void {
  if (junit === '-' && cli.json)
    throw new UsageError('--json and --junit - both print to stdout. Give --junit a file.');
}

async function presentEval(cli: Cli, view: EvalView, { allRows, junit }: ReportOptions): Promise<void> {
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
