// Finds again, in other texts, what a `redact` hook took out of one.

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
/** A run of letters and digits, or one character of a script without spaces. JSON's `\n` is no part of a word. */
const WORD = new RegExp(String.raw`\\[nrt]|(${UNSPACED}|[[\p{L}\p{M}\p{N}]--${UNSPACED}]+)`, 'gv');
/** Of a longer passage, any this many words in a row are looked for. */
const PHRASE_WORDS = 4;
/** In bytes. Shorter phrases are everywhere. */
const SHORTEST_PHRASE = 3;
/** An address or a number within a passage is looked for by itself too. */
const isIdentifier = (piece: string): boolean => piece.length >= 6 && /[\d@]/.test(piece);
/** Words in a row that each have a digit. */
const GROUPED_NUMBER = /(?<!\S)[^\s\d]*\d\S*(?: [^\s\d]*\d\S*)*/g;
/** As long as an IBAN may be. */
const LONGEST_NUMBER = 34;
const MASK = '[redacted]';

interface Word {
  /** In lower case. */
  text: string;
  start: number;
  end: number;
}

/**
 * Phrases are compared word by word, so a change of case or punctuation does not hide one. A number is also compared
 * without its separators, since a model regroups a card's or a telephone's digits as it likes.
 */
export class HiddenPhrases {
  readonly #phrases = new Set<string>();
  readonly #firstWords = new Set<string>();
  readonly #numbers = new Set<string>();
  /** How those numbers begin, so that most words are passed over at once. */
  readonly #numberStarts = new Set<string>();

  get isEmpty(): boolean {
    return this.#phrases.size === 0;
  }

  /** Remembers the words that `original` has and `redacted` has not. */
  learn(original: string, redacted: string): void {
    const [before, after] = [wordsOf(original), wordsOf(redacted)];
    let start = 0;
    while (start < before.length && before[start]?.text === after[start]?.text) start++;
    while (Math.min(before.length, after.length) > start && before.at(-1)?.text === after.at(-1)?.text) {
      before.pop();
      after.pop();
    }
    const kept = new Set(after.slice(start).map(({ text }) => text));
    for (let at = start; at <= before.length; at++) {
      if (at < before.length && !kept.has(before[at]?.text ?? '')) continue;
      if (at > start) this.#addPassage(original, before.slice(start, at));
      start = at + 1;
    }
  }

  /** The text with each remembered phrase replaced. */
  mask(text: string): string {
    const words = wordsOf(text);
    let masked = '';
    let copied = 0;
    for (const [at, first] of words.entries()) {
      const end = Math.max(this.#endOfPhrase(words, at), this.#endOfNumber(words, at));
      if (end === 0) continue;
      if (first.start >= copied) masked += text.slice(copied, first.start) + MASK;
      copied = Math.max(copied, end);
    }
    return masked + text.slice(copied);
  }

  /** Where the longest remembered phrase that begins at this word ends, or 0. */
  #endOfPhrase(words: Word[], at: number): number {
    if (!this.#firstWords.has(words[at]?.text ?? '')) return 0;
    const phrase = words.slice(at, at + PHRASE_WORDS);
    while (phrase.length > 0 && !this.#phrases.has(keyOf(phrase))) phrase.pop();
    return phrase.at(-1)?.end ?? 0;
  }

  /** The same for a remembered number, however it is grouped. */
  #endOfNumber(words: Word[], at: number): number {
    let end = 0;
    let joined = '';
    for (let word = words[at]; word; word = words[++at]) {
      joined += word.text;
      if (!this.#numberStarts.has(joined)) break;
      if (this.#numbers.has(joined)) end = word.end;
    }
    return end;
  }

  #addPassage(original: string, words: Word[]): void {
    this.#add(words);
    this.#addNumber(words);
    for (const [number] of keyOf(words).matchAll(GROUPED_NUMBER)) this.#addNumber(wordsOf(number));
    for (const piece of original.slice(words[0]?.start, words.at(-1)?.end).split(/[\s"]+/)) {
      if (isIdentifier(piece)) this.#add(wordsOf(piece));
    }
  }

  #addNumber(words: Word[]): void {
    const joined = words.map(({ text }) => text).join('');
    if (joined.length > LONGEST_NUMBER || !isIdentifier(joined)) return;
    this.#numbers.add(joined);
    for (let length = 1; length <= joined.length; length++) this.#numberStarts.add(joined.slice(0, length));
  }

  #add(words: Word[]): void {
    for (let at = 0; at === 0 || at + PHRASE_WORDS <= words.length; at++) {
      const key = keyOf(words.slice(at, at + PHRASE_WORDS));
      if (Buffer.byteLength(key) < SHORTEST_PHRASE) continue;
      this.#phrases.add(key);
      this.#firstWords.add(words[at]?.text ?? '');
    }
  }
}

function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  for (const { 1: word, index } of text.matchAll(WORD)) {
    if (word) words.push({ text: word.toLowerCase(), start: index, end: index + word.length });
  }
  return words;
}

function keyOf(words: Word[]): string {
  return words.map(({ text }) => text).join(' ');
}
