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
const MASK = '[redacted]';

interface Word {
  /** In lower case. */
  text: string;
  start: number;
  end: number;
}

/** Phrases are compared word by word, so a change of case, punctuation or spacing does not hide one. */
export class HiddenPhrases {
  readonly #phrases = new Set<string>();
  readonly #firstWords = new Set<string>();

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
      if (!this.#firstWords.has(first.text)) continue;
      const phrase = words.slice(at, at + PHRASE_WORDS);
      while (phrase.length > 0 && !this.#phrases.has(keyOf(phrase))) phrase.pop();
      const last = phrase.at(-1);
      if (!last) continue;
      if (first.start >= copied) masked += text.slice(copied, first.start) + MASK;
      copied = Math.max(copied, last.end);
    }
    return masked + text.slice(copied);
  }

  #addPassage(original: string, words: Word[]): void {
    this.#add(words);
    for (const piece of original.slice(words[0]?.start, words.at(-1)?.end).split(/[\s"]+/)) {
      if (isIdentifier(piece)) this.#add(wordsOf(piece));
    }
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
