import { InputError } from '../core/index.js';
import { bucketsEach, mirroredShare } from './assign.js';
import { describeMetric, isFeedbackName, isSignal, metricsOf, waitsForFeedback } from './metrics.js';
import { PREFERENCE, scorerNamesOf, UNMEASURED_IN_SHADOW } from './pairs.js';
import type { Guardrail, RolloutFacts, RolloutOptions, RolloutPlan } from './types.js';

export const DAY = 86_400_000;
/** A promotion, or a finding of no difference, takes this many units in both arms. */
export const UNITS_TO_CONCLUDE = 100;
/** Feedback on fewer runs than this would take more units to be shown safe than a rollout has. */
export const RARE_FEEDBACK = 0.05;

/** A shadow needs nine wins with no loss. */
const LEAST_SHADOW_UNITS = 10;
const MAX_CHALLENGERS = 20;
const MAX_GUARDRAILS = 20;
const DEFAULT_GUARDRAILS = ['failure', 'aborted', 'latency', 'cost'];

/** Fills in the defaults, and refuses a rollout that could not reach a sound decision. */
export function planRollout(options: RolloutOptions, facts: RolloutFacts): RolloutPlan {
  const { shadow, share = shadow ? 1 : 0.1, feedbackWindow = DAY, maxUnits = 20_000, maxDays = 28 } = options;
  const challengers = readChallengers(options, facts.control);
  if (shadow) mirroredShare(share);
  else bucketsEach(share, challengers.length);
  const metric = readPrimary(options, facts.hasSchema);
  // A pair's costs are compared by their ratio, which needs no reference.
  const costReference = shadow ? null : facts.meanCost || null;
  const leastUnits = shadow ? LEAST_SHADOW_UNITS : UNITS_TO_CONCLUDE * (challengers.length + 1);
  ensure(
    Number.isFinite(feedbackWindow) && feedbackWindow >= 0,
    `feedbackWindow must be a number of milliseconds, 0 or more; got ${feedbackWindow}.`,
  );
  ensure(
    Number.isInteger(maxUnits) && maxUnits >= leastUnits,
    `maxUnits must be a whole number of at least ${leastUnits}, since a promotion takes ${shadow ? 'that many' : `${UNITS_TO_CONCLUDE} units in each arm`}; got ${maxUnits}.`,
  );
  ensure(Number.isFinite(maxDays) && maxDays > 0, `maxDays must be a number above 0; got ${maxDays}.`);

  const guardrails =
    options.guardrails ?? (shadow ? ['failure', 'cost', ...(facts.scorers ?? [])].slice(0, MAX_GUARDRAILS) : undefined);
  const plan: RolloutPlan = {
    control: facts.control,
    challengers,
    share,
    metric,
    margin: marginOf(metric, costReference, facts.validRate),
    guardrails: readGuardrails(guardrails, metric).map((name) => guardrailOn(name, costReference)),
    guardsAllFeedback: options.guardrails === undefined,
    needsFeedback: (metric === 'cost' || metric === 'latency') && !asksToPromote(options.auto),
    ...(facts.scorers?.length ? { scorers: facts.scorers } : {}),
    hashes: facts.hashes ?? {},
    modelChanges: facts.modelChanges ?? {},
    costReference,
    feedbackWindow,
    auto: readAuto(options.auto),
    maxUnits,
    maxDays,
    startedAt: facts.now,
  };
  if (shadow) return asShadow(plan, facts.scorers ?? []);
  ensure(
    !waitsForFeedback(plan) || feedbackWindow < maxDays * DAY,
    'The rollout would end before any feedback counted. Shorten feedbackWindow (milliseconds) or raise maxDays.',
  );
  return guardNewFeedback(plan, facts.feedback ?? {});
}

/** No user sees a shadow's answers, so it takes no feedback: every metric must be one that a worker can measure. */
function asShadow(plan: RolloutPlan, scorers: readonly string[]): RolloutPlan {
  ensure(
    plan.challengers.length === 1,
    'A shadow has one challenger. Compare several in an eval, then shadow the best.',
  );
  ensure(
    !UNMEASURED_IN_SHADOW.includes(plan.metric),
    `A shadow cannot decide on ${plan.metric}, since a worker's is not comparable with the application's. Choose another metric, or leave out \`shadow\`.`,
  );
  ensure(
    !plan.guardrails.some(({ metric }) => metric === PREFERENCE),
    `${PREFERENCE} can only be a shadow's metric, not its guardrail.`,
  );
  const unknown = scorerNamesOf(plan).find((name) => !scorers.includes(name));
  ensure(
    unknown === undefined,
    `This prompt has no scorer "${unknown}", and users' feedback cannot measure a shadow, whose answers they never see. Save a scorer of that name, or use a built-in metric or ${PREFERENCE}.`,
  );
  return { ...plan, shadow: true, guardsAllFeedback: false, feedbackWindow: 0 };
}

/**
 * The plan with a guardrail on each new kind of feedback, or the same plan if it takes none. `rates` has the fraction of
 * runs that get each. Only a name's arrival chooses it, never its values, so the error bound holds.
 */
export function guardNewFeedback(plan: RolloutPlan, rates: Record<string, number>): RolloutPlan {
  if (!plan.guardsAllFeedback || plan.feedbackWindow >= plan.maxDays * DAY) return plan;
  const added = Object.entries(rates)
    .filter(([name]) => isFeedbackName(name) && !metricsOf(plan).includes(name))
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_GUARDRAILS - plan.guardrails.length)
    .map(([name, rate]) => ({ ...guardrailOn(name, null), optional: rate < RARE_FEEDBACK }));
  return added.length === 0 ? plan : { ...plan, guardrails: [...plan.guardrails, ...added] };
}

/** When the rollout reaches its time limit. */
export function deadlineOf({ startedAt, maxDays }: RolloutPlan): number {
  return startedAt + maxDays * DAY;
}

function guardrailOn(metric: string, costReference: number | null): Guardrail {
  return { metric, tolerance: describeMetric(metric, costReference).tolerance };
}

function asksToPromote(auto: RolloutOptions['auto']): boolean {
  return auto === true || (typeof auto === 'object' && auto.promote === true);
}

function ensure(condition: boolean, message: string): asserts condition {
  if (!condition) throw new InputError(message);
}

function readChallengers({ version, versions }: RolloutOptions, control: number): number[] {
  ensure(
    (version === undefined) !== (versions === undefined),
    'Name the challenger with `version`, or several with `versions`, but not both.',
  );
  const challengers = version === undefined ? versions : [version];
  ensure(
    Array.isArray(challengers) && challengers.length >= 1 && challengers.length <= MAX_CHALLENGERS,
    `\`versions\` must be a list of 1 to ${MAX_CHALLENGERS} version numbers.`,
  );
  for (const challenger of challengers) {
    ensure(Number.isInteger(challenger), `A challenger must be a version number; got ${JSON.stringify(challenger)}.`);
    ensure(challenger !== control, `Version ${control} is already live. Roll out a different version against it.`);
  }
  return [...new Set<number>(challengers)];
}

function readPrimary({ metric: given, shadow }: RolloutOptions, hasSchema: boolean): string {
  const metric = readMetric(given ?? 'valid');
  ensure(
    metric !== 'valid' || hasSchema,
    `This prompt has no output schema, so first-try validity cannot tell its versions apart. Name the metric: ${shadow ? `a scorer, or ${PREFERENCE}, failure or cost` : 'a feedback name, or failure, latency or cost'}.`,
  );
  ensure(
    metric !== 'ungrounded',
    'The hallucination proxy (ungrounded) can only be a guardrail, because a vaguer prompt scores better on it. Choose another metric.',
  );
  return metric;
}

function readGuardrails(given: readonly string[] = DEFAULT_GUARDRAILS, primary: string): string[] {
  ensure(
    Array.isArray(given) && given.length <= MAX_GUARDRAILS,
    `\`guardrails\` must be a list of at most ${MAX_GUARDRAILS} metric names; [] for none.`,
  );
  return [...new Set(given.map(readMetric))].filter((name) => name !== primary);
}

/** Other names for signals. Taken for feedback, they would leave a rollout waiting for data that never comes. */
const SIGNAL_SPELLINGS = new Map([
  ['validity', 'valid'],
  ['first_try_validity', 'valid'],
  ['failures', 'failure'],
  ['failure_rate', 'failure'],
  ['aborts', 'aborted'],
  ['abort_rate', 'aborted'],
  ['retry_count', 'retries'],
  ['latency_ms', 'latency'],
  ['manual_review_required', 'review'],
  ['hallucination_risk', 'ungrounded'],
]);

function readMetric(name: unknown): string {
  ensure(
    typeof name === 'string' && (isSignal(name) || isFeedbackName(name)),
    `A metric must be a name of 1 to 64 printable characters; got ${JSON.stringify(name)}.`,
  );
  const spelling = name
    .trim()
    .replace(/(?<=[a-z])(?=[A-Z])|[ -]/g, '_')
    .toLowerCase();
  ensure(
    spelling !== 'confidence',
    'Confidence cannot decide a rollout, because a prompt can raise it just by asking. Use feedback on whether answers were right.',
  );
  return isSignal(spelling) ? spelling : (SIGNAL_SPELLINGS.get(spelling) ?? name);
}

function readAuto(auto: RolloutOptions['auto'] = true): RolloutPlan['auto'] {
  const { promote = true, rollback = true } = typeof auto === 'object' ? auto : { promote: auto, rollback: auto };
  return { promote, rollback };
}

/** Two points are no small matter where only one run in a hundred is invalid, so the margin shrinks below 5%. */
function marginOf(metric: string, costReference: number | null, validRate: number | null = null): number {
  const { margin } = describeMetric(metric, costReference);
  if (metric !== 'valid' || validRate === null) return margin;
  return margin * Math.min(1, Math.max(0.25, (1 - validRate) / 0.05));
}
