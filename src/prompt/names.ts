import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { FieldError, type FieldPath } from './errors.js';
import { kindOf, readRecord, readTextField } from './fields.js';
import type { PromptReference } from './version.js';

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
  const text = readTextField(value ?? '', path);
  if (text === '') throw new FieldError(path, 'is required.');
  if (text.length > maxLength) throw new FieldError(path, `has ${text.length} characters; the limit is ${maxLength}.`);
  if (/\p{Cc}/u.test(text)) throw new FieldError(path, 'cannot hold line breaks or other control characters.');
  if (text !== text.trim()) throw new FieldError(path, `cannot begin or end with a space: "${text}".`);
  return text;
}

/** The largest value of the `version` column. */
const MAX_VERSION = 2 ** 31 - 1;
const REFERENCE_KEYS = ['id', 'version', 'label', 'variables'];

/** Reads `3`, `"3"` or `"v3"`. */
export function versionNumber(version: unknown): number {
  const number = typeof version === 'string' && looksLikeVersion(version) ? Number(version.replace(/v/i, '')) : version;
  if (typeof number === 'number' && Number.isInteger(number) && number >= 0 && number <= MAX_VERSION) return number;
  const found = typeof version === 'string' || typeof version === 'number' ? JSON.stringify(version) : kindOf(version);
  throw new FieldError(['version'], `must be a whole number such as 3, "3" or "v3", not ${found}.`);
}

/** Reads `name`, `name@3`, `name@v3`, `name@latest` or `name@staging`. */
export function parseRef(ref: string): PromptReference {
  const [id, selector, ...rest] = ref.split('@');
  if (!id || selector === '' || rest.length > 0) {
    throw new InputError(`"${ref}" does not name a prompt. Write name, name@3 or name@staging.`);
  }
  if (selector === undefined) return { id };
  if (selector === 'latest') return { id, version: selector };
  return looksLikeVersion(selector) ? { id, version: versionNumber(selector) } : { id, label: selector };
}

export function formatRef({ id, version, label }: PromptReference): string {
  const selector = version ?? label ?? undefined;
  return selector === undefined ? id : `${id}@${selector}`;
}

/** Checks a reference from outside, and gives it back as it was spelt, without its null fields. */
export function checkReference(value: unknown): PromptReference {
  if (!isRecord(value)) {
    throw new InputError(`A prompt reference is an object such as { id: 'grader' }, not ${kindOf(value)}.`);
  }
  const { id, version, label, variables } = readRecord(value, ['prompt'], REFERENCE_KEYS);
  if (typeof id !== 'string' || id === '') throw new FieldError(['prompt', 'id'], "must be a prompt's name.");
  if (version != null && version !== 'latest') versionNumber(version);
  if (label != null && (typeof label !== 'string' || label === '')) {
    throw new FieldError(['prompt', 'label'], 'must be a label such as "staging".');
  }
  if (version != null && label != null) {
    throw new InputError(`The reference to "${id}" gives both a version and a label. Keep one of them.`);
  }
  if (variables != null && (typeof variables !== 'object' || Array.isArray(variables))) {
    throw new FieldError(['prompt', 'variables'], `must be an object, not ${kindOf(variables)}.`);
  }
  const reference: PromptReference = { id };
  if (version != null) reference.version = version as PromptReference['version'];
  if (label != null) reference.label = label as string;
  if (variables != null) reference.variables = variables as PromptReference['variables'];
  return reference;
}
