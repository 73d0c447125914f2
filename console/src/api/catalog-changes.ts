import { useEffect } from 'react';
import { queryClient } from './queries.js';

const CATALOG_ROUTES = /^GET \/(prompts|agents|log|release|rollouts)|^POST \/explain/;

/** Reads prompts and agents again whenever anyone changes them. */
export function useCatalogChanges(): void {
  useEffect(() => {
    let events: EventSource | undefined;
    let known: string | undefined;
    // A browser allows six connections to one server, so a hidden tab gives its own up.
    const follow = (): void => {
      events?.close();
      if (document.hidden) return;
      events = new EventSource('/api/catalog/events');
      events.addEventListener('change', ({ data }) => {
        // A heartbeat repeats the revision.
        if (data === known) return;
        known = data;
        void queryClient.invalidateQueries({ predicate: ({ queryKey }) => CATALOG_ROUTES.test(String(queryKey[0])) });
      });
    };
    follow();
    document.addEventListener('visibilitychange', follow);
    return () => {
      document.removeEventListener('visibilitychange', follow);
      events?.close();
    };
  }, []);
}
