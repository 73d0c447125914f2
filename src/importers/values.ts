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

export function textOrNone(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function recordOrEmpty(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function isEmpty(value: unknown): boolean {
  return value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}
