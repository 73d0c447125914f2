import { type JsonObject, type JsonType, jsonTypeOf } from '../data/index.js';
import { setOwn } from './json.js';
import { GATE_LIMITS } from './limits.js';
import { createReasoningTracker } from './reasoning.js';
import type { JsonSchema } from './schema.js';
import { allows, alternatives, type Shape, type Shapes, shapesOf } from './shape.js';
import { ESCAPES, JSON_NUMBER, LITERALS, matchesAt } from './syntax.js';

/** A value that is still arriving: any key may be missing, and any string, a label too, may be unfinished. */
export type DeepPartial<T> = T extends string
  ? string
  : T extends readonly (infer Item)[]
    ? DeepPartial<Item>[]
    : T extends object
      ? { [Key in keyof T]?: DeepPartial<T[Key]> }
      : T;

/** Reads one reply, piece by piece. */
export interface PartialReader<T = unknown> {
  /** Reads the next piece of the reply, and says whether `value` grew. Never throws. */
  push(chunk: string): boolean;
  /** One object that grows in place, so copy it to keep a snapshot. It is a preview: nothing has validated it. */
  readonly value: DeepPartial<T> | undefined;
}

/**
 * Previews the object or array in a reply as it streams, in one pass.
 *
 * @example
 * const reader = createPartialReader<{ title: string }>();
 * if (reader.push('{"title": "Salt R')) console.log(reader.value); // { title: 'Salt R' }
 */
export function createPartialReader<T = unknown>(jsonSchema: JsonSchema = ANYTHING): PartialReader<T> {
  return new Reader(shapesOf(jsonSchema)) as PartialReader<T>;
}

const ANYTHING: JsonSchema = {};
const WORD = /[\w.+-]*/y;

type Container = JsonObject | unknown[];
type State = 'prose' | 'between' | 'string' | 'escape' | 'word' | 'comment' | 'done';

class Reader {
  value: unknown;
  readonly #schema: Shapes;
  readonly #shapes: Shape[];
  #absentIfNull: Set<string> | undefined;
  #state: State = 'prose';
  #grew = false;
  /** Whether `value` is the answer. One that turns out to be a draft in the reasoning stays until another is found. */
  #found = false;
  readonly #isInReasoning = createReasoningTracker(() => {
    this.#found = false;
    this.#state = 'prose';
  });
  /** The open containers. The outermost becomes `value` once it looks like the answer. */
  #open: Container[] = [];
  #top: Container = [];
  /** The key whose value comes next, or is being read. */
  #key: string | undefined;
  /** The string, word or comment so far, and the unfinished escape. */
  #text = '';
  #escape = '';
  #quote = '';
  #inKey = false;

  constructor(schema: Shapes) {
    this.#schema = schema;
    this.#shapes = alternatives(schema.root);
  }

  push(chunk: string): boolean {
    this.#grew = false;
    let at = 0;
    while (at < chunk.length) {
      const state = this.#state;
      if (state === 'string') at = this.#readString(chunk, at);
      else if (state === 'between') at = this.#readBetween(chunk, at);
      else if (state === 'word') at = this.#readWord(chunk, at);
      else if (state === 'prose') this.#readProse(chunk.charAt(at++));
      else if (state === 'escape') this.#readEscape(chunk.charAt(at++));
      else if (state === 'comment') this.#readComment(chunk.charAt(at++));
      else this.#isInReasoning(chunk.charAt(at++));
    }
    return this.#grew && this.value !== undefined;
  }

  #readProse(char: string): void {
    if (this.#isInReasoning(char) || (char !== '{' && char !== '[')) return;
    const root = char === '{' ? {} : [];
    if (!allows(this.#shapes[0] as Shape, jsonTypeOf(root))) return;
    this.#open = [root];
    this.#top = root;
    this.#key = undefined;
    this.#state = 'between';
  }

  #readBetween(chunk: string, at: number): number {
    const char = chunk.charAt(at);
    // Spaces, commas and colons: the place of each token follows from the ones before it.
    if (char <= ' ' || char === ',' || char === ':') return at + 1;
    this.#text = '';
    this.#inKey = this.#key === undefined && !Array.isArray(this.#top);
    if (char === '"' || char === "'") {
      this.#quote = char;
      this.#state = 'string';
      if (!this.#inKey) this.#add('');
    } else if (char === '}' || char === ']') {
      this.#close();
    } else if (char === '{' || char === '[') {
      if (this.#inKey || this.#open.length === GATE_LIMITS.replyDepth) return this.#giveUp(at);
      const container = char === '{' ? {} : [];
      this.#add(container);
      this.#open.push(container);
      this.#top = container;
      this.#key = undefined;
    } else if (char === '/') {
      this.#state = 'comment';
    } else {
      this.#state = 'word';
      return at;
    }
    return at + 1;
  }

  #readString(chunk: string, from: number): number {
    let at = from;
    while (at < chunk.length && chunk[at] !== this.#quote && chunk[at] !== '\\') at++;
    if (at > from) this.#extend(chunk.slice(from, at));
    if (at === chunk.length) return at;
    if (chunk[at] === this.#quote) {
      this.#state = 'between';
      this.#key = this.#inKey ? this.#text : undefined;
    } else {
      this.#state = 'escape';
      this.#escape = '';
    }
    return at + 1;
  }

  #readEscape(char: string): void {
    this.#escape += char;
    const written = this.#escape;
    if (/^u[\da-f]{0,3}$/i.test(written) && written[0] === 'u') return;
    this.#state = 'string';
    if (/^u[\da-f]{4}$/i.test(written)) this.#extend(String.fromCharCode(Number.parseInt(written.slice(1), 16)));
    else this.#extend(written === "'" ? written : (ESCAPES.get(written) ?? `\\${written}`));
  }

  /** A number, a literal or an unquoted key. It shows only once it has ended: `12` may be the start of `125`. */
  #readWord(chunk: string, from: number): number {
    const at = matchesAt(WORD, chunk, from) ? WORD.lastIndex : from;
    const word = this.#text + chunk.slice(from, at);
    this.#text = word;
    if (at === chunk.length) return at;
    this.#state = 'between';
    if (this.#inKey) {
      if (chunk[at] !== ':' || word === '') return this.#giveUp(at);
      this.#key = word;
      return at;
    }
    const value = JSON_NUMBER.test(word) ? Number(word) : LITERALS.get(word);
    if (value === undefined) {
      // What looked like a list may be the tag `[THINK]`.
      for (const char of word) this.#isInReasoning(char);
      return this.#giveUp(at);
    }
    if (value !== null || !this.#nullMeansAbsent()) this.#add(value);
    this.#key = undefined;
    return at;
  }

  /** The gate will leave such a key out, and its type has no null. Going by the name alone can only hide a null. */
  #nullMeansAbsent(): boolean {
    const { subschemas, of } = this.#schema;
    this.#absentIfNull ??= new Set(
      Array.from(subschemas.keys(), of).flatMap(({ keys, required, member }) =>
        [...keys].filter((key) => !required.has(key) && !allows(member(key), 'null')),
      ),
    );
    return this.#key !== undefined && this.#absentIfNull.has(this.#key);
  }

  /** `#text` holds the comment's second character, then its latest. */
  #readComment(char: string): void {
    const [kind, previous] = this.#text;
    if (kind === '*' ? previous === '*' && char === '/' : char === '\n') this.#state = 'between';
    this.#text = kind === undefined ? char : kind + char;
  }

  #add(value: unknown): void {
    const top = this.#top;
    if (!this.#found && this.#open.length === 1 && this.#isExpected(jsonTypeOf(value))) {
      this.value = top;
      this.#found = true;
    }
    if (Array.isArray(top)) top.push(value);
    else setOwn(top, this.#key as string, value);
    this.#grew = true;
  }

  #extend(more: string): void {
    this.#text += more;
    if (this.#inKey) return;
    const top = this.#top;
    if (Array.isArray(top)) top[top.length - 1] = this.#text;
    else setOwn(top, this.#key as string, this.#text);
    this.#grew = true;
  }

  /** Whether a first member marks its container as the answer, rather than a citation or a quoted input. */
  #isExpected(type: JsonType): boolean {
    const key = this.#key;
    const shapes = this.#shapes.filter((shape) => shape.unions.length === 0 || shape.keys.size > 0);
    if (key === undefined) return shapes.some((shape) => allows(shape, 'array') && allows(shape.member(0), type));
    return shapes.some(
      (shape) => allows(shape, 'object') && (shape.keys.size === 0 || shape.keyFor(key) !== undefined),
    );
  }

  #close(): void {
    this.#open.pop();
    this.#key = undefined;
    const parent = this.#open[this.#open.length - 1];
    if (parent) this.#top = parent;
    else this.#giveUp(0);
  }

  /** Goes back to looking for the answer or, once it is showing, leaves the rest to the gate. */
  #giveUp(at: number): number {
    this.#state = this.#found ? 'done' : 'prose';
    return at;
  }
}
