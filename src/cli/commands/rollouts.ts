import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { collect, count, whole } from '../../data/index.js';
import type { ArmReport, MetricReport, RolloutStatus } from '../../rollout/index.js';
import { addCommand, FORCE, NAME, NOTE } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { each, fraction, milliseconds, versionOrLatest, wholeNumber } from '../option-values.js';
import { dollars, duration, known, percent, time } from '../output/format.js';
import { bold, dim, green, lines, paragraphs, red, type Text, table, yellow } from '../output/text.js';
import { askAboutPairs } from './compare-pairs.js';

export function addRolloutCommands(program: CommandUnknownOpts, cli: Cli): void {
  const rollout = program
    .command('rollout')
    .description('Try a version on a share of users, and let the evidence decide');

  addCommand(rollout, 'start', {
    summary: 'Send a share of the live traffic to one or more challengers',
    examples: [
      'cuecard rollout start grader 2',
      'cuecard rollout start grader 2 3 --share 30% --metric correct --feedback-window 1h',
      'cuecard rollout start grader 2 --shadow --metric preference',
    ],
  })
    .option(...NOTE)
    .argument(...NAME)
    .argument('[version...]', 'The challengers: 3, v3 or latest', each(versionOrLatest))
    .option('--version <version>', 'A challenger, as an option', each(versionOrLatest))
    .option('--shadow', 'Give the challenger copies of live calls, and no user its answers')
    .option('--share <fraction>', 'What the challengers get together (default: 10%; a shadow mirrors 100%)', fraction)
    .option(
      '--metric <name>',
      'The signal, feedback or scorer that decides, or for a shadow, preference (default: valid)',
    )
    .option(
      '--guardrails <names>',
      'Metrics that must not get worse, or none (default: failure,aborted,latency,cost and all feedback)',
      (text) => (text === 'none' ? [] : text.split(/[\s,]+/).filter(Boolean)),
    )
    .option('--feedback-window <duration>', "How long to wait for a unit's feedback (default: 24h)", milliseconds)
    .option('--auto-promote', 'Promote on cost or latency even if no feedback measures quality')
    .option('--no-auto-promote', 'Only recommend a promotion')
    .option('--no-auto-rollback', 'Only recommend a rollback')
    .option('--max-units <number>', 'Give up after this many units (default: 20000)', wholeNumber)
    .option('--max-days <number>', 'Give up after this many days (default: 28)', wholeNumber)
    .option(...FORCE)
    .action(async (name, challengers = [], { version = [], autoPromote, autoRollback, ...options }) => {
      const versions = [...challengers, ...version];
      if (versions.length === 0)
        throw new UsageError('Name the version to try, as in `cuecard rollout start grader 2`.');
      const auto = { promote: autoPromote, rollback: autoRollback };
      printRollout(cli, await (await cli.engine()).rollouts.start(name, { ...options, versions, auto }));
    });

  addCommand(rollout, 'status [name]', {
    summary: 'Say where a rollout stands',
    details: 'Without NAME, lists all rollouts.',
    examples: ['cuecard rollout status grader', 'cuecard rollout status'],
  })
    .option('--id <id>', 'An earlier rollout of this prompt')
    .action(async (name, { id }) => {
      if (name === undefined && id !== undefined) throw new UsageError("--id needs the prompt's name too.");
      const { rollouts } = await cli.engine();
      if (name !== undefined) return printRollout(cli, await rollouts.status(name, { id }));

      const all = await collect((page) => rollouts.list(page));
      cli.list(all, 'No rollouts. `cuecard rollout start` begins one.', [
        { title: 'PROMPT', cell: (rollout) => rollout.name },
        { title: 'VERSIONS', cell: ({ arms }) => arms.map(({ version }) => version).join(' vs ') },
        { title: 'STATE', cell: describeState },
        { title: 'METRIC', cell: ({ metric }) => metric },
        { title: 'UNITS', cell: ({ units }) => whole(units), align: 'right' },
        { title: 'STARTED', cell: ({ startedAt }) => time(startedAt) },
        { title: 'ID', cell: (rollout) => rollout.id },
      ]);
    });

  addCommand(rollout, 'compare', {
    summary: "Pick the better of two answers, blind, where a shadow's versions differ",
    details: 'It asks about one pair after another. With --json it lists waiting pairs, for --pair and --choice.',
    examples: ['cuecard rollout compare grader', 'cuecard rollout compare grader --pair ID --choice a'],
  })
    .argument(...NAME)
    .option('--pair <id>', 'Judge this pair alone')
    .addOption(new Option('--choice <answer>', 'With --pair: the better answer').choices(['a', 'b', 'tie'] as const))
    .action(async (name, { pair, choice }) => {
      if ((pair === undefined) !== (choice === undefined)) throw new UsageError('--pair and --choice go together.');
      const cuecard = await cli.engine();
      if (pair !== undefined && choice) return printRollout(cli, await cuecard.rollouts.prefer(name, pair, choice));
      if (cli.json) return cli.printJson(await cuecard.rollouts.pairs(name, { limit: 100 }));
      await askAboutPairs(cli, cuecard, name);
      printRollout(cli, await cuecard.rollouts.status(name));
    });

  addCommand(rollout, 'share', {
    summary: "Change the challengers' share",
    examples: ['cuecard rollout share grader 50%'],
  })
    .option(...NOTE)
    .option('--id <id>', 'Refuse unless this is the rollout that is running')
    .argument(...NAME)
    .argument('<share>', '0.5 or 50%', fraction)
    .action(async (name, fraction, { id, note }) => {
      printRollout(cli, await (await cli.engine()).rollouts.share(name, fraction, { id, note }));
    });

  addCommand(rollout, 'stop <name>', {
    summary: 'End a rollout and keep the live version',
    examples: ['cuecard rollout stop grader -m "Wrong metric"'],
  })
    .option(...NOTE)
    .option('--id <id>', 'Refuse unless this is the rollout that is running')
    .action(async (name, { id, note }) => {
      printRollout(cli, await (await cli.engine()).rollouts.stop(name, { id, note }));
    });
}

function printRollout(cli: Cli, rollout: RolloutStatus): void {
  cli.result(rollout, () => describeRollout(rollout));
}

function describeRollout(rollout: RolloutStatus): Text {
  const { name, id, units, share, shadow, summary, startedAt } = rollout;
  const reach = shadow
    ? `mirrors ${percent(share)} · ${count(shadow.calls, 'worker call')}${shadow.cost > 0 ? `, ${dollars(shadow.cost)}` : ''}`
    : `challengers' share ${percent(share)}`;
  return paragraphs(
    lines(
      [bold(name), ': ', describeState(rollout)],
      dim(`${count(units, 'unit')} · ${reach} · started ${time(startedAt)} · ${id}`),
    ),
    summary,
    armsTable(rollout),
  );
}

function describeState({ state, alarm, shadow }: RolloutStatus): Text {
  const words = state.replace('-', ' ');
  const coloured = state === 'promoted' ? green(words) : state === 'rolled-back' ? red(words) : words;
  return [coloured, shadow && ' (shadow)', alarm && yellow(' (uneven split)')];
}

function armsTable({ arms }: RolloutStatus): Text {
  const rows = arms.flatMap((arm) => arm.metrics.map((report, index) => ({ arm: index === 0 && arm, report })));
  return table(rows, [
    { title: 'VERSION', cell: ({ arm }) => arm && `${arm.version} ${roleOf(arm)}` },
    { title: 'UNITS', cell: ({ arm }) => arm && whole(arm.units), align: 'right' },
    { title: 'METRIC', cell: ({ report }) => describeMetric(report) },
    { title: 'MEAN', cell: ({ report }) => known(report.mean, formatOf(report.metric)), align: 'right' },
    { title: 'DIFFERENCE', cell: ({ report }) => describeDifference(report), optional: true },
    { title: 'VERDICT', cell: ({ report }) => describeVerdict(report) },
  ]);
}

function describeMetric({ metric, role, kind }: MetricReport): Text {
  const reading = kind === 'praise' ? ' (runs with praise)' : ' (runs with no complaint)';
  return [role === 'primary' ? bold(metric) : metric, kind !== 'scores' && dim(reading)];
}

function roleOf({ role, dropped }: ArmReport): string {
  return dropped ? '(dropped)' : `(${role})`;
}

function formatOf(metric: string): (mean: number) => string {
  if (metric === 'latency') return duration;
  if (metric === 'cost') return dollars;
  return metric === 'retries' ? (mean) => mean.toFixed(2) : percent;
}

export function describeDifference({ metric, difference, low, high, relative }: MetricReport): Text {
  if (difference === null) return undefined;
  const isCount = metric === 'retries';
  const signed = (value: number): string =>
    (value < 0 ? '' : '+') + (isCount ? value.toFixed(2) : (value * 100).toFixed(1));
  const unit = relative ? '%' : !isCount && ' points';
  return [signed(difference), unit, low !== null && high !== null && dim(` (${signed(low)} to ${signed(high)})`)];
}

function describeVerdict({ verdict }: MetricReport): Text {
  return verdict === 'better' ? green(verdict) : verdict === 'worse' ? red(verdict) : verdict;
}
