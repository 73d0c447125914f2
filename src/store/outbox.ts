import type { LogEntry } from './prompt-store.js';

/** Hands out the log's releases and decisions for sending: in order, and to one process at a time for each endpoint. */
export interface Outbox {
  /** An endpoint that is new to the store starts with what was logged from `since` on. */
  claim(endpoint: string, options: { since: number; leaseMs: number }): Promise<Claim>;
  /** Moves on to the next entry or, given `retryAt`, keeps this one until then. Does nothing if the lease was lost. */
  release(endpoint: string, outcome: { lease: string; retryAt?: number }): Promise<void>;
}

export type Claim =
  | { state: 'empty' }
  /** Another process is sending, or a retry is not yet due. */
  | { state: 'busy'; until: number }
  /** `id` is the same on every attempt, and unique among all stores. `attempt` counts from 1. */
  | { state: 'claimed'; lease: string; id: string; attempt: number; entry: LogEntry };
