import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { collect, count, whole } from '../../data/index.js';
import type { Scorer } from '../../evals/index.js';
import type { Agreement, StoredScorer } from '../../store/index.js';
import { addCommand, NOTE } from '../add-command.js';
import type { Cli } from '../cli.js';
import { each, fraction, pair, wholeNumber } from '../option-values.js';
import { dollars, pairs, percent } from '../output/format.js';
import { bold, dim, lines, paragraphs, type Text, table, yellow } from '../output/text.js';
import { stopSignal } from '../signals.js';
import { importScorer } from './evals.js';

const PROMPT = ['--prompt <name>', 'Its prompt, if several have a scorer of this name'] as const;

export function addScorerCommands(program: CommandUnknownOpts, cli: Cli): void {
  const scorers = addCommand(program, 'scorers', {
    summary: 'Score a sample of live runs, with a judge or a function',
    details: "Lists the scorers, with their progress, their cost and each judge's agreement with reviewers.",
    examples: ['cuecard scorers', 'cuecard scorers save polite --prompt support/reply --judge judges/polite'],
  }).action(() => listScorers(cli));
  addCommand(scorers, 'list', { summary: 'List the scorers', examples: ['cuecard scorers list --prompt grader'] })
    .option('--prompt <name>', "Only this prompt's")
    .action(({ prompt }) => listScorers(cli, prompt));

  addCommand(scorers, 'save <name>', {
    summary: 'Add a scorer, or change one',
    details: 'Without --judge, a worker needs a function of this name.',
    examples: ['cuecard scorers save polite --prompt support/reply --judge judges/polite --sample 5%'],
  })
    .requiredOption('--prompt <name>', 'The prompt whose runs it scores')
    .option('--judge <ref>', 'A stored prompt that grades them. It stays on the version that it has now')
    .option('--model <provider/id>', "The judge's model (default: its own, else the worker's)")
    .option('--sample <fraction>', 'How many of the runs (default: 10% for a judge, else all)', fraction)
    .option(...NOTE)
    .action(async (name, { prompt, judge, model, sample, note }) => {
      const saved = await (await cli.engine()).scorers.save({ name, prompt, judge, model, sample, note });
      const how = `${percent(saved.sample)} of ${saved.prompt}'s runs from now on, with ${saved.judge ?? 'a function'}`;
      cli.result(saved, () => [bold(name), ` scores ${how}.`]);
      cli.note(
        dim(
          judge
            ? '`cuecard serve` or `cuecard work` does the scoring.'
            : `\`cuecard work --scorer ${name}=FILE\` does the scoring.`,
        ),
      );
    });

  addCommand(scorers, 'remove <name>', {
    summary: 'Stop a scorer. Its scores stay',
    examples: ['cuecard scorers remove polite'],
  })
    .option(...PROMPT)
    .option(...NOTE)
    .action(async (name, { prompt, note }) => {
      await (await cli.engine()).scorers.remove(name, { prompt, note });
      cli.result({ removed: name }, () => ['Removed ', bold(name), '.']);
    });

  addCommand(scorers, 'request-reviews <name>', {
    summary: 'Put runs that a judge has scored in the review queue, at random',
    details: "Their reviews measure the judge's agreement.",
    examples: ['cuecard scorers request-reviews polite --count 100'],
  })
    .option(...PROMPT)
    .option('--count <number>', 'How many (default: 50)', wholeNumber)
    .action(async (name, options) => {
      const picked = await (await cli.engine()).scorers.requestReviews(name, options);
      cli.result(picked, () => `Picked ${count(picked.runs.length, 'run')}. \`cuecard runs review\` lists what waits.`);
    });

  addCommand(program, 'work', {
    summary: 'Do the scoring and shadow calls that are due, until it is stopped',
    details: 'Any number may run at once, and `cuecard serve` does this too.',
    examples: ['cuecard work', 'cuecard work --once --scorer correct=./correct.js'],
  })
    .option('--once', 'End when no work is left')
    .option(
      '--scorer <name=file>',
      "A module whose default export is that scorer's function. May be repeated",
      each(pair),
    )
    .option('--model <provider/id>', 'For judges that name none (default: CUECARD_MODEL)')
    .option('--concurrency <number>', 'Runs at once (default: 4)', wholeNumber)
    .option(
      '--daily-calls <number>',
      'The cap for all workers together (default: CUECARD_DAILY_CALLS, else 10,000)',
      wholeNumber,
    )
    .action(async ({ once, scorer = [], model, concurrency, dailyCalls }) => {
      const functions: [string, Scorer][] = [];
      for (const [name, file] of scorer) functions.push([name, await importScorer(file)]);
      const worker = { concurrency, dailyCalls };
      const cuecard = await cli.engine({ scorers: Object.fromEntries(functions), model, worker });
      const stop = new AbortController();
      if (!once) {
        void stopSignal().then(() => stop.abort());
        cli.note(dim(`Working on ${cli.storeName}. \`cuecard scorers\` shows the progress, and Ctrl-C stops.`));
      }
      const report = await cuecard.work({ forever: !once, signal: stop.signal });
      const { done, skipped, failed, cost, left } = report;
      const bill = cost > 0 ? ` The calls with a known price cost ${dollars(cost)}.` : '';
      cli.result(report, () => `${whole(done)} done, ${whole(skipped)} skipped, ${whole(failed)} failed.${bill}`);
      for (const { prompt, name, problem } of left) cli.warn(`${name} of ${prompt}: ${problem}`);
    });
}

async function listScorers(cli: Cli, prompt?: string): Promise<void> {
  const cuecard = await cli.engine();
  const scorers = await collect((page) => cuecard.scorers.list({ prompt, ...page }));
  scorers.sort((a, b) => a.prompt.localeCompare(b.prompt) || a.name.localeCompare(b.name));
  cli.result(scorers, () =>
    scorers.length === 0
      ? 'No scorers. `cuecard scorers save` adds one.'
      : paragraphs(scorersTable(scorers), ...scorers.map(describeState)),
  );
}

function scorersTable(scorers: readonly StoredScorer[]): Text {
  return table(scorers, [
    { title: 'NAME', cell: ({ name }) => name },
    { title: 'PROMPT', cell: ({ prompt }) => prompt },
    { title: 'BY', cell: ({ judge }) => judge ?? 'a function' },
    { title: 'SAMPLE', cell: ({ sample }) => percent(sample), align: 'right' },
    { title: 'SCORED', cell: ({ done }) => whole(done), align: 'right' },
    { title: 'WAITING', cell: ({ waiting }) => whole(waiting), align: 'right' },
    {
      title: 'CALLS TODAY',
      cell: ({ judge, callsToday }) => judge && whole(callsToday),
      align: 'right',
      optional: true,
    },
    { title: 'COST', cell: describeCost, align: 'right', optional: true },
    { title: 'AGREEMENT', cell: ({ agreement }) => agreement && describeAgreement(agreement), optional: true },
  ]);
}

function describeCost({ judge, cost, unpriced }: StoredScorer): Text {
  if (unpriced === 0) return judge && dollars(cost);
  return cost === 0 ? 'no price set' : `over ${dollars(cost)}`;
}

function describeAgreement({ approved, corrected, estimate, low, high }: Agreement): string {
  const reviews = count(approved + corrected, 'review');
  if (estimate === null || low === null || high === null) return `unknown, ${reviews}`;
  return `${percent(estimate)} (${percent(low)} to ${percent(high)}), ${reviews}`;
}

/** What needs a person's attention, if anything does. */
function describeState({ name, prompt, problem, skipped, failed, agreement, done }: StoredScorer): Text {
  const notes = [
    problem && yellow(problem),
    pairs(skipped) && `Skipped: ${pairs(skipped)}`,
    pairs(failed) && `Failed: ${pairs(failed)}`,
    done > 0 &&
      agreement?.betterThanChance === false &&
      'Its judge is not shown better than chance, so rollouts only recommend. See `cuecard scorers request-reviews`.',
  ].filter(Boolean);
  return notes.length > 0 && lines(bold(`${name} of ${prompt}`), ...notes);
}
