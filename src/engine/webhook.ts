import { createHash, createHmac } from 'node:crypto';
import { inRounds } from '../async/index.js';
import { CuecardError, InputError, messageOf } from '../core/index.js';
import type { Claim, Outbox, Store } from '../store/index.js';

export interface WebhookOptions {
  url: string;
  /** The key in base64, with or without `whsec_` before it, as Standard Webhooks has it. */
  secret: string;
  /** Told of each failed attempt. Must not throw. */
  onError?: (error: Error) => void;
  /** No timer may run, so a failed message waits for the next `deliver`. */
  serverless?: boolean;
}

export interface Webhook {
  /** Sends what is due, and resolves once that has been tried. Never rejects: a failure is reported and retried. */
  deliver(): Promise<void>;
}

type Delivery = Extract<Claim, { state: 'claimed' }>;

const TIMEOUT_MS = 10_000;
const LEASE_MS = 3 * TIMEOUT_MS;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15 * 60_000;
/** About a day's worth. After that, one message that the receiver will not take stops holding up the rest. */
const MAX_ATTEMPTS = 100;

/** Announces the store's releases and decisions from now on, whichever process makes them. */
export function createWebhook(store: Store, { url, secret, serverless, onError = () => {} }: WebhookOptions): Webhook {
  const target = { url: checkUrl(url), key: signingKey(secret) };
  if (!store.outbox) throw new InputError('A remote store sends its own webhooks. Set the webhook on the server.');
  const outbox: Outbox = store.outbox;
  // A URL often holds a token, so the store sees only its hash.
  const endpoint = createHash('sha256').update(target.url.href).digest('hex');
  const since = Date.now();
  let timer: NodeJS.Timeout | undefined;

  async function sendAll(): Promise<void> {
    for (;;) {
      const claim = await outbox.claim(endpoint, { since, leaseMs: LEASE_MS });
      if (claim.state === 'empty') return;
      if (claim.state === 'busy') return wakeAt(claim.until);
      const retryAt = await send(claim, target).then(
        () => undefined,
        (cause) => failed(claim, cause),
      );
      await outbox.release(endpoint, { lease: claim.lease, retryAt });
      if (retryAt !== undefined) return wakeAt(retryAt);
    }
  }

  /** Reports the failure, and returns when to try again, if at all. */
  function failed({ attempt, entry }: Delivery, cause: Error): number | undefined {
    const retryable = attempt < MAX_ATTEMPTS;
    const next = retryable ? 'It will be sent again.' : `After ${attempt} attempts it is given up.`;
    const message = `The webhook at ${target.url.host} did not take log entry ${entry.id}: ${messageOf(cause.cause ?? cause)}. ${next}`;
    onError(new CuecardError(message, { code: 'webhook_failed', fault: 'store', retryable, cause }));
    return retryable ? Date.now() + Math.min(FIRST_PAUSE_MS * 2 ** (attempt - 1), LONGEST_PAUSE_MS) : undefined;
  }

  function wakeAt(time: number): void {
    clearTimeout(timer);
    if (!serverless) timer = setTimeout(deliver, Math.max(time - Date.now(), 1)).unref();
  }

  const { next: deliver } = inRounds(() =>
    sendAll().catch((error) => {
      if (error instanceof CuecardError && error.code === 'store_closed') return;
      onError(error);
      wakeAt(Date.now() + LEASE_MS);
    }),
  );
  return { deliver };
}

async function send({ id, entry }: Delivery, { url, key }: { url: URL; key: Buffer }): Promise<void> {
  const type = entry.action.startsWith('rollout-') ? entry.action.replace('-', '.') : `release.${entry.action}`;
  const body = JSON.stringify({ type: type.replaceAll('-', '_'), timestamp: entry.at, data: entry });
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signature = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      'webhook-id': id,
      'webhook-timestamp': timestamp,
      'webhook-signature': `v1,${signature}`,
    },
    body,
    redirect: 'manual',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

function checkUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new InputError("The webhook's url must start with https:// or http://, and hold no user or password.");
}

function signingKey(secret: string): Buffer {
  const encoded = typeof secret === 'string' ? secret.trim().replace(/^whsec_/, '') : '';
  if (/^[A-Za-z\d+/]{2,}={0,2}$/.test(encoded)) return Buffer.from(encoded, 'base64');
  throw new InputError(
    "A webhook's secret must be a key in base64. Make one with: echo whsec_$(openssl rand -base64 32)",
  );
}
