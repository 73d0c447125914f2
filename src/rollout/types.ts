import type { Moments } from '../stats/index.js';
import type { ArmReport, RolloutState, ShadowProgress } from './schemas.js';

export type * from './schemas.js';

/** What the store knows of the prompt when a rollout starts. */
export interface RolloutFacts {
  /** The live version. */
  control: number;
  /** Whether the prompt, or an agent that runs it, has an output schema. */
  hasSchema: boolean;
  /** The control's recent mean cost of a run, if known. */
  meanCost?: number | null;
  /** The control's recent first-try validity, if known. */
  validRate?: number | null;
  /** The feedback that the prompt has lately received, each with the fraction of runs that got it. */
  feedback?: Record<string, number>;
  /** The names of the prompt's scorers. */
  scorers?: string[];
  /** The content hash of the control and of each challenger. */
  hashes?: Record<number, string>;
  /** The challengers that differ from the control only in their model, with that model. */
  modelChanges?: Record<number, string>;
  now: number;
}

export interface Guardrail {
  metric: string;
  /** How much worse than the control a challenger may be. */
  tolerance: number;
  /** Feedback that nobody named does not hold up a promotion while it is too rare to be shown safe, unless it points to harm. */
  optional?: boolean;
}

/** What is fixed at the start, since a choice made after seeing results would void the error bound. */
export interface RolloutPlan {
  control: number;
  challengers: number[];
  shadow?: boolean;
  /** The challengers' share in the first epoch. */
  share: number;
  metric: string;
  /** Differences in the primary metric below this are not worth a promotion. */
  margin: number;
  guardrails: Guardrail[];
  /** Whether feedback of any new name becomes a guardrail when it first arrives. */
  guardsAllFeedback?: boolean;
  /** Whether a promotion is only recommended unless some feedback is shown safe. */
  needsFeedback?: boolean;
  /** The feedback that scorers give. It has no window, and a run with no score says nothing. */
  scorers?: string[];
  /** The text that the evidence is about, by version. A plan from before these were kept gets them at its next check. */
  hashes?: Record<number, string>;
  modelChanges?: Record<number, string>;
  /** What its result cannot show. It ends each summary. */
  warning?: string;
  /** Costs are divided by this. With none, they are compared by their logarithms, which need no scale. */
  costReference: number | null;
  feedbackWindow: number;
  auto: { promote: boolean; rollback: boolean };
  maxUnits: number;
  maxDays: number;
  startedAt: number;
}

/** One split of the traffic: all that a process needs to assign a unit. */
export interface ActiveRollout {
  id: string;
  control: number;
  /** Counts from 0, and rises with every change of the split. */
  epoch: number;
  /** A shadow's arm holds no buckets, so no process can give it a unit. Its share is the fraction mirrored. */
  shadow?: boolean;
  /** The challengers still running. */
  arms: ActiveArm[];
}

export interface ActiveArm {
  version: number;
  share: number;
  /** The hash buckets that the arm holds, as half-open ranges in the order that it got them. */
  ranges: [from: number, to: number][];
}

export interface Sum {
  n: number;
  sum: number;
}

/** One unit's values on one metric. */
export interface Score extends Sum {
  /** The part that arrived inside the feedback window. */
  timely?: Sum;
  /** The longest that its feedback took, in milliseconds, if any came after the window. */
  delay?: number;
}

/** What one unit did in one epoch. */
export interface Unit {
  version: number;
  epoch: number;
  /** Whether it also called in an earlier epoch. */
  returned: boolean;
  /** True until a feedback window has passed since its first run in this epoch. */
  waiting: boolean;
  scores: Map<string, Score>;
}

export interface UnitCount {
  version: number;
  epoch: number;
  /** Whether these units also called in an earlier epoch. */
  returned?: boolean;
  n: number;
}

/** The moments of one metric's per-unit means, in one arm and epoch. */
export interface MetricCell extends UnitCount, Moments {
  metric: string;
}

export interface Tally {
  units: readonly UnitCount[];
  cells: readonly MetricCell[];
}

export interface RolloutAggregates extends Tally {
  /** Every split so far, oldest first. */
  epochs: readonly ActiveRollout[];
  /** Units first seen more than a feedback window ago, with the feedback that came within a window of its run. */
  settled?: Tally;
  /** Whether the sample ratio alarm has ever gone off. */
  alarm: boolean;
  shadow?: ShadowProgress;
  scores?: ScoreStatus;
}

/** Where the scorers that give a rollout's metrics stand. */
export interface ScoreStatus {
  /** How many scores a decision has to wait for. */
  due: number;
  /** Why they are not coming, if a worker has said so. */
  problem?: string;
  /** The scorers whose judge has not been shown to agree with reviewers more than chance would. */
  unprovenJudges: string[];
}

/** The data behind a decision: enough to make it again. */
export interface Evidence {
  at: number;
  aggregates: RolloutAggregates;
  arms: ArmReport[];
}

export type Ruling = {
  /** The challengers shown to do harm. */
  harmful: number[];
  alarm: boolean;
  /** What would have been done, had the plan allowed it. */
  recommended?: 'promote' | 'roll-back';
  /** The data so far would end it, but scores are due. */
  awaitsScores?: boolean;
} & (
  | { action: 'continue' | 'drop'; state: 'running'; version?: number }
  | { action: 'end'; state: 'promoted'; version: number }
  | { action: 'end'; state: 'rolled-back' | 'no-difference' | 'inconclusive' | 'stopped'; version?: undefined }
);

export type Decision = Ruling & { reason: string; evidence: Evidence };

export interface Arrivals {
  /** The units that were first seen after `recentSince`, or 0 if new ones have stopped coming. */
  recent: number;
  /** When the last new unit came. */
  lastNewAt: number | null;
  /** When a unit, new or not, last entered an epoch. */
  lastAt: number | null;
}

/** A rollout as the store holds it. One that has ended comes with the aggregates of that moment. */
export interface RolloutRecord {
  id: string;
  name: string;
  plan: RolloutPlan;
  state: RolloutState;
  aggregates: RolloutAggregates;
  arrivals?: Arrivals;
  endedAt?: number | null;
  reason?: string | null;
  winner?: number | null;
}
