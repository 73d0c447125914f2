import { count, whole } from '../data/index.js';
import { whyUnrepresentative } from './assess-pairs.js';
import { describeMetric, isSignal, SIGNAL_NAMES } from './metrics.js';
import type {
  ArmReport,
  MetricReport,
  RolloutAggregates,
  RolloutPlan,
  Ruling,
  ShadowProgress,
  Verdict,
} from './types.js';

const ALARM =
  'The split of units does not match the share, so some runs are probably not being recorded. Nothing will be promoted: find the cause, stop this rollout and start a new one.';

export const OWN_MODEL_ADVICE = "Remove `model` from the agent or the call, so that the prompt's is used.";

type Progress = Pick<RolloutAggregates, 'shadow' | 'scores'>;

/** A ruling in plain words. */
export function describeRuling(
  plan: RolloutPlan,
  ruling: Ruling,
  { arms, shadow, scores }: { arms: readonly ArmReport[] } & Progress,
): string {
  const challengers = arms.filter(({ role, dropped }) => role === 'challenger' && !dropped);
  const stays = `Version ${plan.control} stays live.`;
  const sentences = challengers.map((arm) => describeArm(plan, arm));

  if (ruling.state === 'promoted') sentences.unshift(`Promoted version ${ruling.version}.`);
  else if (ruling.state === 'rolled-back') sentences.unshift(`Rolled back ${versions(ruling.harmful)}.`, stays);
  else if (ruling.state === 'no-difference') sentences.unshift('No meaningful difference.', stays);
  else if (ruling.state === 'inconclusive') {
    sentences.unshift(`Inconclusive at the limit of ${whole(plan.maxUnits)} units or ${plan.maxDays} days.`, stays);
  } else if (ruling.state === 'stopped') {
    return `Stopped: the challenger changes only the model, and its callers name their own, which wins. ${OWN_MODEL_ADVICE}`;
  } else if (ruling.action === 'drop') sentences.unshift(`Dropped ${versions(ruling.harmful)}; the others go on.`);
  else if (ruling.recommended === 'promote') {
    sentences.push(
      `${whyNotPromoted(plan, { shadow, scores })}: promote version ${ruling.version} when you are ready.`,
    );
  } else if (ruling.recommended === 'roll-back') {
    const aim = shadow ? 'end its calls' : `take ${versions(ruling.harmful)} out of traffic`;
    sentences.push(`Automatic rollback is off: stop the rollout to ${aim}.`);
  }
  if (!ruling.recommended && !ruling.alarm && ruling.state !== 'promoted')
    sentences.push(...challengers.flatMap((arm) => describeSaving(plan, arm)));
  sentences.push(...arms.filter(({ dropped, fallbackShare }) => !dropped && fallbackShare > 0).map(describeFallbacks));
  if (ruling.alarm && ruling.state === 'running') sentences.unshift(ALARM);
  if (shadow) sentences.push(...describeShadow(shadow));
  return sentences.join(' ');
}

function whyNotPromoted({ auto, metric, needsFeedback }: RolloutPlan, { shadow, scores }: Progress): string {
  if (!auto.promote) return 'Automatic promotion is off';
  const doubt = shadow && whyUnrepresentative(shadow);
  if (doubt) return `${doubt}, so it is not promoted by itself`;
  const judged = scores?.unprovenJudges.find((name) => name === metric || needsFeedback);
  if (judged) {
    return `The judge of "${judged}" is not yet shown to agree with reviewers better than chance (see \`cuecard scorers\`), so it is not promoted by itself`;
  }
  return `No ${shadow ? 'scorer' : 'feedback'} shows that its answers are as good, so it is not promoted by itself`;
}

function describeShadow({ compared, skipped }: ShadowProgress): string[] {
  const reasons = Object.entries(skipped).map(([reason, calls]) => `${whole(calls)} (${reason.replaceAll('_', ' ')})`);
  const skips = reasons.length > 0 ? `, and skipped ${reasons.join(', ')}` : '';
  return [
    `As a shadow it answered no caller. It compared ${count(compared, 'call')}${skips}.`,
    "A worker's latency is not comparable with the application's, so only a far slower challenger is held back.",
  ];
}

/** A challenger that does not win on the metric may still be worth releasing for its price or its speed. */
function describeSaving(plan: RolloutPlan, { version, metrics, fallbackShare }: ArmReport): string[] {
  const [primary, ...guardrails] = metrics as [MetricReport, ...MetricReport[]];
  const { sign, tolerance } = describeMetric(primary.metric, plan.costReference);
  const worst = sign > 0 ? primary.low : primary.high;
  const isClose =
    primary.verdict === 'open' && primary.kind === 'scores' && worst !== null && sign * worst > -tolerance;
  const isSafe = guardrails.every(({ verdict }) => verdict === 'safe' || verdict === 'unknown');
  const saving = guardrails.find(({ relative, high }) => relative && high !== null && high < -0.05);
  if (!saving || !isSafe || fallbackShare >= 0.5 || !(primary.verdict === 'same' || isClose)) return [];
  const gain = `${Math.round(-100 * (saving.difference ?? 0))}% ${saving.metric === 'cost' ? 'cheaper' : 'faster'}`;
  return [
    `Version ${version} is as good on ${primary.metric}, and ${gain}. To release on that, promote it, or roll it out with the metric ${saving.metric} and the guardrail ${primary.metric}.`,
  ];
}

function describeFallbacks({ version, fallbackShare }: ArmReport): string {
  const served = `Fallback models served ${Math.max(1, Math.round(fallbackShare * 100))}% of version ${version}'s runs`;
  return fallbackShare < 0.5 ? `${served}.` : `${served}, too many to promote on. Find out why its own model fails.`;
}

/** Where one challenger stands against the control. */
function describeArm(plan: RolloutPlan, { version, units, metrics }: ArmReport): string {
  const primary = metrics[0] as MetricReport;
  const guardrails = (verdict: Verdict): MetricReport[] => metrics.slice(1).filter((it) => it.verdict === verdict);
  const subject = `Version ${version} (${count(units, 'unit')})`;
  const against = `version ${plan.control} on`;

  const harms = metrics.filter(({ verdict }) => verdict === 'worse');
  if (harms.length > 0) return `${subject} is worse than ${against} ${harms.map(describeDifference).join(' and ')}.`;
  if (primary.verdict === 'same') return `${subject} is level with ${against} ${describeDifference(primary)}.`;
  if (primary.verdict === 'better') {
    return [
      `${subject} is better than ${against} ${describeDifference(primary)}.`,
      ...guardrails('open').map((it) =>
        it.n === 0 ? describeMissingData(it) : `Not yet shown safe: ${describeDifference(it)}.`,
      ),
      ...guardrails('unknown')
        .filter(({ metric }) => !plan.shadow || metric !== 'latency')
        .map(
          ({ metric }) =>
            `The guardrail ${metric} is ${isSignal(metric) ? 'unknown' : 'too rare to judge'}, and was not checked.`,
        ),
    ].join(' ');
  }
  if (isAhead(plan, primary))
    return `${subject} leads ${against} ${describeDifference(primary)}, but that is not final.`;
  if (primary.difference !== null) return `${subject} is undecided against ${against} ${describeDifference(primary)}.`;
  return `${subject} has too little data to compare.${units > 0 && primary.n === 0 ? ` ${describeMissingData(primary)}` : ''}`;
}

/** Whether the whole interval shows a gain. The verdict can still wait for more units, or for late feedback. */
function isAhead({ costReference }: RolloutPlan, { metric, low, high }: MetricReport): boolean {
  return describeMetric(metric, costReference).sign > 0 ? (low ?? 0) > 0 : (high ?? 0) < 0;
}

function describeMissingData({ metric }: MetricReport): string {
  if (isSignal(metric)) return `None of its runs has a known ${metric}.`;
  return `No feedback named "${metric}" has arrived for it (the built-in signals are ${SIGNAL_NAMES.join(', ')}).`;
}

/** As in `valid: +5.0 points (+1.4 to +8.6)`. */
function describeDifference({ metric, kind, difference, low, high, relative }: MetricReport): string {
  const [factor, digits, unit] = metric === 'retries' ? [1, 2, ' a run'] : [100, 1, relative ? '%' : ' points'];
  const signed = (value: number | null): string =>
    value === null ? 'unbounded' : `${value < 0 ? '' : '+'}${(value * factor).toFixed(digits)}`;
  const name = kind === 'scores' ? metric : `${metric} (runs with ${kind === 'praise' ? 'praise' : 'no complaint'})`;
  return difference === null ? name : `${name}: ${signed(difference)}${unit} (${signed(low)} to ${signed(high)})`;
}

function versions(numbers: readonly number[]): string {
  return `${numbers.length === 1 ? 'version' : 'versions'} ${numbers.join(', ')}`;
}
