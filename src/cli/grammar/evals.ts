import { type Command, Option } from 'commander';
import type { Declare } from './declare.js';
import { fraction, wholeNumber } from './values.js';

export function declareEvals(program: Command, declare: Declare): void {
  const evaluate = declare(program, 'eval [ref...]', {
    summary: 'Score versions on the same rows, and tell a gain from noise',
    details:
      'The first REF is the baseline. Columns are variables; `input` and `expected` are special. ' +
      'An interrupted eval goes on where it stopped when it is run again.',
    examples: [
      'cuecard eval grader@1 grader@2 --data cases.csv',
      'cuecard eval grader prompts/grader.prompt --data cases.jsonl --field verdict --fail-on-regression',
      'cuecard eval writer writer@latest --replay 200 --judge tone-judge',
    ],
    load: async () => (await import('../commands/eval.js')).runEval,
  })
    .addOption(new Option('--data <file>', 'The rows: CSV, TSV, JSON Lines or JSON').conflicts('replay'))
    .option('--replay <number>', 'Take the rows from recorded runs instead. No tool is executed', wholeNumber)
    .option('--agent <id>', 'A stored agent that lends its schema and model; without REF, its own prompt')
    .option('--model <model>', "Over the agent's and the prompts' own, such as openai/gpt-5.6")
    .option('--field <path>', 'Match only this field of the output with `expected`')
    .option('--ignore-case', 'Match text in any letter case')
    .addOption(new Option('--judge <ref>', 'Score with this prompt').conflicts(['field', 'ignoreCase', 'scorer']))
    .option('--judge-model <model>', "The judge's model")
    .addOption(
      new Option('--scorer <module>', "Score with this module's default export").conflicts(['field', 'ignoreCase']),
    )
    .option('--repeats <number>', 'Calls for each row, averaged (default: 1)', wholeNumber)
    .option('--group-by <column>', 'Count rows that share a value, such as a source document, as one item')
    .option('--by <column>', 'Also show the scores for each value of this column')
    .option('--concurrency <number>', 'Calls in flight at once (default: 8)', wholeNumber)
    .option('--fresh', 'Do not reuse the answers of an unfinished eval')
    .option('--fail-on-regression', 'Exit 1 if a version is significantly worse than the baseline')
    .option('--min-score <score>', 'Exit 1 if a version after the baseline (or the only one) scores less', fraction);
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
