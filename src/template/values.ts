import { InputError, type MediaPart, messageOf } from '../core/index.js';

/** A template's variables. Only own properties count, and `undefined` counts as absent. */
export type Values = Readonly<Record<string, unknown>>;

/** A class, so that nothing parsed from JSON can pass for one. */
export class MediaValue {
  readonly #part: MediaPart;

  constructor(part: MediaPart) {
    this.#part = part;
  }

  toJSON(): MediaPart {
    return { ...this.#part };
  }
}

/** A value that becomes an image or file part where the template prints it. */
export function mediaValue(part: MediaPart): MediaValue {
  return new MediaValue(part);
}

/** What kind of value this is, for an error that must not quote the value itself. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  return Array.isArray(value) ? 'an array' : 'an object';
}

/** Text as it is, null as nothing, a date in ISO form, and objects and arrays as compact JSON. */
export function printValue(value: unknown, name: string): string {
  if (value === null || value === undefined) return '';
  if (typeof value !== 'object' && typeof value !== 'function') return String(value);
  return value instanceof Date || value instanceof URL ? String(value.toJSON()) : printJson(value, name);
}

export function printJson(value: unknown, name: string, indent?: number): string {
  if (typeof value === 'function') throw new InputError(`"${name}" is a function. Pass its result instead.`);
  try {
    return JSON.stringify(value, keepContents, indent) ?? '';
  } catch (cause) {
    throw new InputError(`"${name}" cannot be printed as JSON: ${messageOf(cause)}`, { cause });
  }
}

/** `JSON.stringify` alone prints `{}` for each of these, and throws on a bigint. */
function keepContents(_key: string, value: unknown): unknown {
  if (value instanceof Promise) throw new TypeError('it holds a promise. Await it first.');
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === 'bigint' ? String(value) : value;
}
