import { within } from '../../async/index.js';
import { applyChanges, type CatalogChanges, emptyCatalog } from '../../catalog/index.js';
import { AccessError, CuecardError } from '../../core/index.js';
import type { CatalogFeed, StoreOptions } from '../store.js';
import type { Connection } from './connection.js';
import { ENDPOINTS } from './endpoints.js';
import { fingerprintOf } from './fingerprint.js';
import { follow } from './follow.js';
import { openLastGood, wholeCatalog } from './last-good.js';
import { createPresence } from './presence.js';

/** How long a start waits for a silent server before it turns to the last good catalog. */
const SILENCE_MS = 5_000;
/** Otherwise there is nothing better to do than wait, and a large change takes a server some time. */
const LONG_SILENCE_MS = 15_000;
const FAREWELL_MS = 1_000;

type Reply = CatalogChanges & { fingerprint?: number };

/** A server's catalog feed. It keeps its own copy of the catalog, to check against the server's and to keep on disk. */
export function createRemoteFeed(
  connection: Connection,
  options: StoreOptions,
): CatalogFeed & { close(): Promise<void> } {
  const { serverless, cacheDir } = options;
  const onError = (error: unknown): void => options.onError?.(error as Error);
  const lastGood = cacheDir && !serverless ? openLastGood(cacheDir, onError) : undefined;
  const watches = new Set<() => void>();
  let copy = emptyCatalog();

  const quietly = { background: true, silenceMs: SILENCE_MS };
  const presence = createPresence({
    report: (report) => connection.call(ENDPOINTS.processes.report, { ...report }, quietly),
    leave: (id) => connection.call(ENDPOINTS.processes.leave, { id }, quietly),
  });

  async function fetchChanges(since?: number, silenceMs = LONG_SILENCE_MS): Promise<CatalogChanges> {
    const { fingerprint, ...changes } = await connection.call<Reply>(
      ENDPOINTS.catalog.changes,
      { since },
      { silenceMs },
    );
    if (!changes.complete && since !== copy.revision) return changes;
    const next = applyChanges(copy, changes);
    const hasDiverged = !changes.complete && fingerprint !== undefined && fingerprint !== fingerprintOf(next);
    if (hasDiverged) return fetchChanges();
    if (next !== copy) lastGood?.keep(next);
    copy = next;
    if (watches.size > 0) presence.hold(copy.revision);
    return changes;
  }

  /** A start asks only for what has changed since the catalog on disk, and makes do with that if the server is away. */
  async function start(kept: CatalogChanges): Promise<CatalogChanges> {
    copy = applyChanges(copy, kept);
    await fetchChanges(copy.revision, SILENCE_MS).catch((error: unknown) => {
      if (!(error instanceof CuecardError && error.retryable)) throw error;
      onError(error);
    });
    return wholeCatalog(copy);
  }

  async function forgetIfRefused(error: unknown): Promise<void> {
    if (error instanceof AccessError && error.code === 'unauthorized') await lastGood?.discard();
  }

  return {
    async changes(since) {
      try {
        const kept = since === undefined && copy.revision === undefined && (await lastGood?.read());
        return await (kept ? start(kept) : fetchChanges(since));
      } catch (error) {
        await forgetIfRefused(error);
        throw error;
      }
    },

    watch(listener) {
      if (serverless) return () => {};
      const stop = follow(connection, listener, (error) => void forgetIfRefused(error).then(() => onError(error)));
      watches.add(stop);
      return () => {
        watches.delete(stop);
        stop();
      };
    },

    async close() {
      for (const stop of watches) stop();
      watches.clear();
      await within(FAREWELL_MS, presence.leave());
      await lastGood?.settled();
    },
  };
}
