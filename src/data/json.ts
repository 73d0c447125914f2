export type JsonObject = Record<string, unknown>;

/** Any object but an array. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A plain object, from any realm, as opposed to an instance of a class. */
export function isRecord(value: unknown): value is JsonObject {
  if (typeof value !== 'object' || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** An own property of an object or an array, so that a name such as `constructor` is simply missing. */
export function own(holder: unknown, key: string | undefined): unknown {
  if (key === undefined || typeof holder !== 'object' || holder === null) return undefined;
  return Object.hasOwn(holder, key) ? (holder as JsonObject)[key] : undefined;
}

/** The object without its undefined fields. */
export function defined<T extends object>(fields: T): T {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as T;
}

const NO_FIELDS = {};

/**
 * `{ ...base, ...fields }`, for the path of every call. In Node 20, a literal that copies an object and then adds a key
 * gets a new hidden class each time, which takes ten times as long and slows down whatever reads it.
 */
export function withFields<Base extends object, Fields extends object>(
  base: Base | undefined,
  fields: Fields,
): Omit<Base, keyof Fields> & Fields {
  return { ...NO_FIELDS, ...(base as Base), ...fields };
}

/** An empty list or object counts as absent, so that a value has one form. */
export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

export type JsonType = 'object' | 'array' | 'string' | 'number' | 'boolean' | 'null';

export function jsonTypeOf(value: unknown): JsonType {
  if (value === null) return 'null';
  return Array.isArray(value) ? 'array' : (typeof value as JsonType);
}

/** Text as it is, and anything else as JSON. */
export function asText(value: unknown, indent?: number): string {
  return typeof value === 'string' ? value : (JSON.stringify(value, null, indent) ?? '');
}

// What others send is read through these, so that a missing or mistyped field is absent instead of a crash.

export function objectOf(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function objectsOf(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

/** The value of a JSON text, or undefined if it is not one. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Whether two plain JSON values are equal, with their keys in the same order. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  const [keys, otherKeys] = [Object.keys(a), Object.keys(b)];
  const [values, otherValues] = [Object.values(a), Object.values(b)];
  return (
    keys.length === otherKeys.length &&
    keys.every((key, at) => key === otherKeys[at] && isSameJson(values[at], otherValues[at]))
  );
}

/** Whether parsed JSON holds a number too large to have stayed exact. */
export function isRounded(value: unknown): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return typeof value === 'object' && value !== null && Object.values(value).some(isRounded);
}
