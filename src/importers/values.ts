import { InputError } from '../core/index.js';
import { isRecord } from '../data/index.js';
import { looksLikeVersion } from '../prompt/index.js';

// Other tools' files are read leniently: only the fields that are used are checked.

export function requireText(value: unknown, what: string): string {
  if (typeof value !== 'string') throw new InputError(`"${what}" must be text.`);
  return value;
}

export function requireList(value: unknown, what: string): unknown[] {
  if (!Array.isArray(value)) throw new InputError(`"${what}" must be a list.`);
  return value;
}

export function requireRecord(value: unknown, what: string): Record<string, unknown> {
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

export function isEmpty(value: unknown): boolean {
  return value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** The nearest name that Cuecard allows. `@` separates a name from its version. */
export function validName(name: string): string {
  return name.trim().replaceAll('@', '-');
}

/** The nearest label that Cuecard allows. `name@v2` has to mean version 2. */
export function validLabel(label: string): string {
  return looksLikeVersion(label) ? `label-${label}` : validName(label);
}

export function renamedFrom(name: string): string {
  return `Renamed from "${name}", which is not a valid name.`;
}

const SECRET_KEY =
  /(^|api|access|secret|private|subscription|auth)[-_]?key$|(secret|password|passwd|token|authorization|^auth|credentials?|cookie|signature)$/i;
const SECRET_HOLDER = /(headers?|credentials|secrets|default_?query)$/i;
const SECRET_TEXTS = [
  /^(sk-|AIza|lsv2_)[\w-]{8}/,
  /^(Bearer|Basic) [\w.+/=~-]{16,}$/,
  /^[a-z][\w+]*:\/\/[^/@\s]+@/,
  /^https?:\/\/\S*[?&][\w-]{0,40}(key|token|sig|signature|secret|password)=/i,
];

/** A copy of a source's free-form data without what may be a credential. Each key that goes gets a note. */
export function withoutSecrets(fields: Record<string, unknown>, notes: string[]): Record<string, unknown> {
  function keeps(key: string, value: unknown): boolean {
    if (!isSecret(key, value)) return true;
    notes.push(`"${key}" may be a secret, and is not stored.`);
    return false;
  }

  function copy(key: string, value: unknown): unknown {
    if (Array.isArray(value)) return value.filter((item) => keeps(key, item)).map((item) => copy(key, item));
    return isRecord(value) ? withoutSecrets(value, notes) : value;
  }

  const kept = Object.entries(fields).filter(([key, value]) => keeps(key, value));
  return Object.fromEntries(kept.map(([key, value]) => [key, copy(key, value)]));
}

function isSecret(key: string, value: unknown): boolean {
  if (typeof value === 'string') return SECRET_KEY.test(key) || SECRET_TEXTS.some((pattern) => pattern.test(value));
  if (typeof value !== 'object' || value === null) return false;
  // LangChain's own nodes may quote an object's whole state. A schema's field called `header` is no secret.
  return 'lc' in value || (SECRET_HOLDER.test(key) && !('type' in value));
}
