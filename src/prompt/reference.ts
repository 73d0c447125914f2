import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { FieldError } from './errors.js';
import { kindOf, readRecord } from './fields.js';
import { looksLikeVersion } from './names.js';
import type { PromptReference } from './version.js';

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
