import { applyChanges, type Catalog, emptyCatalog } from '../catalog/index.js';
import type { CatalogFeed } from '../store/index.js';

export interface LiveCatalog {
  /** The catalog as last read. */
  readonly latest: Catalog;
  /** The catalog for a call. A promise only where nothing watches the store and the last look is too old. */
  current(): Catalog | Promise<Catalog>;
  /** Resolves once the catalog shows everything that the store held when this was called. */
  refresh(): Promise<void>;
  close(): Promise<void>;
}

export interface LiveCatalogOptions {
  label?: string;
  /** Set where no listener can run: how long a look at the store stays good, in milliseconds. */
  maxAgeMs?: number;
  onError(error: unknown): void;
}

const RETRY_MS = 1_000;

/** Keeps an immutable catalog in step with a store. While the store is away, the last catalog goes on serving. */
export async function openLiveCatalog(feed: CatalogFeed, options: LiveCatalogOptions): Promise<LiveCatalog> {
  const { label, maxAgeMs, onError } = options;
  let catalog = emptyCatalog(label);
  // The wall clock, since a monotonic one may stand still while a serverless process is frozen.
  let checkedAt = 0;
  let reading: Promise<unknown> = Promise.resolve();
  let waiting: Promise<void> | undefined;
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  // A read in flight may predate the caller's write, so callers share the next one instead.
  const refresh = (): Promise<void> => {
    if (waiting) return waiting;
    waiting = reading.then(async () => {
      waiting = undefined;
      const startedAt = Date.now();
      catalog = applyChanges(catalog, await feed.changes(catalog.revision));
      checkedAt = startedAt;
    });
    reading = waiting.catch(() => undefined);
    return waiting;
  };

  const catchUp = (): void => {
    clearTimeout(retry);
    refresh().catch((error: unknown) => {
      if (closed) return;
      onError(error);
      clearTimeout(retry);
      retry = setTimeout(catchUp, RETRY_MS).unref();
    });
  };

  const lookAgain = async (): Promise<Catalog> => {
    await refresh().catch((error: unknown) => {
      onError(error);
      checkedAt = Date.now();
    });
    return catalog;
  };

  await refresh();
  const unwatch = maxAgeMs === undefined ? feed.watch(catchUp) : undefined;
  // A change between the first read and the start of the watch would otherwise go unnoticed.
  if (unwatch) catchUp();

  return {
    get latest(): Catalog {
      return catalog;
    },
    current: () => (maxAgeMs === undefined || Math.abs(Date.now() - checkedAt) < maxAgeMs ? catalog : lookAgain()),
    refresh,
    async close(): Promise<void> {
      closed = true;
      clearTimeout(retry);
      unwatch?.();
      await reading;
    },
  };
}
