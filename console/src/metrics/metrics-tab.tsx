import { ChartLine } from 'lucide-react';
import type { ReactNode } from 'react';
import { useOutletContext } from 'react-router';
import { type PromptEntry, useRead, type VersionStats } from '../api/index.js';
import { useView } from '../browser/index.js';
import { servedVersion, useScope } from '../scope/index.js';
import { type Column, Empty, Loaded, Section, SelectField, Table } from '../ui/index.js';
import { count } from '../wording/index.js';
import { type Gauge, gaugesOf } from './measures.js';
import { describeChart, MetricChart, PeriodField, rangeOf } from './metric-chart.js';
import { useChosenVersions, VersionChooser } from './version-chooser.js';

export function MetricsTab(): ReactNode {
  const entry = useOutletContext<PromptEntry>();
  const { name } = entry;
  const [{ period = '30d', metric }, setView] = useView();
  const scope = useScope();
  const { since, step, timeZone } = rangeOf(period);
  const stats = useRead('GET /stats', { name, since, ...scope });
  const series = useRead('GET /stats/series', { name, since, step, timeZone, ...scope });
  const all = stats.data?.versions ?? [];
  const live = servedVersion(entry, scope.environment)?.version;
  const numbers = all.map(({ version }) => version);
  const chosen = useChosenVersions(numbers, live);
  const versions = all.filter(({ version }) => chosen.includes(version));
  const gauges = gaugesOf(versions);
  const gauge = gauges.find(({ id }) => id === metric) ?? gauges[0];
  const notes = [
    scope.tenant && 'A tenant’s figures count only the runs that are still stored.',
    live && all.length > 0 && !numbers.includes(live) && `Version ${live} is live, and has no runs in this period.`,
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
        <PeriodField value={period} />
        <VersionChooser all={numbers} chosen={chosen} live={live} />
        <span className="hint">{notes.filter(Boolean).join(' ')}</span>
      </div>
      <Loaded query={stats}>
        {() =>
          gauge ? (
            <div className="pad measure stack loose">
              <Section title={`${gauge.label}, by ${step}`} hint={describeChart()}>
                <Loaded query={series}>
                  {(points) => <MetricChart points={points} step={step} versions={chosen} gauge={gauge} />}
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
