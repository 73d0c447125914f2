import type { CatalogChanges } from '../catalog/index.js';
import type { ArchiveStore } from './archive-store.js';
import type { EvalStore } from './eval-store.js';
import type { Credentials, KeyStore } from './key-store.js';
import type { Outbox } from './outbox.js';
import type { ProcessStore } from './process-store.js';
import type { AgentStore, PromptStore } from './prompt-store.js';
import type { RolloutStore } from './rollout-store.js';
import type { RunStore } from './run-store.js';
import type { UpstreamIds } from './upstream-ids.js';

/**
 * Persistence, with the rules that need a transaction. SQLite, Postgres and a remote server all implement it and pass
 * one suite, so every argument and result is plain JSON.
 */
export interface Store {
  readonly kind: 'sqlite' | 'postgres' | 'remote';
  readonly catalog: CatalogFeed;
  readonly prompts: PromptStore;
  readonly agents: AgentStore;
  readonly runs: RunStore;
  readonly rollouts: RolloutStore;
  readonly archive: ArchiveStore;
  readonly evals: EvalStore;
  /** Absent from a remote store, whose server sends the webhooks. */
  readonly outbox?: Outbox;
  readonly keys: KeyStore;
  readonly processes: ProcessStore;
  /** Absent from a remote store: only a server checks secrets. */
  readonly credentials?: Credentials;
  /** Absent from a remote store: only a server has a gateway. */
  readonly upstreamIds?: UpstreamIds;
  close(): Promise<void>;
}

export interface CatalogFeed {
  /** What changed after `since`, from one consistent snapshot. Without `since`, everything. */
  changes(since?: number): Promise<CatalogChanges>;
  /**
   * Calls `listener` soon after any change by anyone, plain SQL included, and after any gap in which one may have been
   * missed. It may also call it needlessly. Never keeps the process alive. Returns a function that stops it.
   */
  watch(listener: () => void): () => void;
}

export interface StoreOptions {
  /** The key for a remote store. */
  key?: string;
  /** Also upgrade a Postgres store that is older than the program. */
  migrate?: boolean;
  /** Use no listener, timer or disk. */
  serverless?: boolean;
  /** A folder for this store alone, where a remote store keeps its last good catalog. */
  cacheDir?: string;
  /** Told of faults that no caller is waiting for, such as a lost connection. */
  onError?: (error: Error) => void;
}

/** One page of a list. Pass `next` as `cursor` for the page after it. */
export interface Page<T> {
  items: T[];
  next: string | null;
}

export interface PageQuery {
  limit?: number;
  cursor?: string;
}

/** Who makes a change and why, for the change log. */
export interface Authorship {
  /** Defaults to the operating system's user. A server puts the key's name here. */
  actor?: string;
  note?: string;
}
