import { ESCAPES, matchesAt } from './syntax.js';

/** Each opening quote's closing quote. */
const QUOTES = new Map(Object.entries({ '"': '"', "'": "'", '“': '”', '”': '”', '‘': '’', '„': '“' }));

export function isQuote(char: string): boolean {
  return char === '"' || QUOTES.has(char);
}

/** A string's surroundings decide what may follow its closing quote. */
export type StringRole = 'key' | 'object' | 'array';

const STRUCTURE = /\s*(?:[,:}\]，：｝］]|$)|\s+(?:\/[/*]|#\s)/y;
const OPENS_QUOTATION = /(?<=[\s([{=:>/"'\u0080-\uffff-].)[^\s+)"']/y;
const APOSTROPHE = /(?<=[\p{L}\p{N}]['’])\p{L}/uy;
/** An inch mark, or a plural's apostrophe, with the sentence going on after it. */
const LONE_MARK = /(?<=\d["”]|s['’])(?: +[\p{L}(]|x)/uy;
const MAY_END_IN_OBJECT = /\s*(?:[:：]|[}\]][ \t]*(?:[,\r\n]|$))/y;
const MAY_END_IN_ARRAY = /\s*(?:[:：]|[,，]?\s*["'“‘](?!\s*[,\]])|[}\]][ \t]*(?:[,\r\n]|$))/y;

/** Whether JSON's own punctuation, a comment or the end of the text comes next. */
export function isStructure(text: string, at: number): boolean {
  return text.charAt(at) === ',' || matchesAt(STRUCTURE, text, at);
}

/**
 * Finds the quote that closes the string opening at `start`. An unescaped quote is part of the text only if prose
 * would put it there (one of a pair, an apostrophe, an inch mark) and JSON's structure could not go on from it.
 */
export function findClosingQuote(text: string, start: number, place: StringRole): number | { unclearAt: number } {
  const opening = text.charAt(start);
  const closing = QUOTES.get(opening);
  let inQuotation = false;
  let lastQuote = start;
  for (let at = start + 1; at < text.length; at++) {
    const char = text.charAt(at);
    if (char === '\\') at++;
    else if (char === opening && char !== closing) inQuotation = true;
    if (char !== closing) continue;

    const next = at + 1;
    if (place === 'key' || (!inQuotation && isStructure(text, next))) return at;
    if (matchesAt(APOSTROPHE, text, next)) continue;
    if (inQuotation) {
      const mayEnd = place === 'array' ? MAY_END_IN_ARRAY : MAY_END_IN_OBJECT;
      if (/\s/.test(text.charAt(at - 1)) || matchesAt(mayEnd, text, next)) return { unclearAt: at };
      inQuotation = false;
    } else if (!matchesAt(LONE_MARK, text, next) && !/[„“][^„“”]*$/.test(text.slice(lastQuote + 1, at))) {
      if (opening !== closing || !matchesAt(OPENS_QUOTATION, text, next)) return at;
      inQuotation = true;
    }
    lastQuote = at;
  }
  return { unclearAt: text.length };
}

const ESCAPE = /\\(?:u[\da-fA-F]{4}|.)/gs;
const STRAY_BACKSLASH = /\\(?!["'\\/bfnrt]|u[\da-fA-F]{4})/;
/** An escape of Python or JavaScript, a line continuation, or half a `\u`: none is a literal backslash. */
const FOREIGN_ESCAPE = /\\(?:x[\da-fA-F]{2}|U[\da-fA-F]{8}|u\{|u[\da-fA-F]{2}|[\r\n])/y;
const DRIVE = /\b[A-Za-z]:\\(?!\\)/;
const ANY_PATH = /\b[A-Za-z]:\\|^[\w.%~$-]+\\[\w-]*[.\\][\w.\\-]*$/;
const PATH_STEP = /(?<=[^\s,;!?])\\[nrt][a-z\d]/y;
const LATEX_COMMAND =
  /\\(?:n(?:u|e|eq|eg|ot|otin|abla)|r(?:ho|ight|ightarrow|angle|floor|ceil)|t(?:o|au|an|anh|heta|imes|ilde|riangle|ext(?:bf|it|rm|tt)?|frac|op))(?![a-zA-Z])/y;

export interface Decoded {
  text: string;
  /** Whether backslashes were kept as written. */
  kept: boolean;
  /** Whether an escape was decoded that a writer who does not escape would have meant as written. */
  doubtful: boolean;
}

/**
 * Decodes a string's escapes. A backslash that starts no escape shows that the writer was not escaping, so in
 * `C:\Data\new` the `\n` is no line break either. Gives `undefined` where the two habits are mixed.
 */
export function decodeEscapes(raw: string): Decoded | undefined {
  const kept = STRAY_BACKSLASH.test(raw) && STRAY_BACKSLASH.test(raw.replaceAll('\\\\', ''));
  let pathStart: number | undefined;
  let doubtful = false;
  let mixed = false;

  const inPath = (at: number): boolean => {
    pathStart ??= raw.search(kept ? ANY_PATH : DRIVE);
    return pathStart !== -1 && pathStart <= at;
  };
  const readsAsWritten = (letter: string, at: number): boolean =>
    letter === 'b' ||
    letter === 'f' ||
    matchesAt(LATEX_COMMAND, raw, at) ||
    (matchesAt(PATH_STEP, raw, at) && inPath(at));

  const text = raw.replace(ESCAPE, (written, at: number) => {
    const letter = written.charAt(1);
    if (letter === '"' || letter === "'") return letter;
    const decoded =
      written.length === 6 ? String.fromCharCode(Number.parseInt(written.slice(2), 16)) : ESCAPES.get(letter);
    if (decoded === undefined) {
      mixed ||= matchesAt(FOREIGN_ESCAPE, raw, at) && !inPath(at);
      return written;
    }
    const asWritten = 'bfnrt'.includes(letter) && readsAsWritten(letter, at);
    if (!kept) doubtful ||= asWritten;
    else if (!asWritten) mixed = true;
    return kept ? written : decoded;
  });
  return mixed ? undefined : { text, kept, doubtful };
}
