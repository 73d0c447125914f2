// What a split and a shadow are both asked about a metric, and what they answer.
import type { Contrast } from '../stats/index.js';
import type { Pair } from './comparison.js';
import type { FeedbackKind, Guardrail, Verdict } from './types.js';

/** One metric of one challenger. Only a guardrail has a tolerance. */
export interface MetricTest extends Pair, Partial<Guardrail> {
  metric: string;
  alpha: number;
  growth: number;
}

/** What the data shows of one challenger on one metric. */
export interface Finding {
  metric: string;
  kind: FeedbackKind;
  /** Challenger minus control on the stored scale, from the data that the verdict rests on. */
  difference: Pick<Contrast, 'estimate' | 'units'>;
  interval(): [low: number, high: number];
  verdict: Verdict;
  /** Whether the arms differ in how often they get this feedback at all, so that their means cannot be compared. */
  uneven?: boolean;
  /** Set if most of this feedback comes after its window: the milliseconds that it needs. */
  windowNeeded?: number;
}
