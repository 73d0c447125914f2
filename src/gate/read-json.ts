import type { JsonObject } from '../data/index.js';
import { isExact, pointer, sameJson, setOwn } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { decodeEscapes, findClosingQuote, isQuote, isStructure, type StringRole } from './read-string.js';
import { clip, type Issue, type IssueKind, type Repair, type RepairKind } from './result.js';
import { LITERALS, matchesAt } from './syntax.js';

export interface Read {
  start: number;
  end: number;
  value: unknown;
  repairs: Repair[];
}

export interface Unread {
  issue: Issue;
  start: number;
  /** Where reading stopped. */
  end: number;
}

/** Whether a word is one of the schema's labels. No other text is read without its quotes. */
export type IsLabel = (word: string) => boolean;

/** Reads the object or array at `start`, repairing the slips of syntax that have only one reading. */
export function readJson(text: string, start: number, isLabel: IsLabel): Read | Unread {
  const reader = new Reader(text, start, isLabel);
  const value = reader.value('array');
  const { issue, at: end, repairs } = reader;
  return issue ? { issue, start, end } : { start, end, value, repairs };
}

const CUT_OFF = 'The reply ends before its JSON value does. Give the whole value.';

export function lossyNumber(literal: string): string {
  return `The number ${clip(literal, 40)} cannot be held exactly. Use at most 15 significant digits, within 1e±300.`;
}

const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;
const FULL_WIDTH = /[，：｛｝［］]/;
/** Full-width marks, and spaces that are wide or invisible. */
const UNUSUAL_PUNCTUATION = /[，：｛｝［］\s\u200b-\u200d\u2060]/;
const PLAIN_STRING = /"[ !#-[\]-\uffff]*"/y;
const PLAIN_SINGLE_QUOTED = /'[ -&(-[\]-\uffff]*'/y;
const COMMENT = /\/\/.*|#(?=\s).*|\/\*[\s\S]*?(?:\*\/|$)/y;
/** A comment that stands in for data. */
const ELISION =
  /\.\.\.|…|\b(?:etc|and so on|omitted|truncated|continue[sd]|the rest|(?:\d+|and|add|many) more|(?:more|other|additional|remaining|rest of the) (?:[a-z]+s|here|follow))\b/i;
const BARE_KEY = /[\p{L}\p{N}_$][\p{L}\p{N}_$-]*/uy;
const BARE_VALUE = /[\p{L}\p{N}_][\p{L}\p{N}_.+-]*(?: +[\p{L}\p{N}_][\p{L}\p{N}_.+-]*){0,16}/uy;
const NUMBER = /[+-]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?(?=[\s\u200b,，}｝\]］)/#]|$)/y;

/** A recursive descent that sets `issue` and unwinds at the first thing it cannot read. */
class Reader {
  readonly repairs: Repair[] = [];
  issue: Issue | undefined;
  at: number;
  readonly #text: string;
  readonly #isLabel: IsLabel;
  #depth = 0;
  /** The value being read is at `#step`, an index or a key, in the container at `#parent`. With none, it is that container. */
  #parent = '';
  #step: string | number | undefined;
  #keptBackslash = false;
  #doubtfulEscape = false;

  constructor(text: string, start: number, isLabel: IsLabel) {
    this.#text = text;
    this.at = start;
    this.#isLabel = isLabel;
  }

  value(place: StringRole): unknown {
    const char = this.#skip();
    if (isQuote(char)) return this.#string(place);
    if (char === '{' || char === '[' || char === '(') {
      return this.#container(char);
    }
    return this.#number() ?? this.#word();
  }

  #container(opener: string): unknown {
    if (++this.#depth > GATE_LIMITS.replyDepth) {
      return this.#fail('limit', `The value is nested more than ${GATE_LIMITS.replyDepth} levels deep.`);
    }
    const parent = this.#parent;
    const step = this.#step;
    this.#parent = this.#path();
    this.#step = undefined;
    this.at++;
    const container = opener === '{' ? this.#object() : this.#array(opener);
    if (this.issue) return undefined;
    this.at++;
    this.#depth--;
    this.#parent = parent;
    this.#step = step;
    return container;
  }

  #array(opener: string): unknown[] {
    const isTuple = opener === '(';
    const closer = isTuple ? ')' : ']';
    if (isTuple) this.#note('punctuation');
    const items: unknown[] = [];
    for (let char = this.#skip(); char !== closer && !this.issue; ) {
      this.#step = items.length;
      items.push(this.value('array'));
      if (!this.issue) char = this.#separator(closer, true);
    }
    // Python's `(5)` is a number, not a list.
    if (isTuple && items.length === 1 && this.repairs.at(-1)?.kind !== 'trailing_comma') {
      this.#unexpected('square brackets for a list');
    }
    return items;
  }

  #object(): JsonObject {
    const object: JsonObject = {};
    for (let char = this.#skip(); char !== '}' && !this.issue; ) {
      this.#property(object, char);
      if (!this.issue) char = this.#separator('}', false);
    }
    return object;
  }

  /** Reads one key, which starts with `char`, and its value into `object`. */
  #property(object: JsonObject, char: string): undefined {
    const key = isQuote(char) ? this.#string('key') : this.#match(BARE_KEY);
    if (key === undefined) return this.#unexpected('a key in double quotes');
    this.#step = key;
    if (char !== '"') this.#note(isQuote(char) ? 'quotes' : 'unquoted_key');
    if (this.#skip() !== ':' || this.issue) return this.#unexpected('":" after the key');
    this.at++;
    const value = this.value('object');
    if (this.issue) return;
    if (!Object.hasOwn(object, key)) setOwn(object, key, value);
    else if (sameJson(object[key], value)) this.#note('repeated_key');
    else this.#fail('duplicate_key', 'This key is given twice, with different values. Give it once.');
  }

  /** Passes what stands between two members, and gives the character after it. */
  #separator(closer: string, inArray: boolean): string {
    const end = this.at;
    let char = this.#skip();
    if (char === ',') {
      this.at++;
      char = this.#skip();
      this.#step = undefined;
      if (char === closer) this.#note('trailing_comma');
    } else if (char !== closer) {
      // `[1 234]` may be one number. On one line, only a bracket or a spaced quote surely starts a new member.
      const gap = this.#text.slice(end, this.at);
      const next = this.#text.charAt(this.at);
      const starts = inArray ? next === '{' || next === '[' : gap !== '' && /[\p{L}_]/u.test(next);
      // After `"a " ` or a string with quotes inside it, the next quote may be one more of those.
      const doubtful =
        inArray && !gap.includes('\n') && (this.#text[end - 2] === ' ' || this.repairs.at(-1)?.kind === 'inner_quote');
      const apart = starts || (gap !== '' && isQuote(char) && !doubtful) || (gap.includes('\n') && /[\w-]/.test(next));
      if (!apart) this.#unexpected(`"," or "${closer}"`);
      this.#step = undefined;
      if (apart) this.#note('missing_comma');
    }
    return char;
  }

  /** Most strings have nothing to decode or repair, and end at their first quote. */
  #string(place: StringRole): string | undefined {
    const text = this.#text;
    const start = this.at;
    const quote = text.charAt(start);
    const plain = quote === '"' ? PLAIN_STRING : PLAIN_SINGLE_QUOTED;
    const end = matchesAt(plain, text, start) ? plain.lastIndex - 1 : -1;
    if (end === -1 || (place !== 'key' && !isStructure(text, end + 1))) return this.#awkwardString(place);
    this.at = end + 1;
    if (quote !== '"' && place !== 'key') this.#note('quotes');
    return text.slice(start + 1, end);
  }

  #awkwardString(place: StringRole): string | undefined {
    const text = this.#text;
    const start = this.at;
    const end = findClosingQuote(text, start, place);
    if (typeof end !== 'number') {
      this.at = end.unclearAt;
      if (this.at === text.length) return this.#fail('truncated', CUT_OFF);
      return this.#fail('syntax', 'It is unclear where this string ends. Write each quote inside it as \\".');
    }

    this.at = end + 1;
    const closing = text.charAt(end);
    if (closing !== '"' && place !== 'key') this.#note('quotes');

    const raw = text.slice(start + 1, end);
    const unescaped = raw.replace(/\\./gs, '');
    if (/[^ -\uffff]/.test(unescaped)) this.#note('control_character');
    if (unescaped.includes(closing)) this.#note('inner_quote');
    if (unescaped === raw) return raw;

    const decoded = decodeEscapes(raw);
    this.#keptBackslash ||= decoded?.kept === true;
    this.#doubtfulEscape ||= decoded?.doubtful === true;
    if (!decoded || (this.#keptBackslash && this.#doubtfulEscape)) {
      return this.#fail('syntax', 'It is unclear which backslashes are escapes. Write each literal backslash as \\\\.');
    }
    if (decoded.kept || (closing === '"' && /(?<!\\)\\'/.test(raw))) this.#note('backslash');
    return decoded.text;
  }

  #number(): number | undefined {
    const literal = this.#match(NUMBER);
    if (literal === undefined) return undefined;
    const value = Number(literal);
    if (!isExact(literal, value)) this.#fail('lossy_number', lossyNumber(literal));
    if (!/^-?\d/.test(literal)) this.#note('literal');
    return value;
  }

  #word(): unknown {
    const start = this.at;
    const word = this.#match(BARE_VALUE) ?? '';
    const literal = LITERALS.get(word);
    if (word === 'true' || word === 'false' || word === 'null') return literal;
    // `None` could be Python's null or the label "none".
    if ((literal !== undefined) !== this.#isLabel(word)) {
      this.#note(literal === undefined ? 'unquoted_label' : 'literal');
      return literal === undefined ? word : literal;
    }
    if (this.at < this.#text.length) this.at = start;
    return this.#unexpected('a JSON value');
  }

  /** Passes spaces and comments, and gives the next character: the ASCII one for full-width punctuation. */
  #skip(): string {
    const text = this.#text;
    let at = this.at;
    while (isSpace(text.charCodeAt(at))) at++;
    this.at = at;
    const char = text.charAt(at);
    return char === '/' || char === '#' || text.charCodeAt(at) > 0x7f ? this.#skipUnusual() : char;
  }

  #skipUnusual(): string {
    for (;;) {
      while (isSpace(this.#text.charCodeAt(this.at))) this.at++;
      const comment = this.#match(COMMENT);
      const char = this.#text.charAt(this.at);
      if (comment === undefined && !UNUSUAL_PUNCTUATION.test(char)) return char;
      if (comment && ELISION.test(comment))
        this.#fail('truncated', 'A comment says that data is left out. Give all of it.');
      this.#note(comment ? 'comment' : 'punctuation');
      if (comment) continue;
      if (FULL_WIDTH.test(char)) return char.normalize('NFKC');
      this.at++;
    }
  }

  #match(pattern: RegExp): string | undefined {
    const start = this.at;
    if (!matchesAt(pattern, this.#text, start)) return undefined;
    this.at = pattern.lastIndex;
    return this.#text.slice(start, this.at);
  }

  #path(): string {
    return this.#step === undefined ? this.#parent : pointer(this.#parent, this.#step);
  }

  /** One place lists a kind of repair once. */
  #note(kind: RepairKind): void {
    const path = this.#path();
    const last = this.repairs.at(-1);
    if (last?.kind !== kind || last.path !== path) this.repairs.push({ kind, path });
  }

  #unexpected(wanted: string): undefined {
    const found = this.#text.slice(this.at, this.at + 30);
    if (found === '') return this.#fail('truncated', CUT_OFF);
    if (/^(?:\.\.\.|…)/.test(found)) return this.#fail('truncated', 'An ellipsis stands in for data. Give all of it.');
    return this.#fail('syntax', `The JSON is not valid: expected ${wanted}, but found \`${clip(found, 24)}\`.`);
  }

  #fail(kind: IssueKind, message: string): undefined {
    this.issue ??= { kind, path: this.#path(), message };
    return undefined;
  }
}
