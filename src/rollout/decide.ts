import {
  type Assessment,
  assess,
  hasSampleRatioMismatch,
  runningChallengers,
  runShare,
  settledTally,
  UNITS_TO_ROLL_BACK,
} from './assess.js';
import { whyUnrepresentative } from './assess-pairs.js';
import { shareOf } from './assign.js';
import { countUnits, currentTally, distinctUnits, metricMoments } from './comparison.js';
import { feedbackCells } from './feedback.js';
import type { Finding } from './finding.js';
import { describeMetric, FALLBACK, isSignal, OVERRIDDEN, waitsForFeedback } from './metrics.js';
import { MIRRORED } from './pairs.js';
import { deadlineOf } from './plan.js';
import type { ArmReport, Decision, MetricReport, RolloutAggregates, RolloutPlan, Ruling, Tally } from './types.js';
import { describeRuling } from './wording.js';

/**
 * What to do with a rollout now, why, and on what evidence. It may be asked as often as one likes without raising the
 * error rate, and any process that sees the same aggregates gets the same answer.
 */
export function decide(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Decision {
  const ruling = applyRules(plan, aggregates, now);
  const arms = reportArms(plan, aggregates);
  return {
    ...ruling,
    reason: describeRuling(plan, ruling, { arms, ...aggregates }),
    evidence: { at: now, aggregates, arms },
  };
}

/** Only harm is acted on while scores are due, so that a slow worker or an outage delays a verdict and does not change it. */
export function applyRules(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Ruling {
  const ruling = firstMatchingRule(plan, aggregates, now);
  const { state, recommended, harmful, alarm } = ruling;
  const concludes = recommended === 'promote' || ['promoted', 'no-difference', 'inconclusive'].includes(state);
  if (!concludes || !aggregates.scores?.due) return ruling;
  if (now >= deadlineOf(plan)) return { action: 'end', state: 'inconclusive', harmful, alarm };
  return { action: 'continue', state: 'running', awaitsScores: true, harmful, alarm };
}

function firstMatchingRule(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Ruling {
  const arms = runningChallengers(plan, aggregates).map((version) => assess(plan, aggregates, version));
  const harmful = arms.filter(isHarmful).map(({ version }) => version);
  const alarm = aggregates.alarm || hasSampleRatioMismatch(plan, aggregates);

  if (harmful.length > 0 && plan.auto.rollback) {
    return harmful.length === arms.length
      ? { action: 'end', state: 'rolled-back', harmful, alarm }
      : { action: 'drop', state: 'running', harmful, alarm };
  }

  if (arms.every(({ version }) => isOverridden(aggregates, version)))
    return { action: 'end', state: 'stopped', harmful, alarm };

  const winners = alarm ? [] : arms.filter(isPromotable);
  const unproven = aggregates.scores?.unprovenJudges ?? [];
  const promoted =
    plan.auto.promote &&
    !unproven.includes(plan.metric) &&
    !(aggregates.shadow && whyUnrepresentative(aggregates.shadow))
      ? bestOf(
          plan,
          winners.filter((arm) => !plan.needsFeedback || hasSafeFeedback(arm, unproven)),
        )
      : undefined;
  if (promoted !== undefined) return { action: 'end', state: 'promoted', version: promoted, harmful, alarm };
  const version = bestOf(plan, winners);
  if (version !== undefined)
    return { action: 'continue', state: 'running', recommended: 'promote', version, harmful, alarm };
  if (harmful.length > 0) return { action: 'continue', state: 'running', recommended: 'roll-back', harmful, alarm };

  if (!alarm && arms.every(isSame)) {
    return { action: 'end', state: 'no-difference', harmful, alarm };
  }
  if (!alarm && hasReachedLimit(plan, aggregates, now)) return { action: 'end', state: 'inconclusive', harmful, alarm };
  return { action: 'continue', state: 'running', harmful, alarm };
}

function isHarmful({ primary, guardrails }: Assessment): boolean {
  return primary.verdict === 'worse' || guardrails.some(({ verdict }) => verdict === 'worse');
}

function isPromotable({ primary, guardrails, ownModels }: Assessment): boolean {
  return (
    ownModels &&
    primary.verdict === 'better' &&
    guardrails.every(({ verdict }) => verdict === 'safe' || verdict === 'unknown')
  );
}

function isSame({ primary, ownModels }: Assessment): boolean {
  return ownModels && primary.verdict === 'same';
}

/** Whether these findings call for anything but more data. */
export function isDecided(arms: readonly Assessment[]): boolean {
  return arms.some((arm) => isHarmful(arm) || isPromotable(arm)) || arms.every(isSame);
}

function hasSafeFeedback({ guardrails }: Assessment, unprovenJudges: readonly string[]): boolean {
  return guardrails.some(
    ({ metric, verdict }) => !isSignal(metric) && !unprovenJudges.includes(metric) && verdict === 'safe',
  );
}

/** Whether a challenger changes only the model, and nearly all of its callers bring their own. */
function isOverridden(tally: Tally, version: number): boolean {
  const { n, sum } = metricMoments(tally, OVERRIDDEN, version);
  return n >= UNITS_TO_ROLL_BACK && sum >= 0.9 * n;
}

function bestOf(plan: RolloutPlan, arms: readonly Assessment[]): number | undefined {
  if (arms.length === 0) return undefined;
  const { sign } = describeMetric(plan.metric, plan.costReference);
  const gain = ({ primary }: Assessment): number => sign * primary.difference.estimate;
  return arms.reduce((best, arm) => (gain(arm) > gain(best) ? arm : best)).version;
}

/** Units still inside their feedback window do not use up the limit, or a busy prompt would end before any counted. */
function hasReachedLimit(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): boolean {
  if (now >= deadlineOf(plan)) return true;
  const { shadow } = aggregates;
  if (shadow) return shadow.waiting + shadow.toJudge === 0 && metricMoments(aggregates, MIRRORED).n >= plan.maxUnits;
  return distinctUnits(waitsForFeedback(plan) ? settledTally(plan, aggregates) : aggregates) >= plan.maxUnits;
}

/** Every arm's figures in the metrics' own units, the control first. */
function reportArms(plan: RolloutPlan, aggregates: RolloutAggregates): ArmReport[] {
  const split = aggregates.epochs.at(-1);
  const running = runningChallengers(plan, aggregates);
  const current = currentTally(aggregates);
  const findingsOf = (version: number): Finding[] => {
    const { primary, guardrails } = assess(plan, aggregates, version);
    return [primary, ...guardrails];
  };

  return [plan.control, ...plan.challengers].map((version) => {
    const isControl = version === plan.control;
    const dropped = !isControl && !running.includes(version);
    const tally = dropped ? aggregates : current;
    // The control is shown as its first challenger's comparison reads it.
    const findings = findingsOf(isControl ? (running[0] ?? version) : version);
    return {
      version,
      role: isControl ? 'control' : 'challenger',
      share: split ? shareOf(split, version) : 0,
      dropped,
      units: countUnits(tally.units, plan.shadow ? undefined : version),
      fallbackShare: runShare(tally, FALLBACK, version),
      metrics: findings.map((finding) => reportMetric(plan, { tally, version }, finding)),
    };
  });
}

function reportMetric(
  plan: RolloutPlan,
  { tally, version }: { tally: Tally; version: number },
  found: Finding,
): MetricReport {
  const { metric, kind } = found;
  const finding = version === plan.control ? undefined : found;
  const { n, sum } = metricMoments({ ...tally, cells: feedbackCells(tally, metric, kind) }, metric, version);
  const { relative, toMean, toDifference } = describeMetric(metric, plan.costReference);
  // Two rates differ by at most 1, however wide the interval of a few units is.
  const most = relative || metric === 'retries' ? Number.POSITIVE_INFINITY : 1;
  const [difference = null, low = null, high = null] = (
    finding?.difference.units ? [finding.difference.estimate, ...finding.interval()] : []
  )
    .map(toDifference)
    .map((value) => (Number.isFinite(value) ? Math.max(-most, Math.min(most, value)) : null));
  return {
    metric,
    role: metric === plan.metric ? 'primary' : 'guardrail',
    kind,
    n,
    mean: n === 0 ? null : toMean(sum / n),
    difference,
    low,
    high,
    relative,
    verdict: finding?.verdict ?? null,
  };
}
