import { isRecord } from '../data/index.js';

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
