import { type CommandUnknownOpts, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { type ImproveOptions, improve, planImprovement } from '../../improve/index.js';
import type { ImprovePlan } from '../../store/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { fraction, wholeNumber } from '../option-values.js';
import { isPromptFile } from '../refs.js';
import { interruptible } from '../signals.js';
import { scorersFor, withScoring } from './evals.js';

export function addImproveCommand(program: CommandUnknownOpts, cli: Cli): void {
  const improving = addCommand(program, 'improve [ref]', {
    summary: 'Search for a better version, and test it on held-out rows',
    details:
      'A winner is saved as the next version, and is not released. The rows and scorers are as for `eval`. ' +
      'An interrupted search goes on where it stopped when it is run again.',
    examples: [
      'cuecard improve grader --data cases.csv --dry-run',
      'cuecard improve grader --dataset golden --teacher openai/gpt-5.6 --budget 3000',
      'cuecard improve grader --dataset golden --model openai/gpt-5-mini',
    ],
  })
    .option('--data <file>', 'The rows: CSV, TSV, JSON Lines or JSON')
    .addOption(new Option('--dataset <name>', 'A stored dataset instead: name or name@3').conflicts('data'))
    .option('--budget <calls>', 'The most model calls, of every kind (default: 2000)', wholeNumber)
    .option('--teacher <model>', 'A model that edits the text. Without one, only the examples change')
    .option('--max-examples <number>', 'The most examples; 0 leaves them as they are (default: 16)', zeroOrMore)
    .option('--model <model>', 'The model to find a prompt for, such as a cheaper one')
    .option('--live-model <model>', "The model that it runs on today, if not the agent's or the prompt's")
    .option('--margin <fraction>', 'How much lower --model may score and do as well (default: 5%)', fraction)
    .option('--seed <number>', 'Another seed tries other candidates (default: 0)', zeroOrMore)
    .option('--dry-run', 'Show the plan and its cost, and call no model');
  withScoring(improving)
    .option('--group-by <column>', 'Keep rows that share a value, such as a source document, on one side')
    .option('--concurrency <number>', 'The most calls in flight at once (default: 8)', wholeNumber)
    .option('--fresh', 'Do not reuse the answers of an earlier search')
    .option('--force', 'Save the winner although SQL seeded the prompt')
    .action(async (prompt, { dryRun, field, ignoreCase, match, judge, judgeModel, scorer, ...given }) => {
      if (prompt === undefined && given.agent === undefined) throw new UsageError('Name a REF, or an --agent.');
      if (prompt && isPromptFile(prompt)) throw new UsageError('Only a stored prompt can be improved. Push it first.');
      if ((given.data ?? given.dataset) === undefined) throw new UsageError('Give --data FILE or --dataset NAME.');
      if (judgeModel && !judge) throw new UsageError('--judge-model needs a --judge.');

      const cuecard = await cli.engine();
      const scorers = await scorersFor(cuecard, { field, ignoreCase, match, judge, judgeModel, scorer });
      const options: ImproveOptions = { ...given, ...scorers, prompt };
      const { describeImprovement, describePlan, progressLine } = await import('../output/improve-report.js');
      if (dryRun) {
        const plan = await planImprovement(cuecard, options);
        cli.result(plan, () => describePlan(plan));
        for (const warning of plan.warnings) cli.warn(warning);
        return;
      }

      const line = progressLine(cli.streams.stderr);
      function onPlan(plan: ImprovePlan): void {
        cli.note(describePlan(plan), '\n');
        for (const warning of plan.warnings) cli.warn(warning);
      }
      const result = await interruptible((signal) =>
        improve(cuecard, { ...options, signal, onPlan, onProgress: line.show }),
      ).finally(line.clear);

      cli.failed = result.verdict === 'incomplete';
      cli.result(result, () => describeImprovement(result));
      for (const warning of result.warnings) if (!result.plan.warnings.includes(warning)) cli.warn(warning);
    });
}

function zeroOrMore(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 0 or more.');
  return Number(text);
}
