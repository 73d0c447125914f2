import { HEARTBEAT_MS, KEY_LEASE_MS } from '../../store/index.js';
import type { Scope } from './route.js';

/**
 * An event for each new revision, and as a heartbeat. It ends when the client leaves or the server closes, and throws
 * once the caller's key is revoked.
 */
export async function* catalogEvents(scope: Scope): AsyncGenerator<{ type: 'change'; revision: number }> {
  const { cuecard, door, http, signal, closing } = scope;
  let isDue = false;
  let resume = (): void => {};
  const wake = (): void => {
    isDue = true;
    resume();
  };
  const unwatch = cuecard.store.catalog.watch(() => void cuecard.refresh().then(wake, () => {}));
  const timer = setInterval(wake, 4 * KEY_LEASE_MS);
  for (const source of [signal, closing]) source.addEventListener('abort', wake);

  try {
    let sent: { revision: number; at: number } | undefined;
    while (!signal.aborted && !closing.aborted) {
      isDue = false;
      await door.identify(http);
      const { revision = 0 } = cuecard.catalog;
      if (revision !== sent?.revision || Date.now() - sent.at >= HEARTBEAT_MS) {
        sent = { revision, at: Date.now() };
        yield { type: 'change', revision };
      }
      if (isDue) continue;
      await new Promise<void>((resolve) => {
        resume = resolve;
      });
    }
  } finally {
    unwatch();
    clearInterval(timer);
    for (const source of [signal, closing]) source.removeEventListener('abort', wake);
  }
}
