import type { ReactNode } from 'react';
import { Area, CartesianGrid, ComposedChart, Line, ReferenceLine, Tooltip, XAxis, YAxis } from 'recharts';
import { ticksFor } from './axis.js';

interface Point {
  x: number;
  y: number | null;
  low: number | null;
  high: number | null;
}

export interface Series {
  name: string;
  points: Point[];
}

interface Props {
  /** What the chart shows, for those who cannot see it. */
  label: string;
  series: Series[];
  formatX(x: number): string;
  formatY(y: number | null): string;
  /** Draws a line at zero, with this name. */
  baseline?: string;
  /** The values to show. Bands that reach further are cut off. */
  range?: [number, number];
  /** The most that a value can be, such as 1 for a share. */
  ceiling?: number;
  /** The distance between points. With it, a line breaks where one is missing. */
  step?: number;
}

const COLOURS = 5;
const colour = (index: number): string => `var(--series-${index % COLOURS})`;
const AXIS = { tickLine: false, axisLine: false, tickMargin: 8, tick: { fill: 'var(--faint)' } };

/** Lines, each inside the band of its interval. */
export function BandChart({ label, series, formatX, formatY, baseline, range, ceiling, step }: Props): ReactNode {
  const byX = series.map(({ points }) => new Map(points.map((point) => [point.x, point])));
  const given = [...new Set(byX.flatMap((points) => [...points.keys()]))].sort((a, b) => a - b);
  const xs = step ? evenly(given, step) : given;
  const rows = xs.map((x) => ({ x, points: byX.map((points) => points.get(x)) }));
  type Row = (typeof rows)[number];
  const every = Math.ceil(xs.length / 8);
  const values = series.flatMap(({ points }) => points.flatMap(({ y, low, high }) => [y, low, high]));
  const ticks = range
    ? [0, 1, 2, 3, 4].map((quarter) => range[0] + (quarter * (range[1] - range[0])) / 4)
    : ticksFor(
        values.filter((value) => value !== null),
        ceiling,
      );

  const tip = (x: unknown): ReactNode => (
    <div className="chart-tip">
      <strong>{formatX(Number(x))}</strong>
      {series.map(({ name }, index) => {
        const point = byX[index]?.get(Number(x));
        return (
          point && (
            <div key={name}>
              <Swatch index={index} />
              {name}: {formatY(point.y)}{' '}
              <span className="faint">
                ({formatY(point.low)} to {formatY(point.high)})
              </span>
            </div>
          )
        );
      })}
    </div>
  );

  return (
    <figure className="card chart">
      <figcaption className="row">
        {series.map(({ name }, index) => (
          <span key={name}>
            <Swatch index={index} />
            {name}
          </span>
        ))}
        {baseline && <span>╌ {baseline}</span>}
      </figcaption>
      <ComposedChart responsive width="100%" height={260} data={rows} aria-label={label} margin={{ top: 8, right: 16 }}>
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis
          {...AXIS}
          dataKey="x"
          type="number"
          domain={['dataMin', 'dataMax']}
          ticks={xs.filter((_, at) => at % every === 0)}
          minTickGap={32}
          tickFormatter={formatX}
        />
        <YAxis
          {...AXIS}
          width="auto"
          domain={[Math.min(...ticks), Math.max(...ticks)]}
          ticks={ticks}
          allowDataOverflow={Boolean(range)}
          tickFormatter={formatY}
        />
        <Tooltip
          isAnimationActive={false}
          cursor={{ stroke: 'var(--line-strong)' }}
          content={({ active, label: x }) => active && tip(x)}
        />
        {baseline && <ReferenceLine y={0} stroke="var(--faint)" strokeDasharray="4 4" ifOverflow="extendDomain" />}
        {series.map(({ name }, index) => (
          <Area
            key={name}
            dataKey={({ points }: Row) => bandOf(points[index])}
            stroke="none"
            fill={colour(index)}
            fillOpacity={0.13}
            activeDot={false}
            isAnimationActive={false}
          />
        ))}
        {series.flatMap(({ name }, index) =>
          // A band needs two points, so one that stands alone gets a bar.
          rows.map(({ x, points }, at) => {
            const band = bandOf(points[index]);
            const joined = [at - 1, at + 1].some((next) => bandOf(rows[next]?.points[index]));
            if (!band || joined) return null;
            const segment = [
              { x, y: band[0] },
              { x, y: band[1] },
            ] as const;
            return (
              <ReferenceLine
                key={`${name} ${x}`}
                segment={segment}
                stroke={colour(index)}
                strokeWidth={10}
                strokeOpacity={0.13}
                ifOverflow="hidden"
              />
            );
          }),
        )}
        {series.map(({ name, points }, index) => (
          <Line
            key={name}
            dataKey={(row: Row) => row.points[index]?.y}
            stroke={colour(index)}
            strokeWidth={2}
            dot={points.length < 32 && { r: 2, fill: colour(index) }}
            isAnimationActive={false}
          />
        ))}
      </ComposedChart>
    </figure>
  );
}

function evenly(sorted: readonly number[], step: number): number[] {
  const [first = 0] = sorted;
  const last = sorted.at(-1) ?? 0;
  return Array.from({ length: (last - first) / step + 1 }, (_, index) => first + index * step);
}

function bandOf(point: Point | undefined): [number, number] | null {
  return point?.low == null || point.high === null ? null : [point.low, point.high];
}

function Swatch({ index }: { index: number }): ReactNode {
  return <span className="swatch" style={{ background: colour(index) }} />;
}
