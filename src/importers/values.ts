import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';

// Other tools' files are read leniently: only the fields that are used are checked.

export function asText(value: unknown, what: string): string {
  if (typeof value !== 'string') throw new InputError(`"${what}" must be text.`);
  return value;
}

export function asList(value: unknown, what: string): unknown[] {
  if (!Array.isArray(value)) throw new InputError(`"${what}" must be a list.`);
  return value;
}

export function asRecord(value: unknown, what: string): Record<string, unknown> {
  if (!isRecord(value)) throw new InputError(`"${what}" must be an object.`);
  return value;
}

/** `1.2` or `v1.0.3`: an author's own numbering, which has no place among whole version numbers. `2.0` is a spreadsheet's 2. */
export function isDottedVersion(value: unknown): boolean {
  return /^v?\d+\.(?!0$)\d[\w.+-]*$/i.test(String(value).trim());
}

export function textOrNone(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function recordOrEmpty(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function isEmpty(value: unknown): boolean {
  return value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}
