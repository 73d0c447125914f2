import {
  type Assessment,
  assess,
  countUnits,
  type Finding,
  fallbackShare,
  hasSampleRatioMismatch,
  runningChallengers,
  settledTally,
} from './assess.js';
import { shareOf } from './assign.js';
import { describeMetric, metricsOf, waitsForFeedback } from './metrics.js';
import { DAY } from './plan.js';
import type { ArmReport, Decision, MetricReport, RolloutAggregates, RolloutPlan, Ruling } from './types.js';
import { describeRuling } from './wording.js';

/**
 * What to do with a rollout now, why, and on what evidence. It may be asked as often as one likes without raising the
 * error rate, and any process that sees the same aggregates gets the same answer.
 */
export function decide(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Decision {
  const ruling = applyRules(plan, aggregates, now);
  const arms = reportArms(plan, aggregates);
  return { ...ruling, reason: describeRuling(plan, ruling, arms), evidence: { at: now, aggregates, arms } };
}

/** The five rules, of which the first that matches wins. */
export function applyRules(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Ruling {
  const arms = runningChallengers(plan, aggregates).map((version) => assess(plan, aggregates, version));
  const harmful = arms.filter(isHarmful).map(({ version }) => version);
  const alarm = aggregates.alarm || hasSampleRatioMismatch(plan, aggregates);

  if (harmful.length > 0 && plan.auto.rollback) {
    return harmful.length === arms.length
      ? { action: 'end', state: 'rolled-back', harmful, alarm }
      : { action: 'drop', state: 'running', harmful, alarm };
  }

  const ranOwnModel = ({ version }: Assessment): boolean =>
    [plan.control, version].every((arm) => fallbackShare(aggregates, arm) < 0.5);
  const winner = alarm ? undefined : bestOf(plan, arms.filter(isPromotable).filter(ranOwnModel));
  if (winner !== undefined) {
    return plan.auto.promote
      ? { action: 'end', state: 'promoted', version: winner, harmful, alarm }
      : { action: 'continue', state: 'running', recommended: 'promote', version: winner, harmful, alarm };
  }
  if (harmful.length > 0) return { action: 'continue', state: 'running', recommended: 'roll-back', harmful, alarm };

  if (!alarm && arms.every((arm) => arm.primary.verdict === 'same' && ranOwnModel(arm))) {
    return { action: 'end', state: 'no-difference', harmful, alarm };
  }
  if (!alarm && hasReachedLimit(plan, aggregates, now)) return { action: 'end', state: 'inconclusive', harmful, alarm };
  return { action: 'continue', state: 'running', harmful, alarm };
}

function isHarmful({ primary, guardrails }: Assessment): boolean {
  return primary.verdict === 'worse' || guardrails.some(({ verdict }) => verdict === 'worse');
}

function isPromotable({ primary, guardrails }: Assessment): boolean {
  return primary.verdict === 'better' && guardrails.every(({ verdict }) => verdict === 'safe' || verdict === 'unknown');
}

function bestOf(plan: RolloutPlan, arms: readonly Assessment[]): number | undefined {
  if (arms.length === 0) return undefined;
  const { sign } = describeMetric(plan.metric, plan.costReference);
  const gain = ({ primary }: Assessment): number => sign * primary.difference.estimate;
  return arms.reduce((best, arm) => (gain(arm) > gain(best) ? arm : best)).version;
}

/** Units still inside their feedback window do not use up the limit, or a busy prompt would end before any counted. */
function hasReachedLimit(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): boolean {
  if (now - plan.startedAt >= plan.maxDays * DAY) return true;
  if (countUnits(aggregates.units) < plan.maxUnits) return false;
  return !waitsForFeedback(plan) || countUnits(settledTally(plan, aggregates).units) >= plan.maxUnits;
}

/** Every arm's figures in the metrics' own units, the control first. */
function reportArms(plan: RolloutPlan, aggregates: RolloutAggregates): ArmReport[] {
  const split = aggregates.epochs.at(-1);
  const running = runningChallengers(plan, aggregates);

  return [plan.control, ...plan.challengers].map((version) => {
    const assessment = version === plan.control ? undefined : assess(plan, aggregates, version);
    const findings = assessment ? [assessment.primary, ...assessment.guardrails] : [];
    return {
      version,
      role: assessment ? 'challenger' : 'control',
      share: split ? shareOf(split, version) : 0,
      dropped: assessment !== undefined && !running.includes(version),
      units: countUnits(aggregates.units, version),
      fallbackShare: fallbackShare(aggregates, version),
      metrics: metricsOf(plan).map((metric, index) => {
        const cells = aggregates.cells.filter((cell) => cell.metric === metric && cell.version === version);
        const totals = { n: countUnits(cells), sum: cells.reduce((total, { sum }) => total + sum, 0) };
        return reportMetric(plan, { metric, ...totals }, findings[index]);
      }),
    };
  });
}

function reportMetric(
  plan: RolloutPlan,
  { metric, n, sum }: { metric: string; n: number; sum: number },
  finding: Finding | undefined,
): MetricReport {
  const { relative, toMean, toDifference } = describeMetric(metric, plan.costReference);
  const at = (radii: number): number | null => {
    if (!finding?.difference.units) return null;
    const value = toDifference(finding.difference.estimate + radii * finding.difference.radius);
    return Number.isFinite(value) ? value : null;
  };
  return {
    metric,
    role: metric === plan.metric ? 'primary' : 'guardrail',
    n,
    mean: n === 0 ? null : toMean(sum / n),
    difference: at(0),
    low: at(-1),
    high: at(1),
    relative,
    verdict: finding?.verdict ?? null,
  };
}
