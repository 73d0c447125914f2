import type { RolloutPlan } from './types.js';

/** What a recorded run tells a rollout. */
export interface RunSignals {
  outcome: 'clean' | 'repaired' | 'reasked' | 'failed';
  /** Whether the caller gave up before the answer came. */
  aborted: boolean;
  model: string | null;
  /** Whether an earlier model of its list failed. */
  fellBack: boolean;
  retries: number;
  latencyMs: number;
  cost: number | null;
  /** Why the run was flagged for review; empty if it was not. */
  reviewReasons: readonly string[];
  /** The hallucination proxy: 1, 0, or null with no source material. */
  ungrounded: number | null;
}

/** How the values of a kind of metric are compared and shown. */
interface Scale {
  tolerance: number;
  margin: number;
  /** The least sum of squares credited to an arm. */
  varianceFloor: number;
  /** Whether differences are fractions of the control's level. */
  relative: boolean;
  toMean(value: number): number;
  toDifference(difference: number): number;
}

interface Metric extends Scale {
  /** 1 if higher is better, -1 if lower is. */
  sign: 1 | -1;
  /** Whether a version may be unable to measure it at all, as with a model that has no price. */
  optional: boolean;
}

const unchanged = (value: number): number => value;

const RATE: Scale = {
  tolerance: 0.03,
  margin: 0.02,
  varianceFloor: 1,
  relative: false,
  toMean: unchanged,
  toDifference: unchanged,
};
const COUNT: Scale = { ...RATE, tolerance: 0.1, margin: 0.05 };
const LOGARITHM: Scale = {
  tolerance: Math.log(1.2),
  margin: Math.log(1.05),
  varianceFloor: 1e-6,
  relative: true,
  toMean: Math.exp,
  toDifference: Math.expm1,
};

function multipleOf(reference: number): Scale {
  return { ...LOGARITHM, tolerance: 0.2, margin: 0.05, toMean: (value) => value * reference, toDifference: unchanged };
}

// These are summed like metrics. The tab keeps their stored names apart from any metric's.

/** 1 for a run that a fallback model served. */
export const FALLBACK = '\tfallback';
/** 1 for a run of a challenger that changes only the model, if its caller brought a model of its own. */
export const OVERRIDDEN = '\toverridden';
/** One over a unit's number of runs. */
export const RUN_WEIGHT = '\trun-weight';

/** For each run, how much feedback it got and how far that fell short of 1; and the delay of feedback that came late. */
export function feedbackMeasures(metric: string): { given: string; low: string; late: string } {
  return { given: `${metric}\tgiven`, low: `${metric}\tlow`, late: `${metric}\tlate` };
}

const MAX_COST_MULTIPLE = 10;
/** Stands in for a free call, which has no logarithm. */
const LEAST_COST = 1e-9;
/** A prompt can move these just by sounding surer or saying less. */
const GAMEABLE_REVIEW_REASONS = ['confidence', 'ungrounded'];

const SIGNALS = {
  valid: ({ outcome }) => Number(outcome === 'clean' || outcome === 'repaired'),
  failure: ({ outcome }) => Number(outcome === 'failed'),
  aborted: ({ aborted }) => Number(aborted),
  retries: ({ retries }) => retries,
  latency: ({ latencyMs }) => Math.log(Math.max(latencyMs, 1)),
  cost: ({ cost }, { costReference }) => {
    if (cost === null) return null;
    if (costReference === null) return Math.log(Math.max(cost, LEAST_COST));
    return Math.min(cost / costReference, MAX_COST_MULTIPLE);
  },
  review: ({ reviewReasons }, { metric }) =>
    Number(reviewReasons.some((reason) => metric !== 'review' || !GAMEABLE_REVIEW_REASONS.includes(reason))),
  ungrounded: ({ ungrounded }) => ungrounded,
} satisfies Record<string, (run: RunSignals, plan: RolloutPlan) => number | null>;

export type Signal = keyof typeof SIGNALS;

export const SIGNAL_NAMES = Object.keys(SIGNALS) as readonly Signal[];

/** Whether every run reports this metric by itself. Any other name is feedback. */
export function isSignal(name: string): name is Signal {
  return Object.hasOwn(SIGNALS, name);
}

/** Whether feedback can have this name: 1 to 64 printable characters, and not a signal's. */
export function isFeedbackName(name: string): boolean {
  return isMetricName(name) && !isSignal(name);
}

export function isMetricName(name: unknown): boolean {
  return typeof name === 'string' && /^[^\p{C}]{1,64}$/u.test(name) && name.trim() !== '';
}

export function describeMetric(name: string, costReference: number | null): Metric {
  const sign = name === 'valid' || !isSignal(name) ? 1 : -1;
  return { sign, optional: name === 'cost' || name === 'ungrounded', ...scaleOf(name, costReference) };
}

function scaleOf(name: string, costReference: number | null): Scale {
  if (name === 'cost') return costReference === null ? LOGARITHM : multipleOf(costReference);
  if (name === 'latency') return LOGARITHM;
  return name === 'retries' ? COUNT : RATE;
}

/** The primary metric, then the guardrails. */
export function metricsOf(plan: RolloutPlan): string[] {
  return [plan.metric, ...plan.guardrails.map(({ metric }) => metric)];
}

/** Whether decisions on this plan need `settled` aggregates. */
export function waitsForFeedback(plan: RolloutPlan): boolean {
  return plan.feedbackWindow > 0 && metricsOf(plan).some((name) => !isSignal(name) && !plan.scorers?.includes(name));
}

/** A run's value on each of the plan's signals, on the scale that is averaged. What is unknown is left out. */
export function signalValues(plan: RolloutPlan, run: RunSignals): Record<string, number> {
  const values: Record<string, number> = {};
  for (const name of metricsOf(plan)) {
    const value = isSignal(name) && isKnown(name, run) ? SIGNALS[name](run, plan) : null;
    if (value !== null && Number.isFinite(value)) values[name] = value;
  }
  return values;
}

/** A run's values on `FALLBACK`, and on `OVERRIDDEN` if that applies to its version. */
export function modelMarks(plan: RolloutPlan, version: number, run: RunSignals): [mark: string, value: number][] {
  const marks: [string, number][] = [[FALLBACK, Number(run.fellBack)]];
  const model = plan.modelChanges?.[version];
  if (model && run.model !== null) marks.push([OVERRIDDEN, Number(!run.fellBack && !run.model.endsWith(model))]);
  return marks;
}

/** An abandoned call is not a failure. Its wait is known, and if a reply had been rejected, so is what that took. */
function isKnown(name: Signal, { aborted, retries }: RunSignals): boolean {
  if (!aborted || name === 'aborted' || name === 'latency') return true;
  return retries > 0 && (name === 'valid' || name === 'retries' || name === 'cost');
}
