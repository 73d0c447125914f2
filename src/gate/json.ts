import { isObject, type JsonObject } from '../data/index.js';

/** Sets a key as `JSON.parse` does: `__proto__` becomes an own property like any other. */
export function setOwn(object: JsonObject, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/** Text that is the same for two values exactly when they are equal as JSON, whatever their key order. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`)}}`;
}

export function sameJson(a: unknown, b: unknown): boolean {
  return a === b || canonical(a) === canonical(b);
}

/** The JSON Pointer to a member of the value at `parent`. */
export function pointer(parent: string, key: string | number): string {
  if (typeof key === 'number' || !(key.includes('/') || key.includes('~'))) return `${parent}/${key}`;
  return `${parent}/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`;
}

/** Whether a decimal literal survives being read as a double and written out again. */
export function isExact(literal: string, value: number): boolean {
  if (literal.length < 16 && Math.abs(value) > 1e-300 && Math.abs(value) < 1e300) return true;
  return Number.isFinite(value) && significantDigits(literal) === significantDigits(String(value));
}

function significantDigits(literal: string): string {
  const digits = literal.replace(/e.*|\D/gi, '');
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? '';
}
