import { findPhrases } from './phrase-search.js';
import { type FieldRule, findSpecifics, type Specific } from './specifics.js';
import { normalise, SEPARATOR, tokenise, WORD } from './tokens.js';

export interface Grounding {
  /** How many specifics the output has. A vaguer output has fewer, and so less to get wrong. */
  specifics: number;
  /** Those found in no source. */
  spans: Specific[];
}

/** Up to this many specifics are each searched for. More share one pass over the sources, so time stays linear. */
const FEW = 32;
const PLAIN_TRIES = 8;
const TOKEN_START = new RegExp(String.raw`(?<!${WORD}|\d\.|\d${SEPARATOR})`, 'uy');
const TOKEN_END = new RegExp(String.raw`(?!${WORD}|\.\d|${SEPARATOR}\d)`, 'uy');

/**
 * The hallucination proxy: the figures, dates, links, ids and quotations of an output that occur in none of the
 * sources, which may be texts or any JSON. Null when there is no source material.
 */
export function findUngrounded(run: {
  output: unknown;
  sources: readonly unknown[];
  fields?: Readonly<Record<string, FieldRule>>;
}): Grounding | null {
  if (textsOf(run.sources, 1).length === 0) return null;
  const specifics = findSpecifics(run.output, run.fields);
  if (specifics.length === 0) return { specifics: 0, spans: [] };
  const texts = textsOf(run.sources);
  const doubtful =
    specifics.length > FEW ? specifics : specifics.filter(({ text }) => !texts.some((it) => hasVerbatim(it, text)));
  return { specifics: specifics.length, spans: doubtful.length === 0 ? [] : missingFrom(texts, doubtful) };
}

/** True only where comparing tokens would agree. Most grounded specifics are settled here. */
function hasVerbatim(source: string, text: string): boolean {
  for (let tries = 0, at = source.indexOf(text); at >= 0 && tries < PLAIN_TRIES; tries++) {
    TOKEN_START.lastIndex = at;
    TOKEN_END.lastIndex = at + text.length;
    if (TOKEN_START.test(source) && TOKEN_END.test(source)) return true;
    at = source.indexOf(text, at + 1);
  }
  return false;
}

function missingFrom(texts: readonly string[], specifics: readonly Specific[]): Specific[] {
  const phrases = specifics.map(({ text }) => tokenise(normalise(text)));
  const mayHoldOne = (source: string): boolean =>
    phrases.length > FEW ||
    phrases.some((phrase) => phrase.slice(0, PLAIN_TRIES).every((token) => source.includes(token)));
  const found = findPhrases(phrases, texts.map(normalise).filter(mayHoldOne).map(tokenise));
  return specifics.filter((_, index) => !found[index]);
}

/** The strings, numbers and keys in the sources, stopping once there are `enough`. */
function textsOf(sources: readonly unknown[], enough = Number.POSITIVE_INFINITY): string[] {
  const texts: string[] = [];
  // A set visits what is added while it is read, and visits it once, so depth and cycles are harmless.
  const values = new Set(sources);
  for (const value of values) {
    if (texts.length >= enough) break;
    if (typeof value === 'string') {
      if (/\S/.test(value)) texts.push(value);
    } else if (typeof value === 'number' || typeof value === 'bigint') texts.push(String(value));
    else if (value instanceof Date) values.add(value.toJSON());
    else if (Array.isArray(value)) for (const item of value) values.add(item);
    else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value)) {
      for (const [key, item] of Object.entries(value)) values.add(key).add(item);
    }
  }
  return texts;
}
