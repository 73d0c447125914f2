/** Scripts written without spaces, in which every character is a token. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
/** Patterns for one letter, one character of a word, and a thousands separator, in a Unicode regular expression. */
export const LETTER = String.raw`[^\P{L}${UNSPACED}]`;
export const WORD = String.raw`(?:${LETTER}|[\p{Nd}\p{M}])`;
export const SEPARATOR = String.raw`[,_'’\u00a0\u2009\u202f]`;
/** A number ends its word, but for a short unit or ordinal: 250mg, 3rd. */
export const NUMBER_END = `(?=${LETTER}{0,3}(?!${WORD}))`;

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
