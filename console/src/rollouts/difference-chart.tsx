import { ChartLine } from 'lucide-react';
import type { ReactNode } from 'react';
import type { RolloutReport } from '../api/index.js';
import { useView } from '../browser/index.js';
import { BandChart } from '../charts/index.js';
import { Empty, Section, Segments } from '../ui/index.js';
import { HOUR, whole } from '../wording/index.js';
import { formatDifference, goalName } from './verdicts.js';

const moments = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
});

export function DifferenceChart({ report }: { report: RolloutReport }): ReactNode {
  const { history, arms, metric, control } = report;
  const span = (history.at(-1)?.at ?? 0) - (history[0]?.at ?? 0);
  const [{ axis = span < HOUR ? 'units' : 'time' }, setView] = useView();
  const goal = arms[1]?.metrics[0];
  const series = arms.slice(1).map(({ version }) => ({
    name: `Version ${version}`,
    points: history.flatMap(({ at, units, arms: standings }) => {
      const standing = standings.find((arm) => arm.version === version);
      return standing?.difference == null
        ? []
        : { ...standing, x: axis === 'time' ? at : units, y: standing.difference };
    }),
  }));

  // The first intervals are vast, and would flatten the part that matters.
  const recent = series.flatMap(({ points }) => points.slice(points.length / 2));
  const reach = Math.max(0.01, ...recent.flatMap(({ y, low, high }) => [y, low ?? 0, high ?? 0].map(Math.abs)));
  const step = 10 ** Math.floor(Math.log10(reach));
  const isRate = !goal?.relative && metric !== 'retries';
  const limit = Math.min(Math.ceil((1.1 * reach) / step) * step, isRate ? 1 : Infinity);

  return (
    <Section
      title={`Difference in ${goalName(report, metric).replace(/^./, (letter) => letter.toLowerCase())}`}
      hint="The true difference very likely lies inside the band. Once the band clears the dashed line, it is not chance."
      actions={
        <Segments
          label="Plot against"
          value={axis}
          options={[
            ['time', 'Time'],
            ['units', 'Units'],
          ]}
          onChange={(next) => setView({ axis: next })}
        />
      }
    >
      {goal && series.some(({ points }) => points[0]?.x !== points.at(-1)?.x) ? (
        <BandChart
          label={`The difference from version ${control}, with its interval`}
          series={series}
          baseline={`Version ${control}`}
          range={[-limit, limit]}
          formatX={axis === 'time' ? moments.format : whole}
          formatY={(value) => formatDifference(goal, value)}
        />
      ) : (
        <Empty framed icon={ChartLine} title="Too little to plot">
          A line needs two measurements. The table below has the latest.
        </Empty>
      )}
    </Section>
  );
}
