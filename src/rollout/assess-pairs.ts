import { BOLD_STAKES, bettingInterval, isAbove, isBelow, STAKES } from '../stats/index.js';
import { metricMoments } from './comparison.js';
import type { Finding, MetricTest } from './finding.js';
import { describeMetric } from './metrics.js';
import { binPrefix, PREFERENCE, rangeOf, UNJUDGED, UNMEASURED_IN_SHADOW } from './pairs.js';
import type { RolloutPlan, ShadowProgress, Tally, Verdict } from './types.js';

/** A promotion needs every guardrail to be shown safe, so they need not share the error rate, and only one side matters. */
const SAFETY_BET = { alpha: 0.05, stakes: BOLD_STAKES };

/** Were they all failures, more answers with no score than this would be more than a guardrail tolerates. */
const MAX_UNSCORED = 0.03;

/** What a shadow's pairs show on one metric. */
export function comparePairs(plan: RolloutPlan, tally: Tally, test: MetricTest): Finding {
  const { metric, version, growth, tolerance } = test;
  const { sign, optional } = describeMetric(metric, plan.costReference);
  const range = rangeOf(metric);
  const prefix = binPrefix(metric);
  // From here on, higher is better.
  const gains = tally.cells
    .filter((cell) => cell.metric.startsWith(prefix))
    .map((cell) => ({ difference: sign * Number(cell.metric.slice(prefix.length)), units: cell.sum * growth }));
  const units = metricMoments(tally, metric, version).n * growth;
  const gain = gains.reduce((total, bin) => total + bin.difference * bin.units, 0) / (units || 1);
  // Pairs that wait for a person count as ties. That cannot change the sign of a gain, but it hides some of its size.
  const hidden = metric === PREFERENCE ? (metricMoments(tally, UNJUDGED).sum * growth) / (units || 1) : 0;
  const bet = { alpha: test.alpha / 2, stakes: STAKES };

  function verdict(): Verdict {
    if (UNMEASURED_IN_SHADOW.includes(metric)) return 'unknown';
    if (isBelow(gains, -(tolerance ?? 0) / range, bet)) return 'worse';
    if (tolerance !== undefined) {
      if (optional && units === 0) return 'unknown';
      return isAbove(gains, -tolerance / range, SAFETY_BET) ? 'safe' : 'open';
    }
    if (isAbove(gains, 0, bet)) return 'better';
    const margin = plan.margin / range - hidden;
    return margin > 0 && isAbove(gains, -margin, bet) && isBelow(gains, margin, bet) ? 'same' : 'open';
  }

  function interval(): [low: number, high: number] {
    const [least, most] = bettingInterval(gains, tolerance === undefined ? bet : SAFETY_BET);
    const low = range * (least < 0 ? Math.max(-1, least - hidden) : least);
    const high = range * (most > 0 ? Math.min(1, most + hidden) : most);
    return sign > 0 ? [low, high] : [-high, -low];
  }

  const difference = { estimate: sign * gain * range, units };
  return { metric, kind: 'scores', difference, interval, verdict: verdict() };
}

/** Why the pairs may not stand for what callers would get, if so. A win on them is then only recommended. */
export function whyUnrepresentative(progress: ShadowProgress): string | undefined {
  const { compared, unchecked, farSlower, skipped, unscored } = progress;
  if (Object.values(skipped).reduce((total, calls) => total + calls, 0) > compared) return 'Most calls were skipped';
  if (unchecked > MAX_UNSCORED * compared) return "The challenger was not held to the output schema's refinements";
  if (farSlower > compared / 2) return 'The challenger took over twice as long on most calls';
  if (unscored <= MAX_UNSCORED * (compared + unscored)) return undefined;
  return "The answers that got no score may be the challenger's worst";
}
