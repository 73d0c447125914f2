import { inRounds, within } from '../async/index.js';
import {
  applyChanges,
  type Catalog,
  catalogFor,
  emptyCatalog,
  heldVersions,
  LATEST,
  type WantedVersion,
} from '../catalog/index.js';
import { CuecardError, messageOf, StoreError } from '../core/index.js';
import type { CatalogFeed } from '../store/index.js';

/** The longest that a call waits for the store, where it has to wait at all. */
export const STORE_WAIT_MS = 3_000;
/** After a call has timed out on the store, calls stop waiting for it for this long. */
export const STORE_BACKOFF_MS = 10_000;

export interface LiveCatalog {
  /** The catalog as last read. */
  readonly latest: Catalog;
  /** The catalog for a call. A promise only where nothing watches the store and the last poll is too old. */
  current(): Catalog | Promise<Catalog>;
  /** The catalog once it holds this version too, if the store has it. */
  load(missing: WantedVersion): Promise<Catalog>;
  /** Resolves once the catalog shows everything that the store held when this was called. */
  refresh(): Promise<void>;
  close(): Promise<void>;
}

export interface LiveCatalogOptions {
  label?: string;
  onError(error: unknown): void;
}

const RETRY_MS = 1_000;

/** The same catalog, as another environment resolves it. */
export function liveCatalogFor(live: LiveCatalog, environment: string): LiveCatalog {
  const view = (catalog: Catalog): Catalog => catalogFor(catalog, environment);
  return {
    get latest(): Catalog {
      return view(live.latest);
    },
    current() {
      const catalog = live.current();
      return catalog instanceof Promise ? catalog.then(view) : view(catalog);
    },
    load: (missing) => live.load(missing).then(view),
    refresh: live.refresh,
    close: live.close,
  };
}

/** The catalog after what has changed in the store, with the wanted versions in it. */
async function readNext(feed: CatalogFeed, base: Catalog, wants: readonly WantedVersion[] = []): Promise<Catalog> {
  const holds = (name: string): number[] => heldVersions(base, name);
  const next = applyChanges(base, await feed.changes(base.revision, base.stamp, { holds, wants }));
  if (next === base || next.label !== LATEST) return next;
  // Under this label every call gets a latest version, so none may be left out.
  const lacking = [...next.prompts.values()].flatMap(({ name, omitted }) => (omitted?.latest ? { id: name } : []));
  return lacking.length > 0 ? readNext(feed, next, lacking) : next;
}

/** Waits for the read of a version that a call needs, and says so if the store cannot give it. */
async function waitForVersion({ id, version }: WantedVersion, read: Promise<void>): Promise<void> {
  const unavailable = (why: string, cause?: unknown): StoreError => {
    const what =
      version === undefined ? `The version of '${id}' that the call asks for` : `Version ${version} of '${id}'`;
    const message = `${what} is not in memory, and could not be read: ${why} A version with a label is always in memory.`;
    return new StoreError(message, { code: 'store_unreachable', retryable: true, cause });
  };
  const inTime = await within(STORE_WAIT_MS, read).catch((cause: unknown) => {
    throw cause instanceof CuecardError && cause.retryable ? unavailable(messageOf(cause), cause) : cause;
  });
  if (!inTime) throw unavailable(`The store did not answer within ${STORE_WAIT_MS} ms.`);
}

/** Keeps an immutable catalog in step with a store. While the store is unreachable, the last catalog goes on serving. */
export async function openLiveCatalog(feed: CatalogFeed, options: LiveCatalogOptions): Promise<LiveCatalog> {
  const { label, onError } = options;
  let catalog = emptyCatalog(label);
  let retry: NodeJS.Timeout | undefined;
  let closed = false;

  const wanted = new Map<string, WantedVersion>();
  const { next: refresh, finished } = inRounds(async () => {
    catalog = await readNext(feed, catalog, takeAll(wanted));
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
    async load(missing) {
      wanted.set(JSON.stringify(missing), missing);
      await waitForVersion(missing, refresh());
      return catalog;
    },
    refresh,
    async close(): Promise<void> {
      closed = true;
      clearTimeout(retry);
      unwatch();
      await finished();
    },
  };
}

/**
 * A catalog for where nothing can watch the store: a call polls the store first, unless one did in the last
 * `maxAgeMs`. Ages go by the wall clock, since a monotonic one may stand still while a process is frozen.
 */
export async function openPolledCatalog(
  feed: CatalogFeed,
  { label, maxAgeMs = 1_000, onError }: LiveCatalogOptions & { maxAgeMs?: number },
): Promise<LiveCatalog> {
  let catalog = emptyCatalog(label);
  let polledAt = 0;
  let polling: Promise<Catalog> | undefined;
  let timedOutAt = 0;

  // Reads do not queue, or one that a freeze cut off would hold up all the rest. So a late one must not go back.
  const read = async (wants: readonly WantedVersion[]): Promise<void> => {
    const base = catalog;
    const next = await readNext(feed, base, wants);
    timedOutAt = 0;
    if (catalog === base || (next.revision ?? 0) > (catalog.revision ?? 0)) catalog = next;
    else if (wants.length > 0) await read(wants);
  };
  const refresh = (): Promise<void> => read([]);
  const wanted = new Map<string, WantedVersion>();
  const loads = inRounds(() => read(takeAll(wanted)));

  const poll = (): void => {
    polledAt = Date.now();
    const startedAt = polledAt;
    const wait = within(STORE_WAIT_MS, refresh().catch(onError)).then((inTime) => {
      if (polling === wait) polling = undefined;
      // A deadline that is noticed late fell during a freeze, and says nothing of the store.
      if (!inTime && Date.now() - startedAt < 1.2 * STORE_WAIT_MS) {
        timedOutAt = Date.now();
        const message = `The store did not answer within ${STORE_WAIT_MS} ms, so calls get the prompts last read.`;
        onError(new StoreError(message, { code: 'catalog_stale', retryable: true }));
      }
      return catalog;
    });
    polling = wait;
  };

  polledAt = Date.now();
  await refresh();

  return {
    get latest(): Catalog {
      return catalog;
    },
    current() {
      const now = Date.now();
      const backingOff = now - timedOutAt < STORE_BACKOFF_MS;
      if (Math.abs(now - polledAt) >= maxAgeMs && !(backingOff && polling)) poll();
      return backingOff ? catalog : (polling ?? catalog);
    },
    async load(missing) {
      wanted.set(JSON.stringify(missing), missing);
      await waitForVersion(missing, loads.next());
      return catalog;
    },
    refresh,
    close: async () => {},
  };
}

function takeAll(wanted: Map<string, WantedVersion>): WantedVersion[] {
  const all = [...wanted.values()];
  wanted.clear();
  return all;
}
