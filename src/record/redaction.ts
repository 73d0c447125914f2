import { InputError } from '../core/index.js';
import { HiddenPhrases } from './hidden-phrases.js';

export type Redact = (text: string, path: string) => string;

/** Where keys are data too, as in a table by email address. Elsewhere they are the record's own, or variables' names. */
const USERS_DATA = /^(input|output|expected|variables\.|draft\.examples\.)/;
/** What gives a message its shape. */
const STRUCTURE = /^(messages|history)\.(role|(content\.)?cacheControl\.\w+|content\.(type|mediaType|detail))$/;

/**
 * Redacts the fields of one row in two passes. `hide` gives each text to the hook and notes what it takes out. `mask`
 * then takes the same out of the other fields, where a hook that goes by path would not look for it.
 */
export class RowRedaction {
  /** Whether the hook has changed any text. */
  changed = false;
  readonly #redact: Redact;
  readonly #phrases = new HiddenPhrases();

  constructor(redact: Redact) {
    this.#redact = redact;
  }

  hide<T>(value: T, path: string): T {
    return mapTexts(value, path, (text, at) => {
      const redacted = this.#redact(text, at);
      if (typeof redacted !== 'string') throw new InputError('The `redact` hook must return text.');
      if (redacted === text) return text;
      this.changed = true;
      if (!isInlineFile(text)) this.#phrases.learn(text, redacted);
      return redacted;
    });
  }

  /** Call it once every field has been through `hide`. */
  mask<T>(value: T, path: string): T {
    if (this.#phrases.isEmpty) return value;
    return mapTexts(value, path, (text) => (isInlineFile(text) ? text : this.#phrases.mask(text)));
  }
}

function isInlineFile(text: string): boolean {
  return /^data:[\w/+.-]*;base64,[\w+/=-]*$/.test(text);
}

/** Rewrites each text, number and key of users' data in a value. A part in which nothing changes stays the same object. */
function mapTexts<T>(value: T, path: string, rewrite: Redact): T {
  if (typeof value === 'string' || typeof value === 'number') {
    const text = STRUCTURE.test(path) ? String(value) : rewrite(String(value), path);
    return text === String(value) ? value : (text as T);
  }
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) {
    const items = value.map((item) => mapTexts(item, path, rewrite));
    return items.every((item, at) => item === value[at]) ? value : (items as T);
  }
  const entries = new Map<string, unknown>();
  let changed = false;
  for (const [key, item] of Object.entries(value)) {
    const name = USERS_DATA.test(path) ? mapTexts(key, `${path}{}`, rewrite) : key;
    const rewritten = mapTexts(item, path ? `${path}.${key}` : key, rewrite);
    entries.set(entries.has(name) ? `${name} (${entries.size + 1})` : name, rewritten);
    changed ||= name !== key || rewritten !== item;
  }
  return changed ? (Object.fromEntries(entries) as T) : value;
}
