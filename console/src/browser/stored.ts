import { useSyncExternalStore } from 'react';

/** Values kept in the browser under one prefix. One that does not fit lasts as long as the page. */
export interface Shelf<T> {
  get(key: string): T | undefined;
  set(key: string, value: T | undefined): void;
  keys(): string[];
  /** Whether the value would be lost with the page. */
  isVolatile(key: string): boolean;
  subscribe(listener: () => void): () => void;
}

export function createShelf<T>(area: 'localStorage' | 'sessionStorage', prefix: string): Shelf<T> {
  const known = new Map<string, T | undefined>();
  const volatile = new Set<string>();
  const listeners = new Set<() => void>();
  const announce = (): void => {
    for (const listener of listeners) listener();
  };

  addEventListener('storage', ({ key }) => {
    if (!key?.startsWith(prefix) || volatile.has(key.slice(prefix.length))) return;
    known.delete(key.slice(prefix.length));
    announce();
  });

  return {
    get(key) {
      if (!known.has(key)) known.set(key, JSON.parse(window[area].getItem(prefix + key) ?? 'null') ?? undefined);
      return known.get(key);
    },
    set(key, value) {
      known.set(key, value);
      volatile.delete(key);
      try {
        if (value === undefined) window[area].removeItem(prefix + key);
        else window[area].setItem(prefix + key, JSON.stringify(value));
      } catch {
        volatile.add(key);
      }
      announce();
    },
    keys() {
      const kept = Object.keys(window[area]).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
      return [...new Set([...kept, ...volatile])];
    },
    isVolatile: (key) => volatile.has(key),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useShelved<T>(shelf: Shelf<T>, key: string): T | undefined {
  return useSyncExternalStore(shelf.subscribe, () => shelf.get(key));
}

const settings = createShelf<unknown>('sessionStorage', 'cuecard:setting:');

/** A form's setting, which lasts as long as the browser's tab. Until it is set, it follows `initial`. */
export function useSetting<T>(form: string, field: string, initial: T): [T, (value: T) => void] {
  const key = `${form}:${field}`;
  return [(useShelved(settings, key) as T | undefined) ?? initial, (value) => settings.set(key, value)];
}
