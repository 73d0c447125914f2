import { remember } from '../data/index.js';
import { nameMatcher } from './names.js';
import {
  type FieldRules,
  findSpecifics,
  normalise,
  SEPARATOR,
  type Span,
  type Specific,
  tokenise,
  WORD,
} from './specifics.js';

export interface Grounding {
  /** How many specifics the output has. A vaguer output has fewer, and so less to get wrong. */
  specifics: number;
  /** Those found in no source. */
  spans: Span[];
}

/** Up to this many specifics are each searched for. More share one pass over the sources, so time stays linear. */
const FEW = 32;
const PLAIN_TRIES = 8;
const HYPHENATED = new RegExp(`${WORD}+(?:[-_]${WORD}+)*`, 'gu');
const ESCAPE = /\\(?:[nrt\\]|u[\da-fA-F]{4})/g;
const TOKEN_START = new RegExp(String.raw`(?<!${WORD}|\d\.|\d${SEPARATOR})`, 'uy');
const TOKEN_END = new RegExp(String.raw`(?!${WORD}|\.\d|${SEPARATOR}\d)`, 'uy');

/**
 * The hallucination proxy: the names, figures, dates, links, ids and quotations of an output that occur in none of the
 * sources, which may be texts or any JSON. Null when there is no source material.
 */
export function findUngrounded(run: {
  output: unknown;
  sources: readonly unknown[];
  fields?: FieldRules;
  /** Whether the value at a path is the model's own to choose, as a score is. A rule in `fields` wins. */
  isExempt?: (path: string) => boolean;
}): Grounding | null {
  if (textsOf(run.sources, 1).length === 0) return null;
  const specifics = findSpecifics(run.output, run.fields).filter(
    ({ path, declared }) => declared || !run.isExempt?.(path),
  );
  if (specifics.length === 0) return { specifics: 0, spans: [] };
  const texts = textsOf(run.sources);
  let missing = missingFrom(texts, specifics);
  if (missing.some(({ kind }) => kind === 'name')) {
    const isKnown = nameMatcher(texts, textsOf([run.output]).join(' '));
    missing = missing.filter(({ kind, text }) => kind !== 'name' || !isKnown(text));
  }
  return { specifics: specifics.length, spans: missing.map(toSpan) };
}

/** The values of the fields declared as a `quote` or an `id` that occur in none of the sources. */
export function findMissingCitations(output: unknown, sources: readonly unknown[], fields: FieldRules): Span[] {
  const citations = findSpecifics(output, fields).filter(({ declared }) => declared);
  return missingFrom(textsOf(sources), citations).map(toSpan);
}

function toSpan({ path, text, kind }: Specific): Span {
  return { path, text, kind };
}

function missingFrom(texts: readonly string[], specifics: readonly Specific[]): Specific[] {
  // A verbatim quote that starts at a number may have cut its sign off.
  const isDoubtful = ({ text, kind, declared }: Specific): boolean =>
    (declared && kind === 'quote' && STARTS_AT_NUMBER.test(text)) || !texts.some((it) => hasVerbatim(it, text));
  const doubtful = specifics.length > FEW ? specifics : specifics.filter(isDoubtful);
  const missing = new Set([
    // Every source holds the empty text, and nearly every one a full stop. Neither cites anything.
    ...specifics.filter(({ text, kind }) => !(kind === 'quote' ? /[\p{L}\p{N}]/u : /\S/).test(text)),
    ...missingPhrases(texts, doubtful),
    ...partialIds(texts, specifics),
    ...alteredQuotes(texts, doubtful),
  ]);
  return specifics.filter((specific) => missing.has(specific));
}

/** A declared id must be whole: `INV-7` is a run of tokens in `INV-7-B`, but it is another id. */
function partialIds(texts: readonly string[], specifics: readonly Specific[]): Specific[] {
  const idsIn = (text: string): string[] => text.normalize('NFKC').toLowerCase().match(HYPHENATED) ?? [];
  const ids = specifics.filter(({ declared, kind }) => declared && kind === 'id');
  const known = new Set(ids.length > 0 ? texts.flatMap(idsIn) : []);
  return ids.filter(({ text }) => !idsIn(text).every((id) => known.has(id)));
}

const STARTS_AT_NUMBER = /^\s*\p{Sc}?\.?\d/u;
/** A minus or a leading decimal point, which is part of its number. */
const NUMBER_PREFIX = /(?:(?<![\p{L}\p{Nd}%-])[-−]\p{Sc}?\.?|(?<![^\s(\p{Sc}])\.)(?=\d)/gu;
const SIGN = /[<>≤≥](?= ?\d)|\p{Sc}|%/gu;

/** A declared quote must keep its signs: `-45` is not `45`, nor is `$45` `€45`. */
function alteredQuotes(texts: readonly string[], specifics: readonly Specific[]): Specific[] {
  const wordFor = (signs: string): string =>
    [...signs.replace('−', '-')].map((sign) => `sign${sign.codePointAt(0)}x`).join('');
  const spell = (text: string): string =>
    text
      .normalize('NFKC')
      .replace(NUMBER_PREFIX, (prefix) => ` ${wordFor(prefix)}`)
      .replace(SIGN, (sign) => ` ${wordFor(sign)} `);
  const quotes = specifics.filter(({ declared, kind }) => declared && kind === 'quote');
  if (quotes.length === 0) return [];
  const spelled = quotes.map((quote) => ({ ...quote, text: spell(quote.text) }));
  const missing = new Set(missingPhrases(texts.map(spell), spelled));
  return quotes.filter((_, index) => missing.has(spelled[index] as Specific));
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

function missingPhrases(texts: readonly string[], specifics: readonly Specific[]): Specific[] {
  if (specifics.length === 0) return [];
  const phrases = specifics.map(({ text }) => tokenise(normalise(text)));
  const mayHoldOne = (source: string): boolean =>
    phrases.length > FEW ||
    phrases.some((phrase) => phrase.slice(0, PLAIN_TRIES).every((token) => source.includes(token)));
  const found = findPhrases(phrases, texts.map(normalise).filter(mayHoldOne).map(tokenise));
  return specifics.filter((_, index) => !found[index]);
}

/**
 * The strings, numbers and keys in the sources, stopping once there are `enough`. It starts from the end, where the
 * short input is: merely reading a long rendered prompt makes V8 copy it into one piece.
 */
function textsOf(sources: readonly unknown[], enough = Number.POSITIVE_INFINITY): string[] {
  const texts: string[] = [];
  const pending = [...sources];
  const seen = new Set<object>();
  while (pending.length > 0 && texts.length < enough) {
    const value = pending.pop();
    if (typeof value === 'string') {
      if (/\S/.test(value)) texts.push(value);
      // A tool's result, or a variable printed as JSON, has its line breaks and perhaps its letters escaped.
      if (texts.length < enough && value.includes('\\'))
        texts.push(value.replace(ESCAPE, (it) => JSON.parse(`"${it}"`)));
    } else if (typeof value === 'number' || typeof value === 'bigint') texts.push(String(value));
    else if (value instanceof Date) pending.push(value.toJSON());
    else if (typeof value === 'object' && value !== null && !ArrayBuffer.isView(value) && !seen.has(value)) {
      seen.add(value);
      for (const part of Array.isArray(value) ? value : Object.entries(value).flat()) pending.push(part);
    }
  }
  return texts;
}

interface TrieNode {
  next: Map<string, TrieNode>;
  /** The node for the longest proper suffix of this node's phrase. The root has none. */
  fallback?: TrieNode;
  seen: boolean;
}

/** Which phrases occur whole in one of the texts, in time linear in all their tokens (Aho–Corasick). */
export function findPhrases(phrases: readonly string[][], texts: readonly string[][]): boolean[] {
  const root: TrieNode = { next: new Map(), seen: true };
  const ends = phrases.map((phrase) => phrase.reduce(childOf, root));

  const advance = (from: TrieNode | undefined, token: string): TrieNode => {
    for (let node = from; node; node = node.fallback) {
      const child = node.next.get(token);
      if (child) return child;
    }
    return root;
  };

  const queue = [root];
  for (const parent of queue) {
    for (const [token, child] of parent.next) {
      child.fallback = advance(parent.fallback, token);
      queue.push(child);
    }
  }

  for (const text of texts) {
    let position = root;
    for (const token of text) {
      position = advance(position, token);
      for (let node: TrieNode | undefined = position; node && !node.seen; node = node.fallback) node.seen = true;
    }
  }
  return ends.map((end) => end.seen);
}

function childOf(parent: TrieNode, token: string): TrieNode {
  return remember(parent.next, token, () => ({ next: new Map(), seen: false }));
}
