// What is chosen for a rollout, and reported of it: the schemas for the API, and the types that come from them.
// Only the contract imports the values, since they load Zod.
import { z } from 'zod';
import { flag, listOf, number, object, text } from '../data/schemas.js';

const auto = z.union(
  [flag, z.strictObject({ promote: flag.optional(), rollback: flag.optional() })],
  'must be true, false, or { promote, rollback } with a boolean for each',
);

export const rolloutSettings = {
  /** No caller gets the challenger. A worker gives it the calls that the live version answered. */
  shadow: flag.optional(),
  /** The fraction of units that the challengers get together, split evenly. Default 0.1; a shadow mirrors all. */
  share: number.optional(),
  /** The signal or feedback name that decides. Default `valid`, which needs an output schema. */
  metric: text.optional(),
  /** Metrics that must be shown not to get worse; `[]` for none. Default `failure`, `aborted`, `latency`, `cost` and all feedback. */
  guardrails: listOf(text).optional(),
  /** Milliseconds to wait for a unit's feedback; 0 counts all of it at once. Default 24 hours. */
  feedbackWindow: number.optional(),
  /** Whether decisions are carried out, or only recommended. Unless it is set, a gain in cost or latency alone is only recommended. */
  auto: auto.optional(),
  /** Default 20,000. */
  maxUnits: number.optional(),
  /** Default 28. */
  maxDays: number.optional(),
};

/** What the person starting a rollout chooses. The challenger is `version`, or several are `versions`. */
export type RolloutOptions = z.input<z.ZodObject<typeof rolloutSettings>> & { version?: number; versions?: number[] };

export type RolloutState = z.infer<typeof RolloutState>;
export const RolloutState = z.enum(['running', 'promoted', 'rolled-back', 'no-difference', 'inconclusive', 'stopped']);

/**
 * What the data shows of a challenger on one metric. The primary metric can be `better` or the `same`;
 * a guardrail can be `safe`, or `unknown` when an arm cannot measure it.
 */
export type Verdict = z.infer<typeof Verdict>;
const Verdict = z.enum(['better', 'worse', 'same', 'safe', 'unknown', 'open']);

/** How a metric is read: as the mean of its `scores`, as runs free of `complaints`, or as runs that got `praise`. */
export type FeedbackKind = z.infer<typeof FeedbackKind>;
const FeedbackKind = z.enum(['scores', 'complaints', 'praise']);

/** What has become of the calls that a shadow mirrored. */
export type ShadowProgress = z.infer<typeof ShadowProgress>;
const ShadowProgress = object({
  /** Calls that have both answers. */
  compared: number,
  /** Of those, the calls whose output schema has refinements in code, to which the challenger could not be held. */
  unchecked: number,
  /** The compared calls on which the challenger took over twice as long, and half a second more. */
  farSlower: number.default(0),
  /** Calls that gave no pair, by the reason. */
  skipped: z.record(text, number),
  /** Of those, the calls that were lost over an answer, as when a scorer failed on it. They are no fair sample. */
  unscored: number,
  /** Calls that wait for a worker. */
  waiting: number,
  /** Pairs that wait for a person to pick the better answer. */
  toJudge: number,
  /** The worker's model calls, its judges' included, and their cost in US dollars where the price is known. */
  calls: number,
  cost: number,
  /** Why the waiting calls are not being made, if a worker has said so. */
  problem: text.nullable(),
});

/** A challenger against the control, in the metric's own units. Null stands for no data, or no bound. */
export type MetricReport = z.infer<typeof MetricReport>;
const MetricReport = object({
  metric: text,
  role: z.enum(['primary', 'guardrail']),
  kind: FeedbackKind,
  /** Units with a value. */
  n: number,
  /** The arm's mean; a geometric mean for latency. */
  mean: number.nullable(),
  /** Challenger minus control, with its interval. Null on the control. */
  difference: number.nullable(),
  low: number.nullable(),
  high: number.nullable(),
  /** Whether the difference is a fraction of the control's level (0.2 is 20% more), as for latency and cost. */
  relative: flag,
  /** Null on the control. */
  verdict: Verdict.nullable(),
});

export type ArmReport = z.infer<typeof ArmReport>;
const ArmReport = object({
  version: number,
  role: z.enum(['control', 'challenger']),
  /** Its share in the latest split. */
  share: number,
  dropped: flag,
  /** Its units in the comparison in force. */
  units: number,
  /** The part of its evidence that came from fallback models, from 0 to 1. */
  fallbackShare: number,
  /** The primary metric, then the guardrails. */
  metrics: z.array(MetricReport),
});

/** What a running rollout waits for: new `units`, more `runs` of the same units, `feedback`, a `worker`, or a `person` to act. */
export type Waiting = z.infer<typeof Waiting>;
const Waiting = object({
  for: z.enum(['units', 'runs', 'feedback', 'worker', 'person']),
  /** When the wait ends at the latest. Null if only a person can end it. */
  until: number.nullable(),
});

/** A rollout's state, its figures for each version, and a summary in words. */
export type RolloutStatus = z.infer<typeof RolloutStatus>;
export const RolloutStatus = object({
  id: text,
  name: text,
  state: RolloutState,
  control: number,
  metric: text,
  guardrails: z.array(text),
  /** Null unless it is a shadow. */
  shadow: ShadowProgress.nullable(),
  /** The challengers' share in the latest split, or the fraction of units that a shadow mirrors. */
  share: number,
  units: number,
  /** Roughly how many more units a decision takes if the present trend holds. Null if unknown, or if they will not come in time. */
  unitsNeeded: number.nullable(),
  waiting: Waiting.nullable(),
  /** When the feedback window of its latest units closes. Null if it waits for no feedback, or has ended. */
  feedbackUntil: number.nullable(),
  alarm: flag,
  recommended: z.enum(['promote', 'roll-back']).nullable(),
  /** The version to promote, while that is recommended. */
  recommendedVersion: number.nullable(),
  /** The version that was promoted. */
  winner: number.nullable(),
  summary: text,
  /** The control first. */
  arms: z.array(ArmReport),
  startedAt: number,
  endedAt: number.nullable(),
});
