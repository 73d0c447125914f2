import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type AccessKey, type Credentials, KEY_LEASE_MS } from '../../store/index.js';

/** How long a request with a known key waits for a store that has stopped answering. */
const PATIENCE_MS = 1_000;

interface Lease {
  key: AccessKey | undefined;
  /** When the store was last asked, with success. */
  checkedAt: number;
  renewal?: Promise<unknown>;
  /** The store is away. The key stays as it was, as the catalog does, and no request waits. */
  isStranded?: boolean;
}

/**
 * The keys in use, in memory. Each is trusted for a short lease, which traffic renews ahead of time; revoking waits
 * the lease out. So no request of a busy key waits for the store, and no replica has to be told of a revocation.
 */
export class Keyring {
  readonly #credentials: Credentials;
  readonly #leases = new Map<string, Lease>();

  constructor(credentials: Credentials) {
    this.#credentials = credentials;
  }

  async find(secret: string): Promise<AccessKey | undefined> {
    const digest = hash('sha256', secret);
    const lease = this.#leases.get(digest);
    const now = performance.now();
    if (!lease) {
      const key = await this.#credentials.findKey(secret);
      if (key) this.#leases.set(digest, { key, checkedAt: now });
      return key;
    }
    if (now - lease.checkedAt > KEY_LEASE_MS / 2) lease.renewal ??= this.#renew(lease, secret);
    if (now - lease.checkedAt >= KEY_LEASE_MS && !lease.isStranded) await lease.renewal;
    if (!lease.key) this.#leases.delete(digest);
    return lease.key;
  }

  async #renew(lease: Lease, secret: string): Promise<void> {
    const askedAt = performance.now();
    const answer = this.#credentials
      .findKey(secret)
      .then((key) => Object.assign(lease, { key, checkedAt: askedAt }))
      .catch(() => undefined)
      .finally(() => {
        lease.renewal = undefined;
      });
    lease.isStranded = !(await Promise.race([answer, sleep(PATIENCE_MS, undefined, { ref: false })]));
  }
}
