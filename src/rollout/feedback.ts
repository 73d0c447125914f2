// Feedback is given for some runs only, so how often it comes can say as much as its value.
import { type Moments, type Stratum, squaredDeviations } from '../stats/index.js';
import { countUnits, metricMoments, type Pair, strataOf } from './comparison.js';
import { feedbackMeasures } from './metrics.js';
import type { FeedbackKind, MetricCell, Tally } from './types.js';

/** Scores that average no more than this in both arms are taken for complaints. */
const COMPLAINT = 0.1;
const PRAISE = 0.9;
/** Fewer units' scores can be all alike by chance. */
const UNITS_TO_TELL = 20;

/** Where the scores are all bad or all alike, only their number can tell the arms apart. */
export function feedbackKindOf(tally: Tally, metric: string, { control, version }: Pair): FeedbackKind {
  const arms = [control, version].map((arm) => metricMoments(tally, metric, arm)).filter(({ n }) => n > 0);
  const [mean, other = mean] = arms.map(({ n, sum }) => sum / n);
  if (mean === undefined || other === undefined || arms.reduce((units, { n }) => units + n, 0) < UNITS_TO_TELL)
    return 'scores';
  if (Math.max(mean, other) <= COMPLAINT) return 'complaints';
  const alike = Math.abs(mean - other) < 1e-6 && arms.every((arm) => squaredDeviations(arm) < 1e-6);
  if (alike && mean < 0.5) return 'complaints';
  return alike && mean >= PRAISE ? 'praise' : 'scores';
}

/**
 * One cell for each arm and epoch, with every unit in it. Scores are averaged over the units that gave any. Otherwise
 * silence has a value: a run with no complaint counts as 1, and a run with no praise as 0.
 */
export function feedbackCells(tally: Tally, metric: string, kind: FeedbackKind): MetricCell[] {
  const scored = tally.cells.filter((cell) => cell.metric === metric);
  if (kind === 'scores') return scored;
  const { given, low } = feedbackMeasures(metric);
  return tally.units.map((count) => {
    const find = (name: string): Moments | undefined =>
      tally.cells.find(
        (cell) =>
          cell.metric === name &&
          cell.version === count.version &&
          cell.epoch === count.epoch &&
          cell.returned === count.returned,
      );
    // Evidence that was stored without the measures by run is read as one run a unit.
    const scores = find(metric) ?? { n: 0, sum: 0, sumSq: 0 };
    if (kind === 'praise') return { ...(find(given) ?? { sum: scores.n, sumSq: scores.n }), ...count, metric };
    return { ...count, metric, ...fromOne({ ...(find(low) ?? fromOne(scores)), n: count.n }) };
  });
}

/** The moments of 1 − x. */
function fromOne({ n, sum, sumSq }: Moments): Moments {
  return { n, sum: n - sum, sumSq: n - 2 * sum + sumSq };
}

/** The strata of how often a run gets this feedback at all. */
export function responseStrata(tally: Tally, metric: string, pair: Pair): Stratum[] {
  return strataOf(feedbackCells(tally, metric, 'praise'), pair);
}

/** The fraction of a version's runs that got this feedback. */
export function responseRate(tally: Tally, metric: string, version: number): number {
  const cells = feedbackCells(tally, metric, 'praise');
  return metricMoments({ units: [], cells }, metric, version).sum / Math.max(1, countUnits(tally.units, version));
}

/** If most of this feedback came after its window: the window, in milliseconds, that would take nearly all of it. */
export function windowNeeded(settled: Tally, metric: string): number | undefined {
  const late = metricMoments(settled, feedbackMeasures(metric).late);
  if (2 * late.n <= Math.max(late.n, metricMoments(settled, metric).n)) return undefined;
  return late.sum / late.n + 2 * Math.sqrt(squaredDeviations(late) / late.n);
}
