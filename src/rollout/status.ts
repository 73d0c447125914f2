import { whole } from '../data/index.js';
import { assess, countUnits, runningChallengers, UNITS_TO_ROLL_BACK } from './assess.js';
import { challengerShare } from './assign.js';
import { applyRules, decide } from './decide.js';
import { waitsForFeedback } from './metrics.js';
import type { RolloutAggregates, RolloutPlan, RolloutRecord, RolloutStatus } from './types.js';

interface Outlook {
  unitsNeeded: number | null;
  sentence: string;
}

/** Where a rollout stands, in figures and in plain words. */
export function rolloutStatus(record: RolloutRecord, now: number): RolloutStatus {
  const { id, name, plan, state, aggregates, endedAt = null, winner = null } = record;
  const decision = decide(plan, aggregates, endedAt ?? now);
  const split = aggregates.epochs.at(-1);

  let summary = record.reason ?? (state === 'stopped' ? 'Stopped before a decision.' : decision.reason);
  let unitsNeeded: number | null = null;
  if (state === 'running') {
    summary = decision.reason;
    if (decision.action !== 'continue') summary = `A decision is due, and the next check applies it: ${summary}`;
    if (decision.action !== 'continue' || decision.recommended) unitsNeeded = 0;
    else if (!decision.alarm) {
      const outlook = outlookOf(plan, aggregates);
      unitsNeeded = outlook.unitsNeeded;
      summary = `${summary} ${outlook.sentence}`;
    }
  }

  return {
    id,
    name,
    state,
    control: plan.control,
    metric: plan.metric,
    guardrails: plan.guardrails.map(({ metric }) => metric),
    share: split ? challengerShare(split) : plan.share,
    units: countUnits(aggregates.units),
    unitsNeeded,
    alarm: decision.alarm,
    recommended: state === 'running' ? (decision.recommended ?? null) : null,
    winner,
    summary,
    arms: decision.evidence.arms,
    startedAt: plan.startedAt,
    endedAt,
  };
}

function outlookOf(plan: RolloutPlan, aggregates: RolloutAggregates): Outlook {
  const arms = runningChallengers(plan, aggregates).map((version) => assess(plan, aggregates, version));
  const uneven = arms.flatMap(({ primary, guardrails }) => [primary, ...guardrails]).find((it) => it.uneven);
  if (uneven) {
    const sentence = `The versions differ in how often they get "${uneven.metric}" feedback at all, so promotion is on hold.`;
    return { unitsNeeded: null, sentence };
  }
  const units = countUnits(aggregates.units);
  if (units === 0 || arms.every(({ primary }) => primary.difference.units < UNITS_TO_ROLL_BACK)) {
    return { unitsNeeded: null, sentence: 'It is too early to say how many more units a decision needs.' };
  }
  if (waitsForFeedback(plan) && wouldDecide(plan, aggregates, 1)) {
    return { unitsNeeded: 0, sentence: 'There are enough units; a decision waits for their feedback window to close.' };
  }
  for (let growth = 1.05; units * growth <= plan.maxUnits; growth *= 1.05) {
    if (!wouldDecide(plan, aggregates, growth)) continue;
    const unitsNeeded = Number(Math.ceil(units * (growth - 1)).toPrecision(2));
    return { unitsNeeded, sentence: `If this trend holds, a decision needs about ${whole(unitsNeeded)} more units.` };
  }
  const unitsNeeded = Math.max(0, plan.maxUnits - units);
  return { unitsNeeded, sentence: `If this trend holds, it ends inconclusive after ${whole(unitsNeeded)} more units.` };
}

/** Whether the rules would act on this many times the data, all settled, with the same means and spread. */
function wouldDecide(plan: RolloutPlan, { epochs, cells }: RolloutAggregates, growth: number): boolean {
  const grown = cells.map((it) => ({ ...it, n: it.n * growth, sum: it.sum * growth, sumSq: it.sumSq * growth }));
  // Unit counts are left out: multiplied, their chance imbalance would set off the alarms.
  const projected = { epochs, units: [], cells: grown, alarm: false };
  const { action, recommended } = applyRules({ ...plan, feedbackWindow: 0 }, projected, plan.startedAt);
  return action !== 'continue' || recommended !== undefined;
}
