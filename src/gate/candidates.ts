import { GATE_LIMITS } from './limits.js';
import { type IsLabel, type Read, readJson, type Unread } from './read-json.js';
import { endOfReasoning, LONE_CLOSING_TAG, mentionsTag, OPENING_TAG } from './reasoning.js';
import { type Rejection, reject } from './result.js';
import { parseStrict, parseString } from './strict-json.js';
import { anyOf, matchesAt } from './syntax.js';

/** A passage that is JSON, or set out to be. */
export type JsonCandidate = Read | Broken;
/** `placeholder`: it broke at a stand-in such as `<string>`, so it describes a format. */
export type Broken = Unread & { placeholder: boolean };

export interface TextRange {
  start: number;
  end: number;
}

export interface ReplyScan {
  ok: true;
  candidates: JsonCandidate[];
  /** The reasoning blocks, in order. */
  reasoning: TextRange[];
}

/** A reasoning tag, a bracket, or the quote of a string that may hold JSON. */
const MARKER = new RegExp(String.raw`(${OPENING_TAG})|(${LONE_CLOSING_TAG})|[{｛[]|(?<!\\)"(?=[{[])`, 'gi');
/** Brackets that open no value, and that prose and code need not close. */
const PROSE_BRACKETS = new RegExp(
  anyOf(
    // The sentence is about them: `it opens with "{"`, `the stack is "( [ {"`.
    /(?<=(["'`])[ ()<>\]}]{0,40})(?!(?:\[\]|\{\})\1)[ ()<>[\]{}]+"?\1(?![^\s.,;:)])/,
    // They end a line, and the next numbered step follows.
    /[ ()<>[\]{}]{1,200}\r?\n\d+[:.)] /,
    // An interval: `[0, 1)`.
    /\[[^[\]({"'\n,]{1,40},(?! *[/#])[^[\]({"'\n,]{1,40}\)/,
    // TeX's `\[ … \]`, `\{ … \}` and `x^{…}`, and a block of code.
    /(?<=\\)(?:\[\s|\{(?!\s*\\?["']))|(?<=\w[\^_])\{(?!")|(?<=\) ?)\{\r?\n(?!\s*["'])/,
  ),
  'y',
);
/** How JSON starts, and `{name}`, `[see below]`, `:-{` or a row of bare brackets do not. */
const DATA_START =
  /[[(\s]*(?:[{｛]\s*(?:\\?["'“‘„]|\/[/*]|[\p{L}\p{N}_$-]+\s*[:：=]|$)|\\?["'“‘„]|[\d-]|\/[/*]|true|false|null|$)/iuy;

/**
 * Lists a reply's outermost JSON values, from left to right in one pass. Nothing inside a reasoning block or a broken
 * value is a candidate, and a reply that stops in the middle of either is rejected whole.
 */
export function findCandidates(text: string, isLabel: IsLabel): ReplyScan | Rejection {
  const found: ReplyScan = { ok: true, candidates: [], reasoning: [] };
  const first = text.length - text.trimStart().length;
  const quoted = text[first] === '"' ? readQuoted(text, first) : undefined;
  if (quoted && text.slice(quoted.end).trim() === '') return { ...found, candidates: [quoted] };

  let triedStrict = false;
  for (let at = first, markers = 0; at < text.length; markers++) {
    MARKER.lastIndex = at;
    const marker = MARKER.exec(text);
    if (!marker) break;
    if (markers === GATE_LIMITS.candidates) {
      return reject('limit', `The reply has more than ${GATE_LIMITS.candidates} bracketed passages. Give one value.`);
    }
    at = MARKER.lastIndex;
    const { 0: mark, 1: openingTag, 2: closingTag, index: start } = marker;

    if (closingTag) {
      if (!endsReasoning(text, { start, end: at }, found)) continue;
      found.candidates = [];
      found.reasoning = [{ start: 0, end: at }];
    } else if (openingTag) {
      const end = endOfReasoning(openingTag, text, at);
      if (end === undefined)
        return reject('truncated', 'The reply ends inside its reasoning. Give the answer after it.');
      at = end;
      found.reasoning.push({ start, end: at });
    } else if (mark === '"') {
      const encoded = readQuoted(text, start);
      if (!encoded || !/^[}\]]$/.test(String(encoded.value).trimEnd().slice(-1))) continue;
      found.candidates.push(encoded);
      at = encoded.end;
    } else {
      const strict = triedStrict ? undefined : readStrict(text, start, isLabel);
      triedStrict = true;
      if (!strict && matchesAt(PROSE_BRACKETS, text, start)) {
        at = PROSE_BRACKETS.lastIndex;
        continue;
      }
      const reading = strict ?? readJson(text, start, isLabel);
      const candidate = 'value' in reading ? reading : delimit(text, reading);
      if (candidate && 'ok' in candidate) return candidate;
      if (candidate) found.candidates.push(candidate);
      at = Math.max(at, (candidate ?? reading).end);
    }
  }
  return found;
}

/**
 * Whether a lone closing tag ends reasoning, as it does where the chat template wrote the opening tag into the prompt.
 * Reasoning does not open with an answer.
 */
function endsReasoning(
  text: string,
  { start, end }: TextRange,
  { candidates: [first], reasoning }: ReplyScan,
): boolean {
  if (reasoning.length > 0 || mentionsTag(text.slice(0, start))) return false;
  return !first || !/^\s*(?:```\w*\s*)?$/.test(text.slice(0, first.start)) || text.slice(end).trim() === '';
}

const LONG_REPLY = 1_000_000;

/** Most replies hold one valid value, which runs to their last bracket. */
function readStrict(text: string, start: number, isLabel: IsLabel): Read | undefined {
  // `JSON.parse` would build millions of levels before they could be refused, so look at the start first.
  if (text.length > LONG_REPLY) {
    const head = readJson(text.slice(start, start + (text.length >> 7)), 0, isLabel);
    if ('issue' in head && head.issue.kind === 'limit') return undefined;
  }
  const end = text.lastIndexOf(text[start] === '{' ? '}' : ']') + 1;
  const value = parseStrict(text.slice(start, end));
  return value === undefined ? undefined : { start, end, value, repairs: [] };
}

/** What an unreadable passage is: prose (`undefined`), a broken value with an end, or a reply that never ends it. */
function delimit(text: string, { issue, start, end: stopped }: Unread): JsonCandidate | Rejection | undefined {
  const rejection: Rejection = { ok: false, issues: [issue] };
  if (issue.kind === 'limit' || (issue.kind === 'truncated' && stopped === text.length)) return rejection;
  if (!matchesAt(DATA_START, text, start) && !/[,:]/.test(text.slice(start, stopped))) return undefined;
  const end = endOfBrackets(text, start, stopped);
  if (end === undefined) return rejection;
  // `{\"a\": 1}` is an encoded value that has lost its outer quotes.
  const encoded = text[stopped] === '\\' ? parseString(`"${text.slice(start, end)}"`) : undefined;
  if (encoded !== undefined) return { start, end, value: encoded, repairs: [] };
  return { start, end, issue, placeholder: matchesAt(PLACEHOLDER, text, stopped) };
}

const PLACEHOLDER = /(?:<|\||\.\.\.|…|(?:str|string|int|integer|number|float|bool|boolean)\b)/iy;

/** The JSON string at `start`, if it is a valid one. */
function readQuoted(text: string, start: number): Read | undefined {
  let end = start + 1;
  while (end < text.length && text[end] !== '"') end += text[end] === '\\' ? 2 : 1;
  const value = parseString(text.slice(start, end + 1));
  return value === undefined ? undefined : { start, end: end + 1, value, repairs: [] };
}

/** Where the brackets that open at `start` balance, not before `stopped`. What they hold need not be valid. */
export function endOfBrackets(text: string, start: number, stopped = start): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '\\') at++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === '{' || char === '[') depth++;
    else if ((char === '}' || char === ']') && --depth <= 0 && at + 1 >= stopped) return at + 1;
  }
  return undefined;
}
