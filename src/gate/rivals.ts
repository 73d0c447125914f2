// Whether the other JSON in a reply competes with its answer.

import { isObject, type JsonType, jsonTypeOf } from '../data/index.js';
import type { Candidate, Scan } from './candidates.js';
import { isCited } from './cues.js';
import type { CompiledSchema, Interpretation } from './interpret.js';
import { canonical } from './json.js';
import { isPartOfText } from './prose.js';
import type { Read } from './read-json.js';
import { allows, alternatives, knowsKeysOf } from './shape.js';

/** One reply on its way through the gate. */
export interface Reply {
  text: string;
  scan: Scan;
  compiled: CompiledSchema;
}

export interface Judged {
  candidate: Candidate;
  /** Absent for a candidate that could not be read. */
  outcome?: Interpretation;
}

export interface Answer extends Judged {
  candidate: Read;
  outcome: Interpretation & { kind: 'answer' };
}

export const isCitation = (text: string, { start, end }: Candidate): boolean =>
  /^\[[\d, ]+\]$/.test(text.slice(start, end)) && isCited(text.slice(Math.max(0, start - 20), start));

/** Makes the test of whether another candidate, valid or not, is a different try at the answer. */
export function differsFrom(answer: Answer, reply: Reply): (other: Judged) => boolean {
  const { text, compiled } = reply;
  const { value } = answer.outcome;
  // Worked out once, and only if there is something to compare it with.
  const prints = new Map<unknown, string>();
  const equals = (other: unknown, own: unknown): boolean => {
    if (jsonTypeOf(other) !== jsonTypeOf(own)) return false;
    if (!prints.has(own)) prints.set(own, canonical(own));
    return canonical(other) === prints.get(own);
  };
  /** Whether an object, such as a quoted input, says what the answer does under each key that the schema declares. */
  const agrees = (other: unknown): boolean => {
    if (!isObject(other) || !isObject(value)) return false;
    const declared = Object.keys(other).filter((key) => compiled.root.keys.has(key));
    return declared.length > 0 && declared.every((key) => Object.hasOwn(value, key) && equals(other[key], value[key]));
  };

  return ({ candidate, outcome }) => {
    const earlier = candidate.start < answer.candidate.start;
    // After the answer, `{"qty": ...}` may be a correction that was cut short.
    const isFormat = 'issue' in candidate && candidate.placeholder && (earlier || candidate.issue.kind !== 'truncated');
    if (outcome?.kind === 'echo' || isFormat) return false;
    // Saying it twice is fine, but two equal lines where a list is wanted may be two items.
    if (outcome && equals(outcome.value, value)) return Array.isArray(value) && isObject(answer.candidate.value);
    if (isCitation(text, candidate) || (earlier && isPartOfText(text, candidate))) return false;
    return outcome?.kind === 'answer' || (isAttempt(candidate, reply) && !(earlier && agrees(outcome?.value)));
  };
}

const WRITTEN_KEY =
  /[{｛,，\n][ \t]*\\?["'“‘]?([^\s"'“”‘’\\:：=,，{｛}][^"'“”‘’\\:：=,，{｛}\n]*)\\?(?:["'”’][ \t]*)?[:：=]/g;
const TYPE_BY_FIRST_CHARACTER: [RegExp, JsonType][] = [
  [/^\[\s*["'“‘]/, 'string'],
  [/^\[\s*[\d-]/, 'number'],
  [/^\[\s*(?:true|false)/i, 'boolean'],
  [/^\[\s*[[(]/, 'array'],
];

/** Whether a passage that is no valid answer was meant as one. It goes by the text, since it may not be readable. */
export function isAttempt({ start, end }: Candidate, { text, compiled: { root } }: Reply): boolean {
  const passage = text.slice(start, end);
  const keys = Object.fromEntries(Array.from(passage.matchAll(WRITTEN_KEY), ([, key]) => [key, true]));
  if (/[{｛]/.test(passage) && (knowsKeysOf(root, keys) || knowsKeysOf(root, [keys]))) return true;
  // A label or a number answers inside an object of any one key.
  if (/^\{\s*["']/.test(passage) && !allows(root, 'object')) return Object.keys(keys).length === 1;
  const itemType = TYPE_BY_FIRST_CHARACTER.find(([first]) => first.test(passage))?.[1];
  const lists = alternatives(root).filter((shape) => allows(shape, 'array'));
  return itemType !== undefined && lists.some((list) => allows(list.member(0), itemType));
}
