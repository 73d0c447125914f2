// Every read follows the store: the catalog by its events, and all else by reading again (see `queries.ts`).
import { notifyManager } from '@tanstack/react-query';
import { useEffect, useSyncExternalStore } from 'react';
import { isOutage } from './client.js';
import { FOLLOW_MS, queryClient } from './queries.js';

const CATALOG_ROUTES = /^GET \/(prompts|agents|log|release|rollouts)|^POST \/explain/;

/** Reads prompts and agents again whenever anyone changes them. */
export function useCatalogChanges(): void {
  useEffect(() => {
    let events: EventSource | undefined;
    let known: string | undefined;
    let retry: number | undefined;
    const readAgain = (revision?: string): void => {
      known = revision;
      void queryClient.invalidateQueries({ predicate: ({ queryKey }) => CATALOG_ROUTES.test(String(queryKey[0])) });
    };
    const stop = (): void => {
      clearTimeout(retry);
      events?.close();
    };
    // A browser allows six connections to one server, so a hidden tab gives its own up.
    const follow = (): void => {
      stop();
      if (document.hidden) return;
      events = new EventSource('/api/catalog/events');
      // A heartbeat repeats the revision.
      events.addEventListener('change', ({ data }) => data === known || readAgain(data));
      // The browser does not connect again after an error page, such as a proxy's.
      events.addEventListener('error', () => {
        stop();
        readAgain();
        retry = window.setTimeout(follow, FOLLOW_MS);
      });
    };
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      stop();
    };
  }, []);
}

const cache = queryClient.getQueryCache();
const subscribe = (listener: () => void): (() => void) => cache.subscribe(notifyManager.batchCalls(listener));

/** While something on screen cannot be read again: when the oldest such thing was last read. */
export function useStaleSince(): number | undefined {
  return useSyncExternalStore(subscribe, () => {
    const stuck = cache.findAll({ type: 'active' }).filter(({ state }) => state.dataUpdatedAt && isOutage(state.error));
    return stuck.length > 0 ? Math.min(...stuck.map(({ state }) => state.dataUpdatedAt)) : undefined;
  });
}
