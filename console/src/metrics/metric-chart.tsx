import { ChartLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { liveVersion, type PromptEntry, type SeriesPoint, useRead } from '../api/index.js';
import { useView } from '../browser/index.js';
import { BandChart, type Series } from '../charts/index.js';
import { PRODUCTION } from '../scope/index.js';
import { Empty, Loaded, Section, SelectField } from '../ui/index.js';
import { DAY, HOUR, PERIODS, percent, startOf } from '../wording/index.js';
import { feedbackGauge, type Gauge } from './measures.js';

export const MOST_VERSIONS = 5;
const hours = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' });
const { timeZone } = hours.resolvedOptions();
const days = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** What to ask the statistics for, to cover a period. */
export function rangeOf(period: string): { since?: number; step: 'hour' | 'day'; timeZone: string } {
  const start = startOf(period);
  // Statistics come in whole hours, and the hour that the period starts in holds older runs too.
  return { since: start && start + HOUR, step: period === '1d' ? 'hour' : 'day', timeZone };
}

export function describeChart(): string {
  return `The shaded band is where the true value very likely lies (95%). Times are yours (${timeZone}).`;
}

interface Props {
  points: readonly SeriesPoint[];
  step: 'hour' | 'day';
  versions: readonly number[];
  gauge: Gauge;
}

/** One measure over time, with a line for each version. */
export function MetricChart({ points, step, versions, gauge }: Props): ReactNode {
  return (
    <BandChart
      label={`${gauge.label} over time, for each version`}
      series={versions.map((version) => seriesOf(step === 'hour' ? points : points.map(onItsDate), version, gauge))}
      formatX={(step === 'hour' ? hours : days).format}
      formatY={gauge.format}
      ceiling={gauge.format === percent ? 1 : undefined}
      step={step === 'hour' ? HOUR : DAY}
    />
  );
}

/** A scorer's scores, for the live version and the newest others that have any. */
export function ScoreChart({ entry, name }: { entry: PromptEntry; name: string }): ReactNode {
  const [{ period = '30d' }] = useView();
  const range = rangeOf(period);
  const series = useRead('GET /stats/series', { name: entry.name, environment: PRODUCTION, ...range });
  const gauge = { ...feedbackGauge(name), label: `The score “${name}”` };
  const live = liveVersion(entry)?.version;
  const scored = new Set(series.data?.filter((point) => gauge.read(point)?.n).map(({ version }) => version));
  const versions = [...scored].sort((a, b) => Number(b === live) - Number(a === live) || b - a).slice(0, MOST_VERSIONS);
  return (
    <Section
      title={`Its scores, by ${range.step}`}
      hint={`${describeChart()}${scored.size > versions.length ? ' Older versions are left out.' : ''}`}
      actions={<PeriodField value={period} />}
    >
      <Loaded query={series}>
        {(points) =>
          versions.length > 0 ? (
            <MetricChart
              points={points}
              step={range.step}
              versions={versions.toSorted((a, b) => a - b)}
              gauge={gauge}
            />
          ) : (
            <Empty framed icon={ChartLine} title="No scores in this period">
              They come as the application calls this prompt. Runs from before the judge was set up are not scored.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

/** Local days differ in length, so each is plotted at its date's midnight in UTC. */
function onItsDate(point: SeriesPoint): SeriesPoint {
  const day = new Date(point.at);
  return { ...point, at: Date.UTC(day.getFullYear(), day.getMonth(), day.getDate()) };
}

function seriesOf(points: readonly SeriesPoint[], version: number, { read }: Gauge): Series {
  return {
    name: `Version ${version}`,
    points: points
      .filter((point) => point.version === version)
      .map((point) => {
        const { estimate = null, low = null, high = null } = read(point) ?? {};
        // No metric here can be negative, though the interval of a small sample can reach there.
        return { x: point.at, y: estimate, low: low && Math.max(0, low), high };
      }),
  };
}

/** Chooses the period, which is kept in the address. */
export function PeriodField({ value }: { value: string }): ReactNode {
  const [, setView] = useView();
  return <SelectField bare label="Period" value={value} options={PERIODS} onChange={(period) => setView({ period })} />;
}
