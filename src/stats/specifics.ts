import { findNames } from './names.js';

/** Scripts written without spaces, in which every character is a token. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** Patterns for one letter, one character of a word, and a thousands separator, in a Unicode regular expression. */
const LETTER = String.raw`[^\P{L}${UNSPACED}]`;
export const WORD = String.raw`(?:${LETTER}|[\p{Nd}\p{M}])`;
export const SEPARATOR = String.raw`[,_'’\u00a0\u2009\u202f]`;
/** A number ends its word, but for a short unit or ordinal: 250mg, 3rd. */
const NUMBER_END = `(?=${LETTER}{0,3}(?!${WORD}))`;

export type SpecificKind = 'number' | 'date' | 'url' | 'email' | 'id' | 'quote' | 'name';

/** A `quote` or `id` field must occur whole in the sources; an `exempt` one is not checked. */
export type FieldRule = 'quote' | 'id' | 'exempt';

/** Rules by field. A path is dotted, has no array indexes, and covers all that is below it. */
export type FieldRules = Readonly<Record<string, FieldRule>>;

/** A piece of an output that can be looked up in the sources. */
export interface Span {
  /** Dotted, as in `citations.0.id`; empty for an output that is one text. */
  path: string;
  text: string;
  kind: SpecificKind;
}

export interface Specific extends Span {
  /** Set when it is the whole value of a `quote` or `id` field. */
  declared?: true;
}

const MONTH =
  '(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)';
const DAY = String.raw`\d\d?(?:st|nd|rd|th)?`;
const DATES = [
  String.raw`\d{4}-\d\d-\d\d(?:T\d\d(?::\d\d)+(?:\.\d+)?Z?)?`,
  String.raw`\d\d?/\d\d?/\d\d(?:\d\d)?`,
  String.raw`${MONTH}\.? ${DAY}(?:,? \d{4})?`,
  String.raw`${DAY} ${MONTH}(?:,? \d{4})?`,
];

/** In order of precedence. A pattern that can fail late starts only where its run of characters does, to stay linear. */
const PATTERNS: [SpecificKind, string][] = [
  ['quote', '["“„«][^"“”„«»]+["”“»]'],
  ['url', String.raw`(?:https?://|www\.)[^\s<>"“”]*[^\s<>"“”.,;:!?')\]]`],
  ['email', String.raw`(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+`],
  ['date', `(?:${DATES.join('|')})(?!${WORD})`],
  ['number', String.raw`\p{Nd}+(?:${SEPARATOR}\d{3}(?!\d))*(?:\.\p{Nd}+)*${NUMBER_END}`],
  ['id', String.raw`(?<!${WORD}[-_])(?=(?:${LETTER}[-_]?)*\p{Nd})${WORD}+(?:(?:[-_]|(?<=\d)\.(?=\d))${WORD}+)*`],
];
const SPECIFIC = new RegExp(`(?<!${WORD})(?:${PATTERNS.map(([, pattern]) => `(${pattern})`).join('|')})`, 'gu');
/** Every specific holds one of these, and most fields hold none. */
const HINT = /[\p{Nd}@"“„«]|:\/\/|www\./u;
const TWO_DIGITS = /\p{Nd}\P{Nd}?\p{Nd}/u;
const FOUR_WORDS = /^\s*(?:\S+\s+){3}\S/;

/** The specifics in an output's values. */
export function findSpecifics(output: unknown, fields: FieldRules = {}): Specific[] {
  const found: Specific[] = [];

  function visit(value: unknown, at: { path: string; field: string; rule?: FieldRule }): void {
    const { path, field } = at;
    const rule = Object.hasOwn(fields, field) ? fields[field] : at.rule;
    if (rule === 'exempt') return;
    if (typeof value === 'string' || typeof value === 'number') {
      const text = String(value);
      if (!rule) {
        scan(text, path, found);
        for (const name of findNames(text)) found.push({ path, text: name, kind: 'name' });
      } else found.push({ path, text, kind: rule, declared: true });
    } else if (typeof value === 'object' && value !== null) {
      for (const [key, item] of Object.entries(value)) {
        visit(item, { path: join(path, key), field: Array.isArray(value) ? field : join(field, key), rule });
      }
    }
  }

  visit(output, { path: '', field: '' });
  return found;
}

function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`;
}

function scan(text: string, path: string, found: Specific[]): void {
  if (!HINT.test(text)) return;
  for (let from = 0; ; ) {
    SPECIFIC.lastIndex = from;
    const match = SPECIFIC.exec(text);
    if (!match) return;
    from = SPECIFIC.lastIndex;
    const [kind] = PATTERNS[match.indexOf(match[0], 1) - 1] as [SpecificKind, string];
    const span = kind === 'quote' ? match[0].slice(1, -1) : match[0];
    if (kind === 'quote' && !FOUR_WORDS.test(span)) scan(span, path, found);
    else if (kind !== 'number' || TWO_DIGITS.test(span)) found.push({ path, text: span, kind });
  }
}

const GROUPED_NUMBER = new RegExp(String.raw`(?<![\d.])\d{1,3}(?:${SEPARATOR}\d{3}(?!\d))+`, 'g');
const TIME_MARK = /(-\d\d)t(?=\d\d:)/g;
const TOKEN = new RegExp(String.raw`\d+(?:\.\d+)*${NUMBER_END}|${WORD}+(?:(?<=\d)\.\d+)*|\p{L}`, 'gu');
const PADDED_DECIMAL = /^(\d+)(?:\.0+|(\.\d*[1-9])0+)$/;

/** Evens out what does not change a fact: character forms, case and thousands separators. */
export function normalise(text: string): string {
  return text
    .replace(GROUPED_NUMBER, (number) => number.replace(/\D/g, ''))
    .normalize('NFKC')
    .toLowerCase()
    .replace(TIME_MARK, '$1 ');
}

/** The words and numbers of normalised text. A decimal is one token, and 12.50 is 12.5. */
export function tokenise(normalised: string): string[] {
  const tokens = normalised.match(TOKEN) ?? [];
  return tokens.map((token) => (token.endsWith('0') ? token.replace(PADDED_DECIMAL, '$1$2') : token));
}
