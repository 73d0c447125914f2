import { count, whole } from '../../data/index.js';
import type { ArmReport, MetricReport, RolloutOptions, RolloutStatus } from '../../rollout/index.js';
import type { Authorship, VersionSelector } from '../../store/index.js';
import { type Cli, UsageError } from '../cli.js';
import { dollars, duration, known, percent, time } from '../output/format.js';
import { bold, dim, green, lines, paragraphs, red, type Text, table, yellow } from '../output/text.js';
import { collect } from '../pages.js';

interface StartOptions extends Omit<RolloutOptions, 'version' | 'versions' | 'auto'>, Authorship {
  version?: VersionSelector[];
  autoPromote?: boolean;
  autoRollback: boolean;
  force?: boolean;
}

interface SteerOptions extends Authorship {
  id?: string;
}

export async function start(
  cli: Cli,
  name: string,
  challengers: VersionSelector[],
  options: StartOptions,
): Promise<void> {
  const { share, metric, guardrails, feedbackWindow, maxUnits, maxDays, force, note } = options;
  const versions = [...challengers, ...(options.version ?? [])];
  if (versions.length === 0) throw new UsageError('Name the version to try, as in `cuecard rollout start grader 2`.');
  const auto = { promote: options.autoPromote, rollback: options.autoRollback };
  const plan = { versions, share, metric, guardrails, feedbackWindow, maxUnits, maxDays, auto };
  printRollout(cli, await (await cli.engine()).rollouts.start(name, { ...plan, force, note }));
}

export async function status(cli: Cli, name: string | undefined, { id }: { id?: string }): Promise<void> {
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
}

export async function share(cli: Cli, name: string, fraction: number, { id, note }: SteerOptions): Promise<void> {
  printRollout(cli, await (await cli.engine()).rollouts.share(name, fraction, { id, note }));
}

export async function stop(cli: Cli, name: string, { id, note }: SteerOptions): Promise<void> {
  printRollout(cli, await (await cli.engine()).rollouts.stop(name, { id, note }));
}

function printRollout(cli: Cli, rollout: RolloutStatus): void {
  cli.result(rollout, () => describeRollout(rollout));
}

function describeRollout(rollout: RolloutStatus): Text {
  const { name, id, units, share, summary, startedAt } = rollout;
  return paragraphs(
    lines(
      [bold(name), ': ', describeState(rollout)],
      dim(`${count(units, 'unit')} · challengers' share ${percent(share)} · started ${time(startedAt)} · ${id}`),
    ),
    summary,
    armsTable(rollout),
  );
}

function describeState({ state, alarm }: RolloutStatus): Text {
  const words = state.replace('-', ' ');
  const coloured = state === 'promoted' ? green(words) : state === 'rolled-back' ? red(words) : words;
  return [coloured, alarm && yellow(' (uneven split)')];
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
