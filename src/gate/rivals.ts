// Whether the other JSON in a reply competes with its answer.

import { isDeepStrictEqual } from 'node:util';
import { isObject, type JsonType } from '../data/index.js';
import type { JsonCandidate, ReplyScan } from './candidates.js';
import { isCitation } from './cues.js';
import type { CompiledSchema, Interpretation } from './interpret.js';
import { isPartOfText } from './prose.js';
import type { Read } from './read-json.js';
import { allows, alternatives, knowsKeysOf } from './shape.js';

/** One reply on its way through the gate. */
export interface Reply {
  text: string;
  scan: ReplyScan;
  compiled: CompiledSchema;
}

export interface Judged {
  candidate: JsonCandidate;
  /** Absent for a candidate that could not be read. */
  outcome?: Interpretation;
}

export interface Answer extends Judged {
  candidate: Read;
  outcome: Interpretation & { kind: 'answer' };
}

/** Whether another candidate, valid or not, is a different try at the answer. */
export function isRival({ candidate, outcome }: Judged, answer: Answer, reply: Reply): boolean {
  const { value } = answer.outcome;
  const earlier = candidate.start < answer.candidate.start;
  // After the answer, `{"qty": ...}` may be a correction that was cut short.
  const isFormat = 'issue' in candidate && candidate.placeholder && (earlier || candidate.issue.kind !== 'truncated');
  if (outcome?.kind === 'echo' || isFormat) return false;
  // Saying it twice is fine, but two equal lines where a list is wanted may be two items.
  if (outcome && isDeepStrictEqual(outcome.value, value))
    return Array.isArray(value) && isObject(answer.candidate.value);
  if (isCitation(reply.text, candidate) || (earlier && isPartOfText(reply.text, candidate))) return false;
  return outcome?.kind === 'answer' || isAttempt(candidate, reply);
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
export function isAttempt({ start, end }: JsonCandidate, { text, compiled: { root } }: Reply): boolean {
  const passage = text.slice(start, end);
  const keys = Object.fromEntries(Array.from(passage.matchAll(WRITTEN_KEY), ([, key]) => [key, true]));
  if (/[{｛]/.test(passage) && (knowsKeysOf(root, keys) || knowsKeysOf(root, [keys]))) return true;
  // Where no object is wanted, one with a single key is a wrapper around an answer.
  if (/^\{\s*["']/.test(passage) && !allows(root, 'object')) return Object.keys(keys).length === 1;
  const itemType = TYPE_BY_FIRST_CHARACTER.find(([first]) => first.test(passage))?.[1];
  const lists = alternatives(root).filter((shape) => allows(shape, 'array'));
  return itemType !== undefined && lists.some((list) => allows(list.member(0), itemType));
}
