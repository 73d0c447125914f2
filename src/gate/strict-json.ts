import { type JsonObject, parseJson } from '../data/index.js';
import { GATE_LIMITS } from './limits.js';
import { matchesAt } from './syntax.js';

/** A double holds any 15 digits, unless they are too near to zero. With `{16}` the search takes ten times as long. */
const LONG_NUMBER = new RegExp('[\\d.]'.repeat(16));
const TINY_EXPONENT = /[eE]-\d{3}/;

/**
 * `JSON.parse`, when it provably loses nothing. It keeps the last of two equal keys and rounds long numbers without
 * a word, so text that may hold either gives `undefined` and is left to the tolerant reader, which looks closely.
 */
export function parseStrict(json: string): unknown {
  if (startsLoosely(json.slice(0, HEAD_LENGTH))) return undefined;
  const value = parseJson(json);
  if (!value || LONG_NUMBER.test(json) || TINY_EXPONENT.test(json)) return undefined;
  return countKeys(value, 1) === countKeyColons(json) ? value : undefined;
}

const HEAD_LENGTH = 200;
const STRICT_TOKENS = /(?:[\s\d{}[\]:,.eE+-]+|"[^"\\]*(?:\\.[^"\\]*)*"?|true|false|null)*/y;

/** A failed `JSON.parse` costs as much as reading a small reply, and loose syntax nearly always shows at the start. */
function startsLoosely(head: string): boolean {
  // The last few characters may be a token that the slice cut short.
  return matchesAt(STRICT_TOKENS, head, 0) && STRICT_TOKENS.lastIndex < head.length - 'false'.length;
}

/** The keys of a value, at all levels. NaN, which equals no count, if it is too deep or a number overflowed. */
function countKeys(value: unknown, depth: number): number {
  if (typeof value === 'number' && !Number.isFinite(value)) return Number.NaN;
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > GATE_LIMITS.replyDepth) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item, depth + 1);
  else for (const key in value) count += 1 + countKeys((value as JsonObject)[key], depth + 1);
  return count;
}

/** At least the number of keys written: the colons that follow a quote, unless that quote is plainly escaped. */
function countKeyColons(text: string): number {
  let count = 0;
  for (let colon = text.indexOf(':'); colon !== -1; colon = text.indexOf(':', colon + 1)) {
    let before = colon - 1;
    while (text.charAt(before) <= ' ') before--;
    if (text[before] === '"' && (text[before - 1] !== '\\' || text[before - 2] === '\\')) count++;
  }
  return count;
}

/** The string that `json` is, if it is one. */
export function parseString(json: string): string | undefined {
  return json[0] === '"' ? (parseJson(json) as string | undefined) : undefined;
}
