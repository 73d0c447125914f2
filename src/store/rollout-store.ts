import type { RolloutOptions, RolloutState, RolloutStatus } from '../rollout/index.js';
import type { VersionSelector } from './prompt-store.js';
import type { Authorship, Page, PageQuery } from './store.js';

/** A prompt has at most one running rollout, so each is addressed by the prompt's name. */
export interface RolloutStore {
  /** Refuses a challenger that would break its callers, unless forced. */
  start(name: string, options: StartRollout): Promise<RolloutReport>;
  /** The running rollout, else the latest; or the one with this `id`. Throws `rollout_not_found`. */
  status(name: string, options?: { id?: string }): Promise<RolloutReport>;
  /** Newest first. */
  list(query?: RolloutQuery): Promise<Page<RolloutStatus>>;
  /** Sets the fraction of units that the challengers get together. */
  share(name: string, share: number, by?: Authorship): Promise<RolloutReport>;
  /** Ends the rollout and keeps the control. */
  stop(name: string, by?: Authorship): Promise<RolloutReport>;
  /**
   * Applies the decisions that are due, for these prompts or all, and returns those that this call made.
   * Each is made once, however many processes ask.
   */
  decide(names?: readonly string[]): Promise<AppliedDecision[]>;
}

export interface StartRollout extends Omit<RolloutOptions, 'version' | 'versions'>, Authorship {
  /** The challenger: `2`, `"v2"` or `"latest"`. Give this or `versions`. */
  version?: VersionSelector;
  versions?: readonly VersionSelector[];
  /** Overrides the safety check. The log says so. */
  force?: boolean;
}

export interface RolloutQuery extends PageQuery {
  name?: string;
  state?: RolloutState;
}

export interface RolloutReport extends RolloutStatus {
  /** The primary metric over time, oldest first. At most 200 points, further apart as units accrue. */
  history: RolloutPoint[];
}

export interface RolloutPoint {
  at: number;
  units: number;
  /** Each challenger minus the control, with its interval. */
  arms: { version: number; difference: number | null; low: number | null; high: number | null }[];
}

export interface AppliedDecision {
  id: string;
  name: string;
  /** Still `running` when a harmful challenger was dropped and others go on. */
  state: RolloutState;
  reason: string;
}
