// A store: the table's operations, and the parts that only Cuecard itself uses.
import type { CatalogChanges, WantedVersion } from '../catalog/index.js';
import { CuecardError } from '../core/index.js';
import type { StoreHandlers, StoreMethods } from './methods.js';
import type { AccessKey, LogEntry, NewKey, RejectedRecord, RunBatch } from './types.js';

/** How often a process reports that it is still there. */
export const HEARTBEAT_MS = 15_000;

/** What SQLite, Postgres and a remote server each implement. One suite tests all three. */
export interface StoreDriver {
  readonly kind: 'sqlite' | 'postgres' | 'remote';
  readonly catalog: CatalogFeed;
  /** The operations without their checks. Background work calls these, so that it never loads Zod. */
  readonly handlers: StoreHandlers;
  /** Absent from a remote store, whose server sends the webhooks. */
  readonly outbox?: Outbox;
  /** Absent from a remote store: only a server checks secrets. */
  readonly credentials?: Credentials;
  /** Absent from a remote store: only a server has a gateway. */
  readonly upstreamIds?: UpstreamIds;
  close(): Promise<void>;
}

export interface Store extends StoreDriver, StoreMethods {
  /**
   * Asks the store for its id: 32 hex digits, the same at any address, with any key or user, and through a server.
   * A backup of the database keeps it. A store that an export is restored into has its own. Throws if it is unreachable.
   */
  identity(): Promise<string>;
}

export interface CatalogFeed {
  /**
   * What changed after `since`, from one consistent snapshot. Everything without `since`, or if the `stamp` that came
   * with that revision shows that the store has been restored or replaced. A `reader` is given only the versions that a
   * process holds in memory, and otherwise each prompt is whole.
   */
  changes(since?: number, stamp?: string, reader?: CatalogReader): Promise<CatalogChanges>;
  /**
   * Calls `listener` soon after any change by anyone, plain SQL included, and after any gap in which one may have been
   * missed. It may also call it needlessly. Never keeps the process alive. Returns a function that stops it.
   */
  watch(listener: () => void): () => void;
}

/** The versions that a process needs besides those that are live, labelled or in a rollout. */
export interface CatalogReader {
  /** The numbers of those that it has under a name. It keeps them, since its calls may name them. */
  holds(name: string): readonly number[];
  /** Their prompts count as changed. */
  wants: readonly WantedVersion[];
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

/** How long a server may trust a key without asking the store again. Revoking waits this out. */
export const KEY_LEASE_MS = 250;

/** A `session` is a browser's cookie. A `link` is traded for one, once. */
export type PassKind = 'session' | 'link';

/** What a server needs in order to know its callers. */
export interface Credentials {
  /** The key with this secret, unless it is revoked. */
  findKey(secret: string): Promise<AccessKey | undefined>;
  /**
   * The oldest admin key in use. If there is none it makes one, from `secret` unless that was revoked.
   * Of servers that start together, one makes it.
   */
  ensureAdmin(secret?: string): Promise<AccessKey | NewKey>;
  /** Makes a token that stands for a key until it expires or the key is revoked. */
  issuePass(kind: PassKind, key: AccessKey, lifeMs: number): Promise<string>;
  findPass(kind: PassKind, token: string): Promise<AccessKey | undefined>;
  /** Ends a pass. Of callers that race, one gets its key. */
  takePass(kind: PassKind, token: string): Promise<AccessKey | undefined>;
}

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

/** A response, item or conversation that a provider holds under the operator's account. */
export interface UpstreamId {
  id: string;
  /** The access key whose request created it. */
  keyId: string;
  /** Digests of the prompt turns that it already holds, separated by spaces. */
  turns: string;
  /** Epoch milliseconds. */
  expiresAt: number;
}

/** Who created what at a provider, so that keys which share its account cannot read each other's data. */
export interface UpstreamIds {
  /** Each id at most once. One that is known keeps its owner, and only that owner's write updates it. */
  write(ids: readonly UpstreamId[]): Promise<void>;
  /** Those of `ids` that are known, expired or not. */
  find(ids: readonly string[]): Promise<UpstreamId[]>;
  /** Deletes what expired before this time. */
  prune(before: number): Promise<void>;
}

/** Whether a file that begins with this text is an archive. */
export function isArchive(start: string): boolean {
  return /^\s*\{\s*"cuecard"\s*:\s*"export"/.test(start);
}

/**
 * Writes all of a batch that `write` will take. A refused batch is halved until each record at fault stands alone, and
 * is rejected alone. Any other error is thrown.
 */
export async function writeInHalves(
  batch: RunBatch,
  write: (batch: RunBatch) => Promise<{ rejected: RejectedRecord[] }>,
  isRefusal: (error: CuecardError) => boolean,
): Promise<RejectedRecord[]> {
  try {
    return (await write(batch)).rejected;
  } catch (error) {
    if (!(error instanceof CuecardError && isRefusal(error))) throw error;
    const { runs, feedback } = batch;
    const middle = (runs.length + feedback.length) >> 1;
    if (middle === 0) return [{ id: String(runs[0]?.id ?? feedback[0]?.runId), reason: error.message }];
    const rest = Math.max(middle - runs.length, 0);
    const head = { runs: runs.slice(0, middle), feedback: feedback.slice(0, rest) };
    const tail = { runs: runs.slice(middle), feedback: feedback.slice(rest) };
    return [...(await writeInHalves(head, write, isRefusal)), ...(await writeInHalves(tail, write, isRefusal))];
  }
}
