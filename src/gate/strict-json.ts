import { Char, isDigit, isLetter } from './char.js';
import type { JsonObject } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { matchesAt } from './syntax.js';

/**
 * `JSON.parse`, when it provably loses nothing. It keeps the last of two equal keys and rounds long numbers without
 * a word, so text that may hold either gives `undefined` and is left to the tolerant reader, which looks closely.
 */
export function parseStrict(json: string): object | undefined {
  const value = parse(json) as object | undefined;
  return value && countKeys(value, 1) === countKeyColons(json) && !mayRound(json) ? value : undefined;
}

/** The number of keys at all levels; NaN for a value that is too deep or holds a number that overflowed. */
function countKeys(container: object, depth: number): number {
  if (depth > GATE_LIMITS.replyDepth) return Number.NaN;
  let count = 0;
  if (Array.isArray(container)) {
    for (let index = 0; index < container.length; index++) count += countInside(container[index], depth);
  } else {
    for (const key in container) count += 1 + countInside((container as JsonObject)[key], depth);
  }
  return count;
}

function countInside(value: unknown, depth: number): number {
  if (typeof value === 'object') return value === null ? 0 : countKeys(value, depth + 1);
  return typeof value === 'number' && !Number.isFinite(value) ? Number.NaN : 0;
}

/** At least the number of keys written: the colons that follow a quote, unless that quote is plainly escaped. */
function countKeyColons(json: string): number {
  let count = 0;
  for (let colon = json.indexOf(':'); colon !== -1; colon = json.indexOf(':', colon + 1)) {
    let before = colon - 1;
    while (json.charCodeAt(before) <= Char.SPACE) before--;
    if (json.charCodeAt(before) !== Char.QUOTE) continue;
    if (json.charCodeAt(before - 1) !== Char.BACKSLASH || json.charCodeAt(before - 2) === Char.BACKSLASH) count++;
  }
  return count;
}

const isNumeral = (code: number): boolean => isDigit(code) || code === Char.DOT;
const TINY_EXPONENT = /(?<=[:,[]\s*-?[\d.]+[eE])-\d{3}/y;

/** A double holds any 15 digits unless it underflows. A run of 16 has to cross one of every 16th character. */
function mayRound(json: string): boolean {
  for (let probe = 15; probe < json.length; probe += 16) {
    if (!isNumeral(json.charCodeAt(probe))) continue;
    let start = probe;
    let end = probe + 1;
    while (isNumeral(json.charCodeAt(start - 1))) start--;
    while (isNumeral(json.charCodeAt(end))) end++;
    if (end - start >= 16) return true;
  }
  for (let minus = json.indexOf('-'); minus !== -1; minus = json.indexOf('-', minus + 1)) {
    if (isLetter(json.charCodeAt(minus - 1)) && matchesAt(TINY_EXPONENT, json, minus)) return true;
  }
  return false;
}

/** The string that `json` is, if it is one. */
export function parseString(json: string): string | undefined {
  return json[0] === '"' ? (parse(json) as string | undefined) : undefined;
}

function parse(json: string): unknown {
  // The error is not wanted, and its stack trace would cost more than reading a small reply does.
  const { stackTraceLimit } = Error;
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}
