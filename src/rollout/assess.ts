import { type Contrast, contrast, sampleRatioAlarm } from '../stats/index.js';
import { comparePairs } from './assess-pairs.js';
import { shareOf } from './assign.js';
import { alphaAfter, comparisonsOf, countUnits, metricMoments, strataOf, tallyOf } from './comparison.js';
import { feedbackCells, feedbackKindOf, responseRate, responseStrata, windowNeeded } from './feedback.js';
import type { Finding, MetricTest } from './finding.js';
import { describeMetric, FALLBACK, isSignal, OVERRIDDEN, RUN_WEIGHT } from './metrics.js';
import { RARE_FEEDBACK, UNITS_TO_CONCLUDE } from './plan.js';
import type { MetricCell, RolloutAggregates, RolloutPlan, Tally, Verdict } from './types.js';

export interface Assessment {
  version: number;
  primary: Finding;
  guardrails: Finding[];
  /** Whether both arms mostly ran on their own models. If not, the figures are those of some other model. */
  ownModels: boolean;
}

/** The data of one comparison. */
interface Data {
  all: Tally;
  settled: Tally;
}

export const UNITS_TO_ROLL_BACK = 10;
const ALPHA = 0.05;
const RATIO_ALPHA = 0.001;
/** A unit's mean over several runs is nearer to normal than one run is, so fewer such units are enough. */
export const RETURNING = { units: 80, runs: 4 };
/** Where complaints or praise are rarer than this, margins and tolerances shrink with them. */
const COMMON_RATE = 0.06;
/** Rare feedback that is worse by this many standard errors holds up a promotion. */
const HARM_ERRORS = 0.5;

/**
 * The error rate is split over the challengers that started, so dropping one never loosens the test for the rest.
 * With `growth`, it is what that many times the data would show, if it had the same means and spread.
 */
export function assess(plan: RolloutPlan, aggregates: RolloutAggregates, version: number, growth = 1): Assessment {
  const { control, metric, guardrails } = plan;
  const alpha = ALPHA / plan.challengers.length;
  const settled = settledTally(plan, aggregates);
  const data = comparisonsOf(aggregates).map((it) => ({ all: tallyOf(aggregates, it), settled: tallyOf(settled, it) }));
  const { all } = data.at(-1) as Data;
  return {
    version,
    primary: compareMetric(plan, data, { control, version, metric, alpha, growth }),
    guardrails: guardrails.map((guardrail) =>
      compareMetric(plan, data, { control, version, ...guardrail, alpha: alpha / guardrails.length, growth }),
    ),
    ownModels: [control, version].every((arm) => runShare(all, FALLBACK, arm) + runShare(all, OVERRIDDEN, arm) < 0.5),
  };
}

/** The comparison in force gives the verdict, but harm that an earlier one shows still counts. */
function compareMetric(plan: RolloutPlan, data: readonly Data[], test: MetricTest): Finding {
  if (plan.shadow) return comparePairs(plan, (data[0] as Data).all, test);
  let { alpha } = test;
  for (const ended of data.slice(0, -1)) {
    const finding = compare(plan, ended, { ...test, alpha, growth: 1 });
    if (finding.verdict === 'worse') return finding;
    alpha = alphaAfter(ended.all, test, alpha);
  }
  return compare(plan, data.at(-1) as Data, { ...test, alpha });
}

function compare(plan: RolloutPlan, data: Data, test: MetricTest): Finding {
  const { metric, alpha, control, version, growth } = test;
  const { sign, varianceFloor, optional } = describeMetric(metric, plan.costReference);
  const isFeedback = !isSignal(metric);
  const isScored = plan.scorers?.includes(metric);
  const settled = isScored ? data.all : data.settled;
  const kind = isFeedback && !isScored ? feedbackKindOf(data.all, metric, test) : 'scores';
  const rate = (arm: number): number => (isFeedback ? responseRate(data.all, metric, arm) : 1);
  const scale = kind === 'scores' ? 1 : Math.min(1, rate(control) / COMMON_RATE);
  const tolerance = (test.tolerance ?? 0) * scale;
  const weight = Math.max(
    ...[control, version].map((arm) => valueWeight(data.all, arm, kind === 'scores' ? rate(arm) : 1)),
  );
  // The variance floor allows for failures not seen yet. One failure moves the mean of a unit with many runs less.
  const measure = (tally: Tally, readAs = kind): Contrast =>
    contrast(strataOf(grown(feedbackCells(tally, metric, readAs), growth), test), alpha, varianceFloor * weight);

  const all = measure(data.all);
  const open: Finding = { metric, kind, ...described(all), verdict: 'open' };
  if (all.units >= UNITS_TO_ROLL_BACK && sign * all.estimate + all.radius < -tolerance)
    return { ...open, verdict: 'worse' };
  if (optional && test.tolerance !== undefined && all.units === 0) return { ...open, verdict: 'unknown' };

  if (isFeedback) {
    const response = contrast(responseStrata(settled, metric, test), alpha, varianceFloor);
    if (kind === 'scores' && Math.abs(response.estimate) > response.radius) return { ...open, uneven: true };
    const isRare = Math.max(rate(control), rate(version)) < RARE_FEEDBACK;
    if (test.optional && isRare && response.units * growth >= RETURNING.units) {
      // Scores cannot be compared while one arm has none, but the number of complaints can.
      if (![all, measure(data.all, 'complaints')].some(pointsToHarm)) open.verdict = 'unknown';
    }
    open.windowNeeded = windowNeeded(settled, metric);
    if (open.windowNeeded !== undefined) return open;
  }

  const firm = isFeedback ? measure(settled) : all;
  const gain = sign * firm.estimate;
  const shown = (verdict: Verdict): Finding => ({ ...open, ...described(firm), verdict });
  if (test.tolerance !== undefined) return gain - firm.radius > -tolerance ? shown('safe') : open;
  if (firm.units < (weight <= 1 / RETURNING.runs ? RETURNING.units : UNITS_TO_CONCLUDE)) return open;
  if (gain > firm.radius) return shown('better');
  return Math.abs(gain) + firm.radius < plan.margin * scale ? shown('same') : open;
}

/** Far less than proof, since it only delays a promotion. Feedback is better when it is higher. */
function pointsToHarm({ estimate, standardError }: Contrast): boolean {
  return estimate < -HARM_ERRORS * standardError;
}

function described({ estimate, radius, units }: Contrast): Pick<Finding, 'difference' | 'interval'> {
  return { difference: { estimate, units }, interval: () => [estimate - radius, estimate + radius] };
}

function grown(cells: MetricCell[], growth: number): MetricCell[] {
  if (growth === 1) return cells;
  return cells.map((cell) => ({ ...cell, n: cell.n * growth, sum: cell.sum * growth, sumSq: cell.sumSq * growth }));
}

/** How much one value weighs in a unit's mean, when `rate` of the runs have one. A small arm is given no credit for it. */
function valueWeight(tally: Tally, version: number, rate: number): number {
  const { n, sum } = metricMoments(tally, RUN_WEIGHT, version);
  return n < RETURNING.units ? 1 : Math.min(1, sum / n / rate);
}

/** The fraction of a version's runs that `FALLBACK` or `OVERRIDDEN` marks, with each unit weighing the same. */
export function runShare(tally: Tally, mark: string, version: number): number {
  const { n, sum } = metricMoments(tally, mark, version);
  return sum / Math.max(1, n, countUnits(tally.units, version));
}

/** The data that has had its time to arrive. Early feedback is not a fair sample: complaints come at their own pace. */
export function settledTally(plan: RolloutPlan, aggregates: RolloutAggregates): Tally {
  return plan.feedbackWindow === 0 ? aggregates : (aggregates.settled ?? { units: [], cells: [] });
}

/**
 * Whether some challenger has too many or too few units for its share, which means that records are being lost.
 * After a restart it also asks that of the units that came back, since a version may have driven its own away.
 */
export function hasSampleRatioMismatch(plan: RolloutPlan, aggregates: RolloutAggregates): boolean {
  if (plan.shadow) return false;
  const { epochs, units } = aggregates;
  const restarts = comparisonsOf(aggregates).slice(1);
  const samples = [units.filter(({ returned }) => !returned), ...restarts.map((it) => tallyOf(aggregates, it).units)];
  return plan.challengers.some((version) =>
    samples.some((sample) => {
      const splits = epochs.map((split) => {
        const inEpoch = sample.filter(({ epoch }) => epoch === split.epoch);
        return { share: shareOf(split, version), total: countUnits(inEpoch), observed: countUnits(inEpoch, version) };
      });
      return sampleRatioAlarm(splits, RATIO_ALPHA / plan.challengers.length);
    }),
  );
}

/** The challengers that have not been dropped. */
export function runningChallengers(plan: RolloutPlan, { epochs }: RolloutAggregates): number[] {
  return epochs.at(-1)?.arms.map(({ version }) => version) ?? plan.challengers;
}
