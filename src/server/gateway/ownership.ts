import { setTimeout as sleep } from 'node:timers/promises';
import { CuecardError } from '../../core/index.js';
import type { UpstreamId, UpstreamIds } from '../../store/index.js';

const WRITE_AFTER_MS = 50;
const RETRY_AFTER_MS = 1_000;
/** Another replica may have answered a moment ago, and not yet written. An id is unknown only after these waits. */
const WAITS_MS = [25, 50, 100, 200, 400];
const MAX_QUEUED = 200_000;
const PRUNE_EVERY_MS = 3_600_000;

export interface OwnershipOptions {
  closing: AbortSignal;
  onError(error: unknown): void;
}

/**
 * Knows which key created which upstream id. Writes are batched behind the reply, so only a request that names an
 * id waits for the store. A claim that is lost makes its id unknown, and never someone else's.
 */
export class Ownership {
  readonly #store: UpstreamIds;
  readonly #options: OwnershipOptions;
  #queued = new Map<string, UpstreamId>();
  #timer: NodeJS.Timeout | undefined;
  #prunedAt = 0;

  constructor(store: UpstreamIds, options: OwnershipOptions) {
    this.#store = store;
    this.#options = options;
    options.closing.addEventListener('abort', () => void this.flush(), { once: true });
  }

  claim(claim: UpstreamId): void {
    // As in the store, an id keeps its first owner.
    const first = this.#queued.get(claim.id) ?? claim;
    if (first.keyId === claim.keyId && this.#queued.size < MAX_QUEUED) this.#queued.set(claim.id, claim);
    if (this.#options.closing.aborted) queueMicrotask(() => void this.flush());
    else this.#flushIn(WRITE_AFTER_MS);
  }

  /** Those of `ids` that are known, whoever created them. */
  async find(ids: readonly string[]): Promise<Map<string, UpstreamId>> {
    await this.flush();
    const wanted = [...new Set(ids)];
    let known = await this.#store.find(wanted);
    for (const ms of WAITS_MS) {
      if (known.length === wanted.length) break;
      await sleep(ms);
      known = await this.#store.find(wanted);
    }
    return new Map(known.map((claim) => [claim.id, claim]));
  }

  /** Never rejects. What a store that is away cannot take is tried again. */
  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const batch = this.#queued;
    if (batch.size === 0) return;
    this.#queued = new Map();
    try {
      await this.#store.write([...batch.values()]);
      this.#pruneIfDue();
    } catch (error) {
      this.#options.onError(error);
      if (!(error instanceof CuecardError && error.retryable) || this.#options.closing.aborted) return;
      this.#queued = new Map([...batch, ...this.#queued]);
      this.#flushIn(RETRY_AFTER_MS);
    }
  }

  #flushIn(ms: number): void {
    this.#timer ??= setTimeout(() => void this.flush(), ms).unref();
  }

  #pruneIfDue(): void {
    const now = Date.now();
    if (now - this.#prunedAt < PRUNE_EVERY_MS || this.#options.closing.aborted) return;
    this.#prunedAt = now;
    this.#store.prune(now).catch(this.#options.onError);
  }
}
