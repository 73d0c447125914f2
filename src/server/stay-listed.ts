import type { Cuecard } from '../engine/index.js';
import { createPresence, HEARTBEAT_MS } from '../store/index.js';

/** Keeps a server in the list of connected processes, with the catalog that it holds, until the result is called. */
export function stayListed(cuecard: Cuecard): () => Promise<void> {
  const presence = createPresence(cuecard.store.handlers.processes);
  let hasLeft = false;
  const report = async (): Promise<void> => {
    await cuecard.refresh().catch(() => {});
    if (!hasLeft) presence.update(cuecard.catalog.revision);
  };
  const unwatch = cuecard.store.catalog.watch(report);
  const heartbeat = setInterval(report, HEARTBEAT_MS).unref();
  presence.update(cuecard.catalog.revision);
  return () => {
    hasLeft = true;
    unwatch();
    clearInterval(heartbeat);
    return presence.leave();
  };
}
