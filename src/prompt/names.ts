import { FieldError, type FieldPath } from './errors.js';
import { readText } from './fields.js';

const MAX_NAME_LENGTH = 255;
const MAX_LABEL_LENGTH = 64;

/** A prompt's name: any printable text without `@`. */
export function checkName(value: unknown): string {
  const name = readIdentifier(value, ['name'], MAX_NAME_LENGTH);
  if (name.includes('@')) {
    throw new FieldError(['name'], `cannot hold "@", which separates a name from its version: "${name}".`);
  }
  return name;
}

/** A label that may be put on a version. */
export function checkLabel(value: unknown): string {
  const label = readIdentifier(value, ['label'], MAX_LABEL_LENGTH);
  if (looksLikeVersion(label)) {
    throw new FieldError(['label'], `cannot look like a version, as "${label}" does. Use a word such as "staging".`);
  }
  if (label === 'latest') throw new FieldError(['label'], 'cannot be "latest", which always means the newest version.');
  if (label.includes('@')) throw new FieldError(['label'], `cannot hold "@": "${label}".`);
  return label;
}

export function looksLikeVersion(text: string): boolean {
  return /^v?\d+$/i.test(text);
}

/** Whether a name is a partial's: `_tone`, or `support/_tone`. */
export function isPartialName(name: string): boolean {
  return name[name.lastIndexOf('/') + 1] === '_';
}

/** The stored name of the partial that `{{> support/tone}}` means: `support/_tone`. */
export function partialName(included: string): string {
  const base = included.lastIndexOf('/') + 1;
  return `${included.slice(0, base)}_${included.slice(base)}`;
}

/** Text that people type and read back, so nothing in it may be invisible. */
export function readIdentifier(value: unknown, path: FieldPath, maxLength = MAX_NAME_LENGTH): string {
  const text = readText(value ?? '', path);
  if (text === '') throw new FieldError(path, 'is required.');
  if (text.length > maxLength) throw new FieldError(path, `has ${text.length} characters; the limit is ${maxLength}.`);
  if (/\p{Cc}/u.test(text)) throw new FieldError(path, 'cannot hold line breaks or other control characters.');
  if (text !== text.trim()) throw new FieldError(path, `cannot begin or end with a space: "${text}".`);
  return text;
}
