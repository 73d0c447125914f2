import { useLocation, useSearchParams } from 'react-router';

type Change = Record<string, string | number | undefined>;

/** The view's state, which lives in the URL. An absent key reads as undefined, and an empty value removes its key. */
export function useView(): [Record<string, string | undefined>, (change: Change) => void] {
  const [params, setParams] = useSearchParams();
  const { pathname } = useLocation();
  const update = (change: Change): void => {
    // The address is ahead of what is drawn while a page is loading.
    if (location.pathname !== pathname) return;
    const next = new URLSearchParams(location.search);
    for (const [key, value] of Object.entries(change)) {
      if (value === undefined || value === '') next.delete(key);
      else next.set(key, String(value));
    }
    setParams(next, { replace: true });
  };
  return [Object.fromEntries(params), update];
}
