import { ChartLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { liveVersion, type PromptEntry, type SeriesPoint, useRead, type VersionStats } from '../api/index.js';
import { useView } from '../browser/index.js';
import { BandChart, type Series } from '../charts/index.js';
import { type Column, Empty, FilterField, Loaded, Section, SelectField, Table } from '../ui/index.js';
import { count, DAY, HOUR, PERIODS, startOf } from '../wording/index.js';
import { type Gauge, gaugesOf } from './measures.js';

const MOST_VERSIONS = 5;
const hours = new Intl.DateTimeFormat(undefined, { hour: 'numeric', minute: '2-digit' });
const { timeZone } = hours.resolvedOptions();
const days = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function MetricsTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const { name } = entry;
  const [{ period = '30d', metric, environment }, setView] = useView();
  const start = startOf(period);
  // Statistics come in whole hours, and the hour that the period starts in holds older runs too.
  const since = start && start + HOUR;
  const step = period === '1d' ? 'hour' : 'day';
  const stats = useRead('GET /stats', { name, since, environment });
  const series = useRead('GET /stats/series', { name, since, step, timeZone, environment });
  const all = stats.data?.versions ?? [];
  const live = liveVersion(entry)?.version;
  const liveHasRuns = all.some(({ version }) => version === live);
  const newest = all.filter(({ version }) => version !== live).slice(Number(liveHasRuns) - MOST_VERSIONS);
  const versions = all.filter((it) => it.version === live || newest.includes(it));
  const gauges = gaugesOf(versions);
  const gauge = gauges.find(({ id }) => id === metric) ?? gauges[0];
  const notes = [
    all.length > versions.length &&
      `${liveHasRuns ? 'The live version and the' : 'The'} newest ${newest.length} of ${all.length} versions with runs.`,
    live && all.length > 0 && !liveHasRuns && `Version ${live} is live, and has no runs in this period.`,
    versions.some(({ simulated }) => simulated > 0) &&
      (versions.every(({ runs, simulated }) => simulated === runs)
        ? 'These are runs of a simulated model.'
        : 'Beside real runs, simulated ones are left out.'),
  ];

  return (
    <>
      <div className="toolbar">
        {gauge && (
          <SelectField
            bare
            label="Metric"
            value={gauge.id}
            options={gauges.map(({ id, label }) => [id, label])}
            onChange={(id) => setView({ metric: id })}
          />
        )}
        <SelectField
          bare
          label="Period"
          value={period}
          options={PERIODS}
          onChange={(next) => setView({ period: next })}
        />
        <FilterField label="Environment" value={environment} onChange={(text) => setView({ environment: text })} />
        <span className="hint">{notes.filter(Boolean).join(' ')}</span>
      </div>
      <Loaded query={stats}>
        {() =>
          gauge ? (
            <div className="pad measure stack loose">
              <Section
                title={`${gauge.label}, by ${step}`}
                hint={`The shaded band is where the true value very likely lies (95%). ${describeTimes()}`}
              >
                <Loaded query={series}>
                  {(points) => (
                    <BandChart
                      label={`${gauge.label} over time, for each version`}
                      series={versions.map(({ version }) =>
                        seriesOf(step === 'hour' ? points : points.map(onItsDate), version, gauge),
                      )}
                      formatX={(step === 'hour' ? hours : days).format}
                      formatY={gauge.format}
                      step={step === 'hour' ? HOUR : DAY}
                    />
                  )}
                </Loaded>
              </Section>
              <Section
                title="Versions side by side"
                hint="Versions that ran at different times met different inputs. A rollout is the fair test."
              >
                <Table
                  framed
                  label="Metrics by version"
                  rows={gauges}
                  columns={[{ title: 'Metric', kind: 'lead', cell: ({ label }) => label }, ...versions.map(columnOf)]}
                />
              </Section>
            </div>
          ) : (
            <Empty icon={ChartLine} title="No runs in this period">
              Metrics appear once an application calls this prompt. Try a longer period.
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function describeTimes(): string {
  const midnight = new Date().setHours(0, 0, 0, 0);
  const start = Math.ceil(midnight / HOUR) * HOUR;
  return `Times are yours (${timeZone})${start === midnight ? '' : `, and a day starts at ${hours.format(start)}`}.`;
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

function columnOf(stats: VersionStats): Column<Gauge> {
  return {
    title: `Version ${stats.version} · ${count(stats.runs, 'run')}`,
    kind: 'number',
    cell({ read, format }) {
      const { estimate, low, high } = read(stats) ?? {};
      return (
        <>
          {format(estimate)}
          {low != null && (
            <span className="hint clip">
              {format(Math.max(0, low))} to {format(high)}
            </span>
          )}
        </>
      );
    },
  };
}
