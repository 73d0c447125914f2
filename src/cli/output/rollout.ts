import { count, whole } from '../../data/index.js';
import type { ArmReport, MetricReport, RolloutStatus } from '../../rollout/index.js';
import { dollars, duration, known, percent, time } from './format.js';
import { table } from './table.js';
import { bold, dim, green, lines, paragraphs, red, type Text, yellow } from './text.js';

export function describeRollout(rollout: RolloutStatus): Text {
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

export function describeState({ state, alarm }: RolloutStatus): Text {
  const words = state.replace('-', ' ');
  const coloured = state === 'promoted' ? green(words) : state === 'rolled-back' ? red(words) : words;
  return [coloured, alarm && yellow(' (uneven split)')];
}

function armsTable({ arms }: RolloutStatus): Text {
  const rows = arms.flatMap((arm) => arm.metrics.map((report, index) => ({ arm: index === 0 && arm, report })));
  return table(rows, [
    { title: 'VERSION', cell: ({ arm }) => arm && `${arm.version} ${roleOf(arm)}` },
    { title: 'UNITS', cell: ({ arm }) => arm && whole(arm.units), align: 'right' },
    { title: 'METRIC', cell: ({ report }) => (report.role === 'primary' ? bold(report.metric) : report.metric) },
    { title: 'MEAN', cell: ({ report }) => known(report.mean, formatOf(report.metric)), align: 'right' },
    { title: 'DIFFERENCE', cell: ({ report }) => describeDifference(report), optional: true },
    { title: 'VERDICT', cell: ({ report }) => describeVerdict(report) },
  ]);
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
