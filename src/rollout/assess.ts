import { type Contrast, contrast, type Moments, type Stratum, sampleRatioAlarm } from '../stats/index.js';
import { shareOf } from './assign.js';
import { describeMetric, FALLBACK, isSignal } from './metrics.js';
import { UNITS_TO_CONCLUDE } from './plan.js';
import type { RolloutAggregates, RolloutPlan, Tally, UnitCount, Verdict } from './types.js';

/** What the data shows of one challenger on one metric. */
export interface Finding {
  metric: string;
  /** Challenger minus control on the stored scale, from the data that the verdict rests on. */
  difference: Contrast;
  verdict: Verdict;
  /** Whether the arms differ in how often they get this feedback at all, so that their means cannot be compared. */
  uneven: boolean;
}

export interface Assessment {
  version: number;
  primary: Finding;
  guardrails: Finding[];
}

/** One metric of one challenger. Only a guardrail has a tolerance. */
interface MetricTest {
  version: number;
  metric: string;
  alpha: number;
  tolerance?: number;
}

export const UNITS_TO_ROLL_BACK = 10;
const ALPHA = 0.05;
const RATIO_ALPHA = 0.001;
const NOTHING: Moments = { n: 0, sum: 0, sumSq: 0 };

/** The error rate is split over the challengers that started, so dropping one never loosens the test for the rest. */
export function assess(plan: RolloutPlan, aggregates: RolloutAggregates, version: number): Assessment {
  const alpha = ALPHA / plan.challengers.length;
  return {
    version,
    primary: compareMetric(plan, aggregates, { version, metric: plan.metric, alpha }),
    guardrails: plan.guardrails.map(({ metric, tolerance }) =>
      compareMetric(plan, aggregates, { version, metric, alpha: alpha / plan.guardrails.length, tolerance }),
    ),
  };
}

function compareMetric(plan: RolloutPlan, aggregates: RolloutAggregates, test: MetricTest): Finding {
  const { metric, alpha, tolerance } = test;
  const { sign, varianceFloor, optional } = describeMetric(metric, plan.costReference);

  const all = contrast(strataOf(aggregates, plan.control, test), alpha, varianceFloor);
  if (all.units >= UNITS_TO_ROLL_BACK && sign * all.estimate + all.radius < -(tolerance ?? 0)) {
    return { metric, difference: all, verdict: 'worse', uneven: false };
  }

  let firm = all;
  let uneven = false;
  if (!isSignal(metric)) {
    const settled = settledTally(plan, aggregates);
    const strata = strataOf(settled, plan.control, test);
    const response = contrast(responseStrata(settled, plan.control, test), alpha, varianceFloor);
    firm = contrast(strata, alpha, varianceFloor);
    uneven = Math.abs(response.estimate) > response.radius;
  }

  const low = sign * firm.estimate - firm.radius;
  const high = sign * firm.estimate + firm.radius;
  let verdict: Verdict = 'open';
  if (tolerance !== undefined) {
    if (optional && all.units === 0) verdict = 'unknown';
    else if (low > -tolerance && !uneven) verdict = 'safe';
  } else if (firm.units >= UNITS_TO_CONCLUDE) {
    if (low > 0) verdict = uneven ? 'open' : 'better';
    else if (low > -plan.margin && high < plan.margin) verdict = 'same';
  }
  return { metric, difference: verdict === 'open' ? all : firm, verdict, uneven };
}

/** The data that has had its time to arrive. Early feedback is not a fair sample: complaints come at their own pace. */
export function settledTally(plan: RolloutPlan, aggregates: RolloutAggregates): Tally {
  return plan.feedbackWindow === 0 ? aggregates : (aggregates.settled ?? { units: [], cells: [] });
}

function strataOf({ cells }: Tally, control: number, { version, metric }: MetricTest): Stratum[] {
  const strata: Stratum[] = [];
  for (const cell of cells) {
    if (cell.metric !== metric) continue;
    if (cell.version === control) stratumAt(strata, cell.epoch).control = cell;
    else if (cell.version === version) stratumAt(strata, cell.epoch).challenger = cell;
  }
  return strata;
}

/** The strata of "gave any feedback": 1 for a unit with a value, and 0 for the others. */
function responseStrata(tally: Tally, control: number, test: MetricTest): Stratum[] {
  const strata = strataOf(tally, control, test);
  const responses: Stratum[] = [];
  for (const { version, epoch, n } of tally.units) {
    if (version !== control && version !== test.version) continue;
    const arm = version === control ? 'control' : 'challenger';
    const answered = Math.min(n, stratumAt(strata, epoch)[arm].n);
    stratumAt(responses, epoch)[arm] = { n, sum: answered, sumSq: answered };
  }
  return responses;
}

function stratumAt(strata: Stratum[], epoch: number): Stratum {
  while (strata.length <= epoch) strata.push({ control: NOTHING, challenger: NOTHING });
  return strata[epoch] as Stratum;
}

/** Whether some challenger has too many or too few units for its share, which means that records are being lost. */
export function hasSampleRatioMismatch(plan: RolloutPlan, { epochs, units }: RolloutAggregates): boolean {
  return plan.challengers.some((version) => {
    const splits = epochs.map((split) => {
      const inEpoch = units.filter(({ epoch }) => epoch === split.epoch);
      return { share: shareOf(split, version), total: countUnits(inEpoch), observed: countUnits(inEpoch, version) };
    });
    return sampleRatioAlarm(splits, RATIO_ALPHA / plan.challengers.length);
  });
}

/** The units of one version, or of all. */
export function countUnits(counts: readonly UnitCount[], version?: number): number {
  let total = 0;
  for (const count of counts) if (version === undefined || count.version === version) total += count.n;
  return total;
}

/** The part of a version's evidence that came from fallback models, from 0 to 1. */
export function fallbackShare({ units, cells }: Tally, version: number): number {
  const own = cells.filter((cell) => cell.metric === FALLBACK && cell.version === version);
  return own.reduce((total, { sum }) => total + sum, 0) / Math.max(1, countUnits(units, version));
}

/** The challengers that have not been dropped. */
export function runningChallengers(plan: RolloutPlan, { epochs }: RolloutAggregates): number[] {
  return epochs.at(-1)?.arms.map(({ version }) => version) ?? plan.challengers;
}
