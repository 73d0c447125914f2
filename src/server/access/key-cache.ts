import { hash } from 'node:crypto';
import { within } from '../../async/index.js';
import { type AccessKey, type Credentials, KEY_LEASE_MS } from '../../store/index.js';

/** How long a request with a known key waits for a store that has stopped answering. */
const STORE_TIMEOUT_MS = 1_000;

interface Lease {
  key: AccessKey | undefined;
  /** From then on a request asks the store again, without waiting for the answer. */
  renewAt: number;
  /** From then on it waits. */
  endsAt: number;
  renewal?: Promise<unknown>;
}

/**
 * The keys in use, in memory. Each is trusted for a short lease, which traffic renews ahead of time; revoking waits
 * the lease out. So no request of a busy key waits for the store, and no replica has to be told of a revocation.
 * While the store is unreachable, a known key keeps working.
 */
export class KeyCache {
  readonly #credentials: Pick<Credentials, 'findKey'>;
  readonly #leases = new Map<string, Lease>();

  constructor(credentials: Pick<Credentials, 'findKey'>) {
    this.#credentials = credentials;
  }

  async find(secret: string): Promise<AccessKey | undefined> {
    const digest = hash('sha256', secret);
    const lease = this.#leases.get(digest);
    const now = performance.now();
    if (!lease) {
      const key = await this.#credentials.findKey(secret);
      if (key) this.#leases.set(digest, { key, ...leaseTimes(now, KEY_LEASE_MS) });
      return key;
    }
    if (now >= lease.renewAt) lease.renewal ??= within(STORE_TIMEOUT_MS, this.#renew(lease, secret));
    if (now >= lease.endsAt) await lease.renewal;
    if (!lease.key) this.#leases.delete(digest);
    return lease.key;
  }

  async #renew(lease: Lease, secret: string): Promise<void> {
    const askedAt = performance.now();
    const renewed = await this.#credentials.findKey(secret).then(
      (key) => ({ key, ...leaseTimes(askedAt, KEY_LEASE_MS) }),
      () => leaseTimes(performance.now(), 2 * STORE_TIMEOUT_MS),
    );
    Object.assign(lease, renewed, { renewal: undefined });
  }
}

function leaseTimes(from: number, lengthMs: number): Pick<Lease, 'renewAt' | 'endsAt'> {
  return { renewAt: from + KEY_LEASE_MS / 2, endsAt: from + lengthMs };
}
