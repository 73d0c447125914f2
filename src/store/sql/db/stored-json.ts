import { isObject } from '../../../data/index.js';

type Absent<T> = { [K in keyof T]-?: [T[K]] extends [NonNullable<T[K]>] ? never : K }[keyof T];
type Present<T> = Omit<T, Absent<T>> & { [K in Absent<T>]?: NonNullable<T[K]> };

/** A row as plain JSON, in which an empty column is an absent key. */
export function withoutNulls<T extends object>(row: T): Present<T> {
  return Object.fromEntries(Object.entries(row).filter(([, value]) => value != null)) as Present<T>;
}

/**
 * Reads a public JSON column. `jsonb` forgets the order of keys, so both databases get one order: sorted, except that
 * a schema's properties follow its `required` list, where the author's order survives.
 */
export function parseColumn(text: string | null): unknown {
  if (text === null || text.trim() === '') return undefined;
  return (
    JSON.parse(text.trim(), (_, value: unknown) => {
      if (!isObject(value)) return value;
      const { properties, required } = value;
      if (isObject(properties) && Array.isArray(required)) {
        value.properties = inOrder(properties, [...required, ...Object.keys(properties)]);
      }
      return inOrder(value, Object.keys(value).sort());
    }) ?? undefined
  );
}

function inOrder(object: Record<string, unknown>, keys: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(keys.filter((key) => Object.hasOwn(object, key)).map((key) => [key, object[key]]));
}
