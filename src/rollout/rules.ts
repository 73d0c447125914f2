import { type Assessment, assess, countUnits, ratioIsOff, runningChallengers, settledTally } from './assess.js';
import { describeMetric, waitsForFeedback } from './metrics.js';
import { DAY } from './plan.js';
import type { RolloutAggregates, RolloutPlan, Ruling } from './types.js';

/** The five rules, of which the first that matches wins. */
export function applyRules(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Ruling {
  const arms = runningChallengers(plan, aggregates).map((version) => assess(plan, aggregates, version));
  const harmful = arms.filter(isHarmful).map(({ version }) => version);
  const alarm = aggregates.alarm || ratioIsOff(plan, aggregates);

  if (harmful.length > 0 && plan.auto.rollback) {
    return harmful.length === arms.length
      ? { action: 'end', state: 'rolled-back', harmful, alarm }
      : { action: 'drop', state: 'running', harmful, alarm };
  }

  const winner = alarm ? undefined : bestOf(plan, arms.filter(isPromotable));
  if (winner !== undefined) {
    return plan.auto.promote
      ? { action: 'end', state: 'promoted', version: winner, harmful, alarm }
      : { action: 'continue', state: 'running', recommended: 'promote', version: winner, harmful, alarm };
  }
  if (harmful.length > 0) return { action: 'continue', state: 'running', recommended: 'roll-back', harmful, alarm };

  if (!alarm && arms.every(({ primary }) => primary.verdict === 'same')) {
    return { action: 'end', state: 'no-difference', harmful, alarm };
  }
  if (!alarm && isSpent(plan, aggregates, now)) return { action: 'end', state: 'inconclusive', harmful, alarm };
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
function isSpent(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): boolean {
  if (now - plan.startedAt >= plan.maxDays * DAY) return true;
  if (countUnits(aggregates.units) < plan.maxUnits) return false;
  return !waitsForFeedback(plan) || countUnits(settledTally(plan, aggregates).units) >= plan.maxUnits;
}
