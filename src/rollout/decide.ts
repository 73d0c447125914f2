import { reportArms } from './report.js';
import { applyRules } from './rules.js';
import type { Decision, RolloutAggregates, RolloutPlan } from './types.js';
import { explain } from './wording.js';

/**
 * What to do with a rollout now, why, and on what evidence. It may be asked as often as one likes without raising the
 * error rate, and any process that sees the same aggregates gets the same answer.
 */
export function decide(plan: RolloutPlan, aggregates: RolloutAggregates, now: number): Decision {
  const ruling = applyRules(plan, aggregates, now);
  const arms = reportArms(plan, aggregates);
  return { ...ruling, reason: explain(plan, ruling, arms), evidence: { at: now, aggregates, arms } };
}
