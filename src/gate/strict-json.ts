import type { JsonObject } from '../data/index.js';
import { GATE_LIMITS } from './limits.js';
import { Char, isDigit, isLetter, matchesAt } from './syntax.js';

/**
 * `JSON.parse`, when it provably loses nothing. It keeps the last of two equal keys and rounds long numbers without
 * a word, so text that may hold either gives `undefined` and is left to the tolerant reader, which looks closely.
 */
export function parseStrict(text: string, start: number, end: number): object | undefined {
  if (startsLoosely(text.slice(start, Math.min(end, start + HEAD_LENGTH)))) return undefined;
  const value = parse(text.slice(start, end)) as object | undefined;
  if (!value) return undefined;
  const counts: Counts = { keys: 0, numbers: 0, nearZero: false, extreme: false };
  countMembers(value, counts, 1);
  // The scans read `text` in place, which is faster than reading a slice of it.
  const doubtful =
    counts.extreme ||
    counts.keys !== countKeyColons(text, start, end) ||
    (counts.numbers > 0 && hasLongNumeral(text, start, end)) ||
    (counts.nearZero && hasTinyExponent(text, start));
  return doubtful ? undefined : value;
}

const HEAD_LENGTH = 200;
const STRICT_TOKENS = /(?:[\s\d{}[\]:,.eE+-]+|"[^"\\]*(?:\\.[^"\\]*)*"?|true|false|null)*/y;

/** A failed `JSON.parse` costs as much as reading a small reply, and loose syntax nearly always shows at the start. */
function startsLoosely(head: string): boolean {
  // The last few characters may be a token that the slice cut short.
  return matchesAt(STRICT_TOKENS, head, 0) && STRICT_TOKENS.lastIndex < head.length - 'false'.length;
}

/** What a value holds, at all levels. */
interface Counts {
  keys: number;
  numbers: number;
  /** A number may have underflowed. */
  nearZero: boolean;
  /** A number overflowed, or the value is too deep. */
  extreme: boolean;
}

function countMembers(container: object, counts: Counts, depth: number): void {
  if (depth > GATE_LIMITS.replyDepth) {
    counts.extreme = true;
  } else if (Array.isArray(container)) {
    for (let index = 0; index < container.length; index++) countMember(container[index], counts, depth);
  } else {
    for (const key in container) {
      counts.keys++;
      countMember((container as JsonObject)[key], counts, depth);
    }
  }
}

function countMember(value: unknown, counts: Counts, depth: number): void {
  if (typeof value === 'number') {
    counts.numbers++;
    if (Math.abs(value) < 1e-300) counts.nearZero = true;
    else if (!Number.isFinite(value)) counts.extreme = true;
  } else if (typeof value === 'object' && value !== null) {
    countMembers(value, counts, depth + 1);
  }
}

/** At least the number of keys written: the colons that follow a quote, unless that quote is plainly escaped. */
function countKeyColons(text: string, start: number, end: number): number {
  let count = 0;
  for (let colon = text.indexOf(':', start); colon !== -1 && colon < end; colon = text.indexOf(':', colon + 1)) {
    let before = colon - 1;
    let code = text.charCodeAt(before);
    while (code <= Char.SPACE) code = text.charCodeAt(--before);
    if (code !== Char.QUOTE) continue;
    if (text.charCodeAt(before - 1) !== Char.BACKSLASH || text.charCodeAt(before - 2) === Char.BACKSLASH) count++;
  }
  return count;
}

const isNumeral = (code: number): boolean => isDigit(code) || code === Char.DOT;

/**
 * A double holds any 15 digits unless it underflows. A run of 16 has to cross one of every 16th character, and reach
 * 8 further on one side of it.
 */
function hasLongNumeral(text: string, start: number, end: number): boolean {
  for (let probe = start + 15; probe < end; probe += 16) {
    if (!isNumeral(text.charCodeAt(probe))) continue;
    if (!isNumeral(text.charCodeAt(probe - 8)) && !isNumeral(text.charCodeAt(Math.min(probe + 8, end - 1)))) continue;
    let from = probe;
    let to = probe + 1;
    while (isNumeral(text.charCodeAt(from - 1))) from--;
    while (isNumeral(text.charCodeAt(to))) to++;
    if (to - from >= 16) return true;
  }
  return false;
}

const TINY_EXPONENT = /(?<=[:,[]\s*-?[\d.]+[eE])-\d{3}/y;

function hasTinyExponent(text: string, start: number): boolean {
  for (let minus = text.indexOf('-', start); minus !== -1; minus = text.indexOf('-', minus + 1)) {
    if (isLetter(text.charCodeAt(minus - 1)) && matchesAt(TINY_EXPONENT, text, minus)) return true;
  }
  return false;
}

/** The string that `json` is, if it is one. */
export function parseString(json: string): string | undefined {
  return json[0] === '"' ? (parse(json) as string | undefined) : undefined;
}

function parse(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
