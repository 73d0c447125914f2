import { isRecord } from '../prompt/index.js';

const SECRET_KEY = /(key|secret|password|passwd|token|authorization|auth|credentials?|cookie|signature)$/i;
const SECRET_HOLDER = /(headers?|credentials|secrets|query)$/i;
/** A provider's key, a bearer token, or a URL with a password or a query. */
const SECRET_TEXT = /^(sk-|AIza|lsv2_)[\w-]{8}|^(Bearer|Basic) \S+$|^[a-z][\w+]*:\/\/([^/@\s]+@|[^?\s]*\?)/;

/** A copy of a source's free-form data without what may be a credential. `onDrop` is told each key that went. */
export function withoutSecrets(value: unknown, onDrop: (key: string) => void): unknown {
  const keeps = (key: string, item: unknown): boolean => {
    const secret = isSecret(key, item);
    if (secret) onDrop(key);
    return !secret;
  };
  const copy = (item: unknown, key: string): unknown => {
    if (Array.isArray(item)) return item.filter((each) => keeps(key, each)).map((each) => copy(each, key));
    if (!isRecord(item)) return item;
    const kept = Object.entries(item).filter(([name, each]) => keeps(name, each));
    return Object.fromEntries(kept.map(([name, each]) => [name, copy(each, name)]));
  };
  return copy(value, '');
}

function isSecret(key: string, value: unknown): boolean {
  if (typeof value === 'string') return SECRET_KEY.test(key) || SECRET_TEXT.test(value);
  if (!isRecord(value)) return false;
  // LangChain's own nodes may quote an object's whole state. A schema's field called `query` is no secret.
  return 'lc' in value || (SECRET_HOLDER.test(key) && !('type' in value));
}
