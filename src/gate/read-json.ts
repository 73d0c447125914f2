import type { JsonObject } from '../data/index.js';
import { isExact, pointer, sameJson, setOwn } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { decodeEscapes, findClosingQuote, isQuote, isStructure, type StringRole } from './read-string.js';
import { clip, type Issue, type IssueKind, type Repair, type RepairKind } from './result.js';
import { Char, isDigit, isLetter, LITERALS, matchesAt } from './syntax.js';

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
  const value = reader.value('array', keyOf(''));
  const { issue, at: end, repairs } = reader;
  return issue ? { issue, start, end } : { start, end, value, repairs };
}

const CUT_OFF = 'The reply ends before its JSON value does. Give the whole value.';

export function lossyNumber(literal: string): string {
  return `The number ${clip(literal, 40)} cannot be held exactly. Use at most 15 significant digits, within 1e±300.`;
}

const FULL_WIDTH_OFFSET = 0xfee0;
const WIDE_SPACE = /[\s\u200b-\u200d\u2060]/;
const PLAIN_STRING = /"[ !#-[\]-\uffff]*"/y;
const PLAIN_SINGLE_QUOTED = /'[ -&(-[\]-\uffff]*'/y;
const COMMENT = /\/\/.*|#(?=\s).*|\/\*[\s\S]*?(?:\*\/|$)/y;
/** A comment that stands in for data. */
const ELISION =
  /\.\.\.|…|\b(?:etc|and so on|omitted|truncated|continue[sd]|the rest|(?:\d+|and|add|many) more|(?:more|other|additional|remaining|rest of the) (?:[a-z]+s|here|follow))\b/i;
const BARE_KEY = /[\p{L}\p{N}_$][\p{L}\p{N}_$-]*/uy;
const BARE_VALUE = /[\p{L}\p{N}_][\p{L}\p{N}_.+-]*(?: +[\p{L}\p{N}_][\p{L}\p{N}_.+-]*){0,16}/uy;
const NUMBER = /[+-]?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?(?=[\s\u200b,，}｝\]］)/#]|$)/y;

/**
 * A key that has been read. Objects in one place tend to repeat their keys in one order and one layout, so the keys
 * form chains, and the next object is compared with the chain instead of being read afresh. No chain repeats a key.
 */
interface Key {
  name: string;
  /** Its part of a JSON Pointer. */
  step: string;
  /** The text from the end of the member before it to its colon, and the one repair that this needs. */
  lead: string;
  repair: RepairKind | undefined;
  next: Key | undefined;
  /** The head of the chain for the objects in its value. */
  inner: Key | undefined;
}

function keyOf(name: string, repair?: RepairKind): Key {
  return { name, step: pointer('', name), lead: '', repair, next: undefined, inner: undefined };
}

/** A recursive descent that sets `issue` and unwinds at the first thing it cannot read. */
class Reader {
  readonly repairs: Repair[] = [];
  issue: Issue | undefined;
  at: number;
  readonly #text: string;
  readonly #isLabel: IsLabel;
  #depth = 0;
  /** The value being read is at `#step`, an index or a key's step, in the container at `#parent`. */
  #parent = '';
  #step: string | number = '';
  #keptBackslash = false;
  #doubtfulEscape = false;
  /** The last repair, so that one place lists a kind once, and the count of all slips, listed or not. */
  readonly #noted = { kind: '', parent: '', step: '' as string | number, count: 0 };

  constructor(text: string, start: number, isLabel: IsLabel) {
    this.#text = text;
    this.at = start;
    this.#isLabel = isLabel;
  }

  /** `holder` is the key that the value is under, or the nearest one. */
  value(place: StringRole, holder: Key): unknown {
    const code = this.#skip();
    if (isQuote(code)) return this.#string(place);
    if (code === Char.OPEN_BRACE || code === Char.OPEN_BRACKET || code === Char.OPEN_PARENTHESIS) {
      return this.#container(code, holder);
    }
    return isLetter(code) ? this.#word() : (this.#number() ?? this.#word());
  }

  #container(opener: number, holder: Key): unknown {
    if (++this.#depth > GATE_LIMITS.replyDepth) {
      return this.#fail('limit', `The value is nested more than ${GATE_LIMITS.replyDepth} levels deep.`);
    }
    const parent = this.#parent;
    const step = this.#step;
    this.#parent = this.#path();
    this.#step = '';
    this.at++;
    const container = opener === Char.OPEN_BRACE ? this.#object(holder) : this.#array(opener, holder);
    if (this.issue) return undefined;
    this.at++;
    this.#depth--;
    this.#parent = parent;
    this.#step = step;
    return container;
  }

  #array(opener: number, holder: Key): unknown[] {
    const isTuple = opener === Char.OPEN_PARENTHESIS;
    const closer = isTuple ? Char.CLOSE_PARENTHESIS : Char.CLOSE_BRACKET;
    if (isTuple) this.#note('punctuation');
    // Not `[]`: once many from one literal have outlived a collection, V8 makes them all in its slower old heap.
    const items = Array.of<unknown>();
    for (let code = this.#skip(); code !== closer && !this.issue; ) {
      this.#step = items.length;
      items.push(this.value('array', holder));
      if (!this.issue) code = this.#separator(closer, true);
    }
    // Python's `(5)` is a number, not a list.
    if (isTuple && items.length === 1 && this.repairs.at(-1)?.kind !== 'trailing_comma') {
      this.#unexpected('square brackets for a list');
    }
    return items;
  }

  #object(holder: Key): JsonObject {
    const object: JsonObject = {};
    holder.inner ??= keyOf('');
    for (let last: Key | undefined = holder.inner; last && !this.issue; ) {
      const key: Key | undefined = last.next;
      if (key && this.#text.slice(this.at, this.at + key.lead.length) === key.lead) {
        this.at += key.lead.length;
        this.#step = key.step;
        if (key.repair) this.#note(key.repair);
        setOwn(object, key.name, this.value('object', key));
        last = key;
      } else {
        last = this.#property(object, last, last === holder.inner);
      }
    }
    return object;
  }

  /** Reads the member after `last` afresh. Gives its key, or nothing at the object's end. */
  #property(object: JsonObject, last: Key, isFirst: boolean): Key | undefined {
    const start = this.at;
    const slips = this.#noted.count;
    const code = isFirst ? this.#skip() : this.#separator(Char.CLOSE_BRACE, false);
    if (code === Char.CLOSE_BRACE || this.issue) return undefined;
    const quoted = isQuote(code);
    const name = quoted ? this.#string('key') : this.#bare(BARE_KEY);
    if (name === undefined) return this.#unexpected('a key in double quotes');
    const key = keyOf(name, code === Char.QUOTE ? undefined : quoted ? 'quotes' : 'unquoted_key');
    this.#step = key.step;
    if (key.repair) this.#note(key.repair);
    if (this.#skip() !== Char.COLON) this.#unexpected('":" after the key');
    if (this.issue) return undefined;
    key.lead = this.#text.slice(start, ++this.at);
    const repeated = Object.hasOwn(object, name);
    if (!repeated && this.#noted.count === slips + (key.repair ? 1 : 0)) last.next = key;

    const value = this.value('object', key);
    if (this.issue) return undefined;
    if (!repeated) setOwn(object, name, value);
    else if (sameJson(object[name], value)) this.#note('repeated_key');
    else this.#fail('duplicate_key', 'This key is given twice, with different values. Give it once.');
    return key;
  }

  /** Passes what stands between two members, and gives the code of the character after it. */
  #separator(closer: number, inArray: boolean): number {
    const end = this.at;
    let code = this.#skip();
    if (code === Char.COMMA) {
      this.at++;
      code = this.#skip();
      this.#step = '';
      if (code === closer) this.#note('trailing_comma');
    } else if (code !== closer) {
      // `[1 234]` may be one number. On one line, only a bracket or a spaced quote surely starts a new member.
      const gap = this.#text.slice(end, this.at);
      const next = this.#text.charAt(this.at);
      const starts = inArray ? next === '{' || next === '[' : gap !== '' && /[\p{L}_]/u.test(next);
      // After `"a " ` or a string with quotes inside it, the next quote may be one more of those.
      const doubtful =
        inArray && !gap.includes('\n') && (this.#text[end - 2] === ' ' || this.#noted.kind === 'inner_quote');
      const apart = starts || (gap !== '' && isQuote(code) && !doubtful) || (gap.includes('\n') && /[\w-]/.test(next));
      if (!apart) this.#unexpected(`"," or "${String.fromCharCode(closer)}"`);
      this.#step = '';
      if (apart) this.#note('missing_comma');
    }
    return code;
  }

  /** Most strings have nothing to decode or repair, and end at their first quote. */
  #string(place: StringRole): string | undefined {
    const text = this.#text;
    const start = this.at;
    const quote = text.charCodeAt(start);
    const plain = quote === Char.QUOTE ? PLAIN_STRING : PLAIN_SINGLE_QUOTED;
    const end = matchesAt(plain, text, start) ? plain.lastIndex - 1 : -1;
    if (end === -1 || (place !== 'key' && !isStructure(text, end + 1))) return this.#awkwardString(place);
    this.at = end + 1;
    if (quote !== Char.QUOTE && place !== 'key') this.#note('quotes');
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
    const closing = text.charCodeAt(end);
    if (closing !== Char.QUOTE && place !== 'key') this.#note('quotes');

    let escaped = false;
    let control = false;
    let inner = false;
    for (let at = start + 1; at < end; at++) {
      const code = text.charCodeAt(at);
      if (code === Char.BACKSLASH) {
        escaped = true;
        at++;
      } else if (code < Char.SPACE) control = true;
      else if (code === closing) inner = true;
    }
    if (control) this.#note('control_character');
    if (inner) this.#note('inner_quote');
    const raw = text.slice(start + 1, end);
    if (!escaped) return raw;

    const decoded = decodeEscapes(raw);
    this.#keptBackslash ||= decoded?.kept === true;
    this.#doubtfulEscape ||= decoded?.doubtful === true;
    if (!decoded || (this.#keptBackslash && this.#doubtfulEscape)) {
      return this.#fail('syntax', 'It is unclear which backslashes are escapes. Write each literal backslash as \\\\.');
    }
    if (decoded.kept || (closing === Char.QUOTE && /(?<!\\)\\'/.test(raw))) this.#note('backslash');
    return decoded.text;
  }

  /** Up to 15 digits and their power of ten are exact, so their quotient is the double that `Number` would give. */
  #number(): number | undefined {
    const text = this.#text;
    const start = this.at;
    let at = start;
    let digits = 0;
    let scale = 0;
    let code = text.charCodeAt(at);
    for (; isDigit(code) || (code === Char.DOT && scale === 0); code = text.charCodeAt(++at)) {
      if (code !== Char.DOT) digits = digits * 10 + (code - Char.ZERO);
      scale = code === Char.DOT ? 1 : scale * 10;
    }
    const plain = text.charCodeAt(start) > Char.ZERO && scale !== 1 && at > start && at - start <= 15;
    if (!plain || (code !== Char.COMMA && code !== Char.LINE_FEED)) return this.#anyNumber();
    this.at = at;
    return scale === 0 ? digits : digits / scale;
  }

  #anyNumber(): number | undefined {
    const code = this.#text.charCodeAt(this.at);
    const literal = !isLetter(code) ? this.#match(NUMBER) : undefined;
    if (literal === undefined) return undefined;
    const value = Number(literal);
    if (!isExact(literal, value)) this.#fail('lossy_number', lossyNumber(literal));
    if (!isDigit(code === Char.MINUS ? literal.charCodeAt(1) : code)) this.#note('literal');
    return value;
  }

  #word(): unknown {
    const start = this.at;
    const word = this.#bare(BARE_VALUE) ?? '';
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

  /** Passes spaces and comments, and gives the code of the next character: the ASCII one for full-width punctuation. */
  #skip(): number {
    const text = this.#text;
    let at = this.at;
    let code = text.charCodeAt(at);
    while (code === Char.SPACE || code === Char.LINE_FEED) code = text.charCodeAt(++at);
    this.at = at;
    return code > Char.SPACE && code < 0x80 && code !== Char.SLASH && code !== Char.HASH ? code : this.#skipRare();
  }

  #skipRare(): number {
    const text = this.#text;
    for (;;) {
      const code = text.charCodeAt(this.at);
      if (code === Char.SPACE || code === Char.LINE_FEED || code === Char.RETURN || code === Char.TAB) {
        this.at++;
      } else if (code === Char.SLASH || code === Char.HASH) {
        const comment = this.#match(COMMENT);
        if (comment === undefined) return code;
        if (ELISION.test(comment)) this.#fail('truncated', 'A comment says that data is left out. Give all of it.');
        this.#note('comment');
      } else if (code >= 0xa0 && WIDE_SPACE.test(text.charAt(this.at))) {
        this.#note('punctuation');
        this.at++;
      } else if (code > 0xff00 && '，：｛｝［］'.includes(text.charAt(this.at))) {
        this.#note('punctuation');
        return code - FULL_WIDTH_OFFSET;
      } else {
        return code;
      }
    }
  }

  /** Unquoted text, which is nearly always a few ASCII letters and then punctuation. */
  #bare(pattern: RegExp): string | undefined {
    const text = this.#text;
    const start = this.at;
    let end = start;
    while (isLetter(text.charCodeAt(end))) end++;
    const next = text.charCodeAt(end);
    if (end === start || (next !== Char.COMMA && next !== Char.COLON)) return this.#match(pattern);
    this.at = end;
    return text.slice(start, end);
  }

  #match(pattern: RegExp): string | undefined {
    const start = this.at;
    if (!matchesAt(pattern, this.#text, start)) return undefined;
    this.at = pattern.lastIndex;
    return this.#text.slice(start, this.at);
  }

  #path(): string {
    return typeof this.#step === 'number' ? `${this.#parent}/${this.#step}` : this.#parent + this.#step;
  }

  #note(kind: RepairKind): void {
    const noted = this.#noted;
    noted.count++;
    if (noted.kind === kind && noted.step === this.#step && noted.parent === this.#parent) return;
    noted.kind = kind;
    noted.step = this.#step;
    noted.parent = this.#parent;
    this.repairs.push({ kind, path: this.#path() });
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
