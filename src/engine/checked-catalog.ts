import { within } from '../async/index.js';
import { applyChanges, type Catalog, emptyCatalog } from '../catalog/index.js';
import { StoreError } from '../core/index.js';
import type { CatalogFeed } from '../store/index.js';
import type { LiveCatalog, LiveCatalogOptions } from './live-catalog.js';
import { PATIENCE_MS, RESPITE_MS } from './serverless.js';

/**
 * A catalog for where nothing can watch the store: a call looks at the store first, unless one did in the last
 * `maxAgeMs`. Ages go by the wall clock, since a monotonic one may stand still while a process is frozen.
 */
export async function openCheckedCatalog(
  feed: CatalogFeed,
  { label, maxAgeMs = 1_000, onError }: LiveCatalogOptions & { maxAgeMs?: number },
): Promise<LiveCatalog> {
  let catalog = emptyCatalog(label);
  let lookedAt = 0;
  let looking: Promise<Catalog> | undefined;
  let letDownAt = 0;

  // Reads do not queue, or one that a freeze cut off would hold up all the rest. So a late one must not go back.
  const refresh = async (): Promise<void> => {
    const base = catalog;
    const changes = await feed.changes(base.revision);
    if (catalog === base || changes.revision > (catalog.revision ?? 0)) catalog = applyChanges(base, changes);
    letDownAt = 0;
  };

  const look = (): void => {
    lookedAt = Date.now();
    const startedAt = lookedAt;
    const wait = within(PATIENCE_MS, refresh().catch(onError)).then((inTime) => {
      if (looking === wait) looking = undefined;
      // A deadline that is noticed late fell during a freeze, and says nothing of the store.
      if (!inTime && Date.now() - startedAt < 1.2 * PATIENCE_MS) {
        letDownAt = Date.now();
        const message = `The store did not answer within ${PATIENCE_MS} ms, so calls get the prompts last read.`;
        onError(new StoreError(message, { code: 'catalog_stale', retryable: true }));
      }
      return catalog;
    });
    looking = wait;
  };

  lookedAt = Date.now();
  await refresh();

  return {
    get latest(): Catalog {
      return catalog;
    },
    current() {
      const now = Date.now();
      const resting = now - letDownAt < RESPITE_MS;
      if (Math.abs(now - lookedAt) >= maxAgeMs && !(resting && looking)) look();
      return resting ? catalog : (looking ?? catalog);
    },
    refresh,
    close: async () => {},
  };
}
