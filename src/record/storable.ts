import { createHash } from 'node:crypto';
import { messageOf } from '../core/index.js';

/** In characters. Three bytes each still fit in a Postgres index entry. */
const MAX_NAME = 512;
const MAX_TEXT = 10_000;
export const MAX_JSON = 2_000_000;
/** The largest Postgres `integer`. */
export const MAX_INTEGER = 2 ** 31 - 1;

export const UNSTORABLE = /[\0\p{Surrogate}]/u;
const SHORTENED_STRING = 20_000;
/** How a string that was cut ends, in JSON. */
const CUT_MARK = /… \[\d+ characters in all\]"/;

export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** Postgres refuses a NUL, and a lone surrogate has no UTF-8. */
export function storableText(text: string, limit = MAX_TEXT): string {
  if (text.length <= limit && !UNSTORABLE.test(text)) return text;
  return text.slice(0, limit).replace(new RegExp(UNSTORABLE, 'gu'), '\ufffd');
}

/** A name that had to change ends in a hash of the original, so that it stays distinct and can be looked up. */
export function storableName(name: string): string {
  if (storableText(name, MAX_NAME) === name) return name;
  return `${storableText(name, MAX_NAME - 33)}#${digest(JSON.stringify(name))}`;
}

/** Text for a JSON column. Postgres refuses a NUL or a lone surrogate there, so each becomes U+FFFD. */
export function toColumn(value: unknown): string | null {
  if (value === undefined) return null;
  return JSON.stringify(value).replace(/\\(?:u0000|ud[89a-f]..|(.))/g, (match, other) => (other ? match : '\uFFFD'));
}

/** JSON that both databases can query, and whether anything had to change for that. */
export function storableJson(value: unknown): { json: string | null; altered: boolean } {
  let whole: string | undefined;
  try {
    whole = JSON.stringify(value);
  } catch (error) {
    return { json: JSON.stringify(`[not stored: ${storableText(messageOf(error), 200)}]`), altered: true };
  }
  if (whole === undefined) return { json: null, altered: false };
  const short = whole.length > MAX_JSON ? shorten(whole) : whole;
  // A NUL or a lone surrogate is always written as such an escape.
  const json = short.includes('\\u') ? toColumn(JSON.parse(short)) : short;
  return { json, altered: json !== whole || (json.length > SHORTENED_STRING && CUT_MARK.test(json)) };
}

/** A value that is too long for its column, with its strings cut as the store would cut them. */
export function cutToFit(value: unknown): unknown {
  const json = JSON.stringify(value) ?? '';
  return json.length > MAX_JSON ? JSON.parse(cutStrings(json)) : value;
}

/** Cuts the long strings, which keeps the value's shape. If that is not enough, keeps the start of its text. */
function shorten(json: string): string {
  const shorter = cutStrings(json);
  return shorter.length <= MAX_JSON ? shorter : JSON.stringify(cut(json));
}

function cutStrings(json: string): string {
  return JSON.stringify(JSON.parse(json), (_key, part: unknown) =>
    typeof part === 'string' && part.length > SHORTENED_STRING ? cut(part) : part,
  );
}

function cut(text: string): string {
  return `${text.slice(0, SHORTENED_STRING)}… [${text.length} characters in all]`;
}
