import { inRounds } from '../async/index.js';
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
  onError(error: unknown): void;
}

const RETRY_MS = 1_000;

/** Keeps an immutable catalog in step with a store. While the store is away, the last catalog goes on serving. */
export async function openLiveCatalog(feed: CatalogFeed, options: LiveCatalogOptions): Promise<LiveCatalog> {
  const { label, onError } = options;
  let catalog = emptyCatalog(label);
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  const { next: refresh, finished } = inRounds(async () => {
    catalog = applyChanges(catalog, await feed.changes(catalog.revision));
  });

  const catchUp = (): void => {
    clearTimeout(retry);
    refresh().catch((error: unknown) => {
      if (closed) return;
      onError(error);
      clearTimeout(retry);
      retry = setTimeout(catchUp, RETRY_MS).unref();
    });
  };

  await refresh();
  const unwatch = feed.watch(catchUp);
  // A change between the first read and the start of the watch would otherwise go unnoticed.
  catchUp();

  return {
    get latest(): Catalog {
      return catalog;
    },
    current: () => catalog,
    refresh,
    async close(): Promise<void> {
      closed = true;
      clearTimeout(retry);
      unwatch();
      await finished();
    },
  };
}
