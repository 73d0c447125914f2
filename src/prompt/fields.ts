import { LimitError, likelyMeant } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { FieldError, type FieldPath } from './errors.js';

export const MAX_DEPTH = 100;
/** Postgres refuses NUL, and UTF-8 cannot hold half of a surrogate pair. */
const UNSTORABLE = /[\0\p{Surrogate}]/u;

/** What a value is, for an error message. It never quotes the value, which may be a secret. */
export function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  if (typeof value !== 'object') return `a ${typeof value}`;
  return isRecord(value) ? 'an object' : `an instance of ${value.constructor?.name}`;
}

/** An object, with none but `keys` if they are given. */
export function readRecord(value: unknown, path: FieldPath, keys?: readonly string[]): Record<string, unknown> {
  if (!isRecord(value)) throw new FieldError(path, `must be an object, not ${kindOf(value)}.`);
  const unknown = keys && Object.keys(value).find((key) => !keys.includes(key));
  if (!keys || unknown === undefined) return value;
  const meant = likelyMeant(unknown, keys);
  const hint = meant ? `Did you mean "${meant}"?` : `The keys are ${keys.join(', ')}.`;
  throw new FieldError([...path, unknown], `is not a known key. ${hint}`);
}

export function readList(value: unknown, path: FieldPath): unknown[] {
  if (!Array.isArray(value)) throw new FieldError(path, `must be a list, not ${kindOf(value)}.`);
  return Array.from(value);
}

/** Text that both databases store unchanged. */
export function readTextField(value: unknown, path: FieldPath): string {
  if (typeof value !== 'string') throw new FieldError(path, `must be text, not ${kindOf(value)}.`);
  const found = UNSTORABLE.exec(value);
  if (!found) return value;
  const what = found[0] === '\0' ? 'a NUL character' : 'half of a surrogate pair';
  throw new FieldError(path, `holds ${what} at offset ${found.index}, which cannot be stored. Remove it.`);
}

/** Null and the empty text count as absent. */
export function readOptionalText(value: unknown, path: FieldPath): string | undefined {
  return readTextField(value ?? '', path) || undefined;
}

/** A copy of plain JSON. What `JSON.stringify` would quietly change, such as NaN or a Map, is refused. */
export function readJsonField(value: unknown, path: FieldPath): unknown {
  if (value === null || typeof value === 'boolean') return value;
  if (typeof value === 'string') return readTextField(value, path);
  if (typeof value === 'number' && Number.isFinite(value)) return value === 0 ? 0 : value;
  if (path.length > MAX_DEPTH) {
    throw new LimitError(`"${path[0]}" is nested more than ${MAX_DEPTH} deep, or contains itself.`);
  }
  if (Array.isArray(value)) return Array.from(value, (item, index) => readJsonField(item, [...path, index]));
  if (!isRecord(value)) throw new FieldError(path, `must be plain JSON, not ${kindOf(value)}.`);
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]) => [readTextField(key, path), readJsonField(item, [...path, key])]),
  );
}

/** A model's name, or a list whose later names are fallbacks. A list of one is that name, so that it has one hash. */
export function readModels(value: unknown, path: FieldPath): string | string[] | undefined {
  if (!Array.isArray(value)) return readOptionalText(value, path);
  const names = value.map((name, index) => readTextField(name, [...path, index]));
  if (names.includes('')) throw new FieldError([...path, names.indexOf('')], 'is empty. Name a model, or remove it.');
  return names.length > 1 ? names : names[0];
}
