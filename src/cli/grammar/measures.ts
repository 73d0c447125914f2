import { type Command, Option } from 'commander';
import type { Declare } from './declare.js';
import { withNote } from './declare.js';
import { each, fraction, moment, type Pair, pair, version, wholeNumber } from './values.js';

export function declareMeasures(program: Command, declare: Declare): void {
  declareRuns(program, declare);

  declare(program, 'feedback', {
    summary: 'Score a run',
    details: 'A later score for the same run and metric replaces the earlier one.',
    examples: ['cuecard feedback RUN_ID correct=1 helpful=0.5'],
    load: async () => (await import('../commands/review.js')).feedback,
  })
    .argument('<run>', "The run's id")
    .argument('<metric=score...>', 'From 0 to 1; higher is better', each(score));

  withRange(
    declare(program, 'stats <name>', {
      summary: "Compare a prompt's versions on their live runs",
      examples: ['cuecard stats grader', 'cuecard stats grader --since 7d --json'],
      load: async () => (await import('../commands/stats.js')).stats,
    }),
  );
}

function declareRuns(program: Command, declare: Declare): void {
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
    load: async () => (await import('../commands/show-run.js')).showRun,
  });

  const review = declare(runs, 'review [id]', {
    summary: 'Approve or correct a run',
    details: 'Without ID, lists the runs that wait for a review.',
    examples: [
      'cuecard runs review',
      'cuecard runs review RUN_ID --approve',
      `cuecard runs review RUN_ID --correct '{"verdict": "fail"}' -m "No next step"`,
    ],
    load: async () => (await import('../commands/review.js')).review,
  });
  withNote(review)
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
