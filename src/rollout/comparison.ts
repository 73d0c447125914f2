// Which units are compared. Why a change of share can restart the comparison is in docs/rules.md, "Rollouts".
import { type Moments, type Stratum, unspentAlpha } from '../stats/index.js';
import type { RolloutAggregates, Tally, UnitCount } from './types.js';

/** A range of epochs in which no unit counts twice: every unit of the first epoch, and the new units of the others. */
export interface Comparison {
  from: number;
  to: number;
}

/** A control and one challenger. */
export interface Pair {
  control: number;
  version: number;
}

const NOTHING: Moments = { n: 0, sum: 0, sumSq: 0 };
/** A comparison restarts in an epoch once this fraction of its units has come back in it. */
const RESTART_AT = 1 / 3;

/** Oldest first, so the last is the one in force. They depend on who called, and never on the results. */
export function comparisonsOf({ epochs, units }: RolloutAggregates): Comparison[] {
  const ended: Comparison[] = [];
  let from = 0;
  for (let epoch = 1; epoch < epochs.length; epoch++) {
    const earlier = countUnits(units.filter((count) => includes({ from, to: epoch - 1 }, count)));
    const returned = countUnits(units.filter((count) => count.epoch === epoch && count.returned));
    if (returned === 0 || returned < earlier * RESTART_AT) continue;
    ended.push({ from, to: epoch });
    from = epoch;
  }
  return [...ended, { from, to: Number.POSITIVE_INFINITY }];
}

/** The part of the data that the comparison in force counts. */
export function currentTally(aggregates: RolloutAggregates): Tally {
  return tallyOf(aggregates, comparisonsOf(aggregates).at(-1) as Comparison);
}

export function tallyOf({ units, cells }: Tally, comparison: Comparison): Tally {
  const counts = (count: UnitCount): boolean => includes(comparison, count);
  return { units: units.filter(counts), cells: cells.filter(counts) };
}

function includes({ from, to }: Comparison, { epoch, returned }: UnitCount): boolean {
  return epoch === from || (epoch > from && epoch <= to && !returned);
}

/** The error rate that is left for the next comparison, once the one with this tally has ended. */
export function alphaAfter(ended: Tally, pair: Pair, alpha: number): number {
  const counts = ended.units.map((count) => ({ ...NOTHING, ...count }));
  let information = 0;
  for (const { control: a, challenger: b } of strataOf(counts, pair)) information += (a.n * b.n) / (a.n + b.n || 1);
  return unspentAlpha(information, alpha);
}

/** Adds up each arm's moments by epoch. */
export function strataOf(cells: readonly (UnitCount & Moments)[], { control, version }: Pair): Stratum[] {
  const strata: Stratum[] = [];
  for (const cell of cells) {
    if (cell.version !== control && cell.version !== version) continue;
    while (strata.length <= cell.epoch) strata.push({ control: NOTHING, challenger: NOTHING });
    const stratum = strata[cell.epoch] as Stratum;
    const arm = cell.version === control ? 'control' : 'challenger';
    stratum[arm] = addMoments(stratum[arm], cell);
  }
  return strata;
}

/** The moments of one metric over all of a tally's epochs, for one version or for all. */
export function metricMoments({ cells }: Tally, metric: string, version?: number): Moments {
  return cells
    .filter((cell) => cell.metric === metric && (version ?? cell.version) === cell.version)
    .reduce(addMoments, NOTHING);
}

function addMoments(a: Moments, b: Moments): Moments {
  return { n: a.n + b.n, sum: a.sum + b.sum, sumSq: a.sumSq + b.sumSq };
}

/** The sum of counts, for one version or for all. */
export function countUnits(counts: readonly UnitCount[], version?: number): number {
  let total = 0;
  for (const count of counts) if (version === undefined || count.version === version) total += count.n;
  return total;
}

/** How many different units there are. */
export function distinctUnits({ units }: Tally): number {
  return countUnits(units.filter(({ returned }) => !returned));
}
