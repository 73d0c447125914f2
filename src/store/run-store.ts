import type { ConfidenceSource, FeedbackRecord, Outcome, RunRecord, RunSource } from '../agent/index.js';
import type { Authorship, Page, PageQuery } from './store.js';

/** Recorded runs, and what is learnt from them. Times are milliseconds since the epoch. */
export interface RunStore {
  /**
   * Stores a batch in one transaction. A record sent twice counts once. One that cannot be stored is mended or
   * rejected alone, so this throws only when the store itself is in trouble.
   */
  write(batch: RunBatch): Promise<{ rejected: Rejection[] }>;
  /** Throws `run_not_found`. */
  get(id: string): Promise<StoredRun>;
  /** Newest first, 100 to a page by default and 1,000 at most. `{ review: 'pending' }` is the review queue. */
  list(query?: RunQuery): Promise<Page<StoredRun>>;
  /** Any run may be reviewed, flagged or not. A second review replaces the first. */
  review(id: string, review: ReviewInput): Promise<StoredRun>;
  /** Deletes older runs with their feedback and reviews. Statistics keep counting them. */
  prune(options: { before: number }): Promise<{ runs: number }>;
  /** Deletes a unit's runs, feedback and reviews, and its part in rollouts. */
  erase(options: { unit: string }): Promise<{ runs: number }>;
  /** Compares a prompt's versions on their live runs. */
  stats(name: string, range?: TimeRange): Promise<PromptStats>;
  /** The same over time, oldest first. Steps without a run are left out. */
  series(name: string, query?: SeriesQuery): Promise<SeriesPoint[]>;
  /** The last 24 hours of up to 1,000 prompts, in the order asked. */
  health(names: readonly string[]): Promise<PromptHealth[]>;
}

export interface RunBatch {
  runs: readonly RunRecord[];
  feedback: readonly FeedbackRecord[];
}

export interface Rejection {
  /** The run's id, for feedback too. */
  id: string;
  reason: string;
}

/** From `since` up to, but not including, `until`. */
export interface TimeRange {
  since?: number;
  until?: number;
}

export type ReviewVerdict = 'approved' | 'corrected';
export type ReviewState = 'pending' | ReviewVerdict;

export interface RunFilter extends TimeRange {
  prompt?: string;
  version?: number;
  agent?: string;
  outcome?: Outcome;
  unit?: string;
  session?: string;
  source?: RunSource;
  review?: ReviewState;
  /** A rollout's id. */
  rollout?: string;
}

export interface RunQuery extends RunFilter, PageQuery {
  /** With `false`, every run's `content` is null. Default true. */
  content?: boolean;
}

export interface StoredRun extends RunRecord {
  /** Metric to its latest value. */
  feedback: Record<string, number>;
  /** Null when the run is neither waiting for a review nor has had one. */
  review: Review | null;
  /** The columns that were shortened or cleaned to be stored. */
  altered: string[];
}

export interface ReviewInput extends Authorship {
  verdict: ReviewVerdict;
  /** The output that the run should have given. Required with `corrected`. */
  correction?: unknown;
}

export interface Review extends Authorship {
  state: ReviewState;
  correction?: unknown;
  reviewedAt?: number;
}

/** A mean or a rate over `n` runs, with its 95% interval. Null is "unknown". */
export interface Measure {
  n: number;
  estimate: number | null;
  low: number | null;
  high: number | null;
}

export interface VersionStats {
  version: number;
  /** Live runs, not counting those that their caller aborted. */
  runs: number;
  aborted: number;
  /** How many of `runs` came from a simulated model. */
  simulated: number;
  /** Valid at the first try, with or without repairs. */
  valid: Measure;
  repaired: Measure;
  /** Kind of repair to the number of runs that needed it. */
  repairKinds: Record<string, number>;
  failure: Measure;
  retries: Measure;
  latencyMs: Measure;
  inputTokens: Measure;
  outputTokens: Measure;
  /** US dollars a run. */
  cost: Measure;
  /** Sources are never mixed. */
  confidence: Partial<Record<ConfidenceSource, Measure>>;
  /** The share of runs with an ungrounded specific. Read it beside `specifics`: a vaguer prompt scores better. */
  ungrounded: Measure;
  specifics: Measure;
  /** The share of runs flagged for review. */
  review: Measure;
  /** The share of reviewed runs that were approved. */
  approved: Measure;
  feedback: Record<string, Measure>;
}

export interface PromptStats {
  name: string;
  /** The range covered: the one asked for, widened to whole hours. */
  since: number | null;
  until: number | null;
  /** Those with runs, in rising order. */
  versions: VersionStats[];
}

export interface SeriesQuery extends TimeRange {
  /** Default `day`, in UTC. Without `since`, the last 48 hours or 90 days. At most 1,000 steps. */
  step?: 'hour' | 'day';
}

export interface SeriesPoint extends VersionStats {
  /** The start of the step. */
  at: number;
}

export interface PromptHealth {
  name: string;
  runs: number;
  /** Rates and a mean; null without runs. */
  valid: number | null;
  failure: number | null;
  latencyMs: number | null;
  /** Runs in each of the 24 hours, the present one last. */
  traffic: number[];
}
