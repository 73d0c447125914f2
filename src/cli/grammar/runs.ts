import { type Command, Option } from 'commander';
import { each, fraction, moment, type Pair, pair, version, wholeNumber } from '../option-values.js';
import { type Declare, NOTE } from './declare.js';

export function declareRuns(program: Command, declare: Declare): void {
  declareRunList(program, declare);

  declare(program, 'feedback', {
    summary: 'Score a run',
    details: 'A later score for the same run and metric replaces the earlier one.',
    examples: ['cuecard feedback RUN_ID correct=1 helpful=0.5'],
    load: async () => (await import('../commands/runs.js')).feedback,
  })
    .argument('<run>', "The run's id")
    .argument('<metric=score...>', 'From 0 to 1; higher is better', each(score));

  withRange(
    declare(program, 'stats [name]', {
      summary: "Compare a prompt's versions on their live runs",
      details: 'Without NAME, counts the calls that got the generic prompt.',
      examples: ['cuecard stats grader', 'cuecard stats grader --since 7d --json'],
      load: async () => (await import('../commands/stats.js')).stats,
    }),
  ).option('--environment <label>', 'Whose runs (default: production)');
}

function declareRunList(program: Command, declare: Declare): void {
  const runs = declare(program, 'runs', {
    summary: 'List, read, review, export and delete recorded runs',
    examples: ['cuecard runs --prompt grader@2 --outcome failed --since 24h', 'cuecard runs --review pending'],
    load: async () => (await import('../commands/runs.js')).listRuns,
  });
  withFilters(runs).option('-n, --limit <number>', 'How many, newest first (default: 50)', wholeNumber);
  runs.option('--all', 'Every run that matches');

  declare(runs, 'show <id>', {
    summary: "Show one run's input, replies, repairs and signals",
    examples: ['cuecard runs show RUN_ID'],
    load: async () => (await import('../commands/runs.js')).showRun,
  });

  declare(runs, 'review [id]', {
    summary: 'Approve or correct a run',
    details: 'Without ID, lists the runs that wait for a review.',
    examples: [
      'cuecard runs review',
      'cuecard runs review RUN_ID --approve',
      `cuecard runs review RUN_ID --correct '{"verdict": "fail"}' -m "No next step"`,
    ],
    load: async () => (await import('../commands/runs.js')).review,
  })
    .option(...NOTE)
    .addOption(new Option('--approve', 'The output is right').conflicts('correct'))
    .option('--correct <output>', 'What the output should have been: JSON, or text for a run that gives text');

  const exporting = declare(runs, 'export', {
    summary: 'Write every run that matches, as JSON Lines or CSV',
    examples: ['cuecard runs export --since 7d > runs.jsonl', 'cuecard runs export --prompt grader --out runs.csv'],
    load: async () => (await import('../commands/export-runs.js')).exportRuns,
  });
  withFilters(exporting)
    .option('-n, --limit <number>', 'Only the newest', wholeNumber)
    .option('-o, --out <file>', 'Write to this file (default: stdout)')
    .addOption(new Option('--format <format>', "Default: by the file's name, else jsonl").choices(['jsonl', 'csv']));

  declare(runs, 'prune', {
    summary: 'Delete old runs',
    details: 'Statistics keep counting them.',
    examples: ['cuecard runs prune --before 90d', 'cuecard runs prune --before 2027-01-01'],
    load: async () => (await import('../commands/runs.js')).pruneRuns,
  }).requiredOption('--before <when>', 'An age such as 90d, or a date', moment);

  declare(runs, 'erase', {
    summary: "Delete one unit's runs, feedback and reviews",
    examples: ['cuecard runs erase --unit user-17'],
    load: async () => (await import('../commands/runs.js')).eraseRuns,
  }).requiredOption('--unit <id>', 'The unit, such as a user who asked to be forgotten');
}

function withFilters(command: Command): Command {
  return withRange(command)
    .option('--prompt <ref>', 'A name, or one version of it')
    .option('--version <version>', 'A version of that prompt', version)
    .option('--agent <id>', 'An agent')
    .option('--environment <label>', 'An environment (default: any, or with --review, production)')
    .option('--tenant <id>', 'A tenant')
    .option('--tag <name=value>', 'A tag. May be repeated', each(pair))
    .option('--unit <id>', 'A unit')
    .option('--session <id>', 'A session')
    .option('--rollout <id>', 'A rollout')
    .addOption(new Option('--outcome <outcome>', 'How it ended').choices(['clean', 'repaired', 'reasked', 'failed']))
    .addOption(new Option('--source <source>', 'Where it came from').choices(['live', 'eval', 'playground']))
    .addOption(new Option('--review <state>', 'Its review').choices(['pending', 'approved', 'corrected']));
}

function withRange(command: Command): Command {
  return command
    .option('--since <when>', 'From an age such as 24h or 7d, or a date (UTC)', moment)
    .option('--until <when>', 'Up to, but not including, this age or date', moment);
}

function score(text: string): Pair<number> {
  const [metric, value] = pair(text);
  return [metric, fraction(value)];
}

/** `0.9`, or `polite=0.9` for one scorer. */
function minScore(text: string): Pair<number> {
  return text.includes('=') ? score(text) : ['', fraction(text)];
}

export function declareEvals(program: Command, declare: Declare): void {
  const evaluate = declare(program, 'eval [ref...]', {
    summary: 'Score versions on the same rows, and tell a gain from noise',
    details:
      'The first REF is the baseline. Columns are variables; `input` and `expected` are special. ' +
      '--field, --judge and --scorer may be repeated and named, as in --judge polite=REF --min-score polite=0.9. ' +
      'An interrupted eval goes on where it stopped when it is run again.',
    examples: [
      'cuecard eval grader@1 grader@2 --data cases.csv',
      'cuecard eval grader prompts/grader.prompt --data cases.jsonl --field verdict --fail-on-regression',
      'cuecard eval writer writer@latest --replay 200 --judge tone-judge',
    ],
    load: async () => (await import('../commands/evals.js')).runEval,
  })
    .addOption(new Option('--data <file>', 'The rows: CSV, TSV, JSON Lines or JSON').conflicts('replay'))
    .option('--replay <number>', 'Take the rows from recorded runs instead. No tool is executed', wholeNumber)
    .option('--agent <id>', 'A stored agent that lends its schema and model; without REF, its own prompt')
    .option('--model <model>', "Over the agent's and the prompts' own, such as openai/gpt-5.6")
    .option('--input <column>', "The input's column, if it has another name")
    .option('--expected <column>', "The expected value's column, if it has another name")
    .option('--field <path>', "Match these fields with `expected`: a path, several with commas, or '*'", each(String))
    .option('--ignore-case', 'Match text in any letter case')
    .option('--match', 'Match with `expected` as well as using a judge or a scorer')
    .option('--judge <ref>', 'Score with this prompt', each(String))
    .option('--judge-model <model>', "The judges' model")
    .option('--scorer <module>', "Score with this module's default export", each(String))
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
    );
  withReportOptions(evaluate);

  const evals = declare(program, 'evals', {
    summary: 'List, read and delete stored evals',
    examples: ['cuecard evals', 'cuecard evals --prompt grader'],
    load: async () => (await import('../commands/evals.js')).listEvals,
  })
    .option('--prompt <name>', 'Only those that ran this prompt')
    .option('-n, --limit <number>', 'How many, newest first (default: 50)', wholeNumber);

  withReportOptions(
    declare(evals, 'show <id>', {
      summary: "Show an eval's scores, tests and flipped rows",
      examples: ['cuecard evals show EVAL_ID', 'cuecard evals show EVAL_ID --all-rows --json'],
      load: async () => (await import('../commands/evals.js')).showEval,
    }),
  );

  declare(evals, 'remove <id>', {
    summary: 'Delete an eval with its rows',
    examples: ['cuecard evals remove EVAL_ID'],
    load: async () => (await import('../commands/evals.js')).removeEval,
  });
}

function withReportOptions(command: Command): void {
  command
    .option('--all-rows', 'Show every row, not only those that flipped')
    .option('--junit <file>', 'Also write a JUnit report; with -, print it instead');
}
