/** What a `Map`, a `WeakMap` and a bounded cache have in common. */
export interface Cache<Key, Value> {
  get(key: Key): Value | undefined;
  has(key: Key): boolean;
  set(key: Key, value: Value): unknown;
}

/** The value kept for `key`, made on first use. */
export function remember<Key, Value>(cache: Cache<Key, Value>, key: Key, make: () => NoInfer<Value>): Value {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as Value;
  const value = make();
  cache.set(key, value);
  return value;
}

/** A cache that holds at most `limit` keys, and evicts the oldest. */
export function boundedCache<Key, Value>(limit: number): Cache<Key, Value> {
  const values = new Map<Key, Value>();
  return {
    get: (key) => values.get(key),
    has: (key) => values.has(key),
    set(key, value) {
      values.set(key, value);
      if (values.size > limit) values.delete(values.keys().next().value as Key);
    },
  };
}

/** Like `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
