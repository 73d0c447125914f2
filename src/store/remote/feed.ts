import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { within } from '../../async/index.js';
import { applyChanges, type CatalogChanges, emptyCatalog, heldVersions } from '../../catalog/index.js';
import { type CatalogFeed, type CatalogReader, HEARTBEAT_MS, type StoreOptions } from '../../contract/index.js';
import { AccessError, CuecardError } from '../../core/index.js';
import { openCatalogCache, wholeCatalog } from './catalog-cache.js';
import type { ApiClient } from './client.js';
import { createPresence } from './presence.js';
import { fetchUpdates } from './updates.js';

/** How long a start waits for a silent server before it uses the catalog on disk. */
const START_TIMEOUT_MS = 5_000;
/** Otherwise there is nothing better to do than wait, and a large change takes a server some time. */
const CHANGES_TIMEOUT_MS = 15_000;
const LEAVE_TIMEOUT_MS = 1_000;

/** A server's catalog feed. It keeps its own copy of the catalog, to keep on disk. */
export function createRemoteFeed(client: ApiClient, options: StoreOptions): CatalogFeed & { close(): Promise<void> } {
  const { serverless, cacheDir } = options;
  const onError = (error: unknown): void => options.onError?.(error as Error);
  const cache = cacheDir && !serverless ? openCatalogCache(cacheDir, onError) : undefined;
  const watches = new Set<() => void>();
  let copy = emptyCatalog();

  const inBackground = { background: true, idleTimeoutMs: START_TIMEOUT_MS };
  const presence = createPresence({
    report: (report) => client.call('POST /processes/report', report, inBackground),
    leave: (self) => client.call('POST /processes/leave', self, inBackground),
  });

  async function fetchChanges(
    after: { since?: number; stamp?: string; reader: CatalogReader },
    idleTimeoutMs = CHANGES_TIMEOUT_MS,
  ): Promise<CatalogChanges> {
    const changes = await fetchUpdates((request) => client.call('POST /catalog/updates', request, { idleTimeoutMs }), {
      ...after,
      copy,
    });
    if (!changes.complete && (after.since !== copy.revision || after.stamp !== copy.stamp)) return changes;
    const next = applyChanges(copy, changes);
    if (next !== copy) cache?.keep(next);
    copy = next;
    if (watches.size > 0) presence.update(copy.revision);
    return changes;
  }

  /** A start asks only for what has changed since the catalog on disk, and uses that one if the server is unreachable. */
  async function start(kept: CatalogChanges): Promise<CatalogChanges> {
    copy = applyChanges(copy, kept);
    const { revision: since, stamp } = copy;
    const reader = { holds: (name: string) => heldVersions(copy, name), wants: [] };
    await fetchChanges(stamp ? { since, stamp, reader } : { reader }, START_TIMEOUT_MS).catch((error: unknown) => {
      if (!(error instanceof CuecardError && error.retryable)) throw error;
      onError(error);
    });
    return wholeCatalog(copy);
  }

  async function forgetIfRefused(error: unknown): Promise<void> {
    if (error instanceof AccessError && error.code === 'unauthorized') await cache?.discard();
  }

  return {
    async changes(since, stamp, reader) {
      try {
        if (!reader) return await client.call('GET /catalog', { since, stamp }, { idleTimeoutMs: CHANGES_TIMEOUT_MS });
        const kept = since === undefined && copy.revision === undefined && (await cache?.read());
        return await (kept ? start(kept) : fetchChanges({ since, stamp, reader }));
      } catch (error) {
        await forgetIfRefused(error);
        throw error;
      }
    },

    watch(listener) {
      if (serverless) return () => {};
      const stop = watchServer(client, listener, (error) => void forgetIfRefused(error).then(() => onError(error)));
      watches.add(stop);
      return () => {
        watches.delete(stop);
        stop();
      };
    },

    async close() {
      for (const stop of watches) stop();
      watches.clear();
      await within(LEAVE_TIMEOUT_MS, presence.leave());
      await cache?.settled();
    },
  };
}

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 1_000;

/**
 * Calls `listener` for every event of the server's stream, which opens with one and repeats it as a heartbeat, and
 * connects again whenever the stream breaks. `onError` is called once for each outage. Nothing here keeps the process alive.
 */
function watchServer(client: ApiClient, listener: () => void, onError: (error: unknown) => void): () => void {
  const stop = new AbortController();
  const { signal } = stop;
  let retryMs = FIRST_RETRY_MS;
  let reported: string | undefined;

  async function listen(): Promise<void> {
    const options = { background: true, idleTimeoutMs: 2.5 * HEARTBEAT_MS, signal };
    const stream = await client.stream('GET /catalog/events', {}, options).catch((error: CuecardError) => {
      if (!signal.aborted && error.code !== reported) onError(error);
      reported = error.code;
      throw error;
    });
    const parser = createParser({
      onEvent() {
        retryMs = FIRST_RETRY_MS;
        reported = undefined;
        if (!signal.aborted) listener();
      },
    });
    for await (const text of stream) parser.feed(text);
  }

  void (async () => {
    while (!signal.aborted) {
      await listen().catch(() => {});
      // At random, so that the clients of a server that restarts do not all come back at once.
      await sleep(retryMs * (0.5 + Math.random() / 2), undefined, { ref: false });
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  })();
  return () => stop.abort();
}
