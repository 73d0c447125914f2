// Whether prose gives a value as its answer or merely mentions it. The cues are English.
import type { Span } from './candidates.js';
import { NEAR, type Surroundings } from './context.js';
import { anyOf } from './syntax.js';

/** Words just before a value that make it an example, a quotation or a denial. */
const SETS_ASIDE = new RegExp(
  `\\b${anyOf(
    /for (?:example|instance)|e\.g\.|such as|(?:(?:would|should|might) (?:look|be)|something) like(?: this)?/,
    /(?<=^|[.\n] ?)(?:example|input|(?:the|your) (?:\w+ )?(?:format|template|input) (?:is|was))/,
    /an? (?:\w+ )?(?:answer|output|response) (?:would|could) be/,
    /given the input(?!:)|you (?:sent|gave|provided|wrote)(?: me)?(?: (?:this|these)(?: \w+)?)?/,
    /(?<!(?:or|do|does|did) )not|instead of|rather than|(?:cannot|can't|won't|wouldn't|wrong to) (?:say|answer|return|give)/,
  )}${/[\s,:]*(?:`+\w*)?$/.source}`,
  'i',
);
/** Words just after a value that make it a hypothesis. */
const HEDGES =
  /^[`*]*,? ?(?:(?:only )?if(?! you need)|unless|but(?! let me know)|would be|(?:is|was) (?:not|wrong|incorrect|invalid))\b/;
/** Words that would set a value aside, but that here bring in the answer: `the tags of the text you sent:`. */
const BRINGS_IN = /\b(?:of|for|from|in|on) (?:the (?:\w+ ){1,3}|what )you \w+(?: me)?:\s*(?:`+\w*)?$/i;
/** The same, before a value on lines of its own. */
const BRINGS_IN_BLOCK =
  /\b(?:the|your) (?:\w+ )?(?:JSON|output|result|answer|list|array)(?: \w+)? (?:would|should|might) look like(?: this)?:\s*(?:`+\w*)?$/i;

/** Whether the sentence offers the value as an example, quotes it, denies it, or is code that goes on to use it. */
export function isMention(text: string, span: Span, { before, after }: Surroundings): boolean {
  const near = before.slice(-NEAR);
  if (HEDGES.test(text.slice(span.end, span.end + NEAR))) return true;
  if (SETS_ASIDE.test(near)) return !BRINGS_IN.test(near) && !(BRINGS_IN_BLOCK.test(near) && hasOwnLines(text, span));
  return /(?:=|\w\()$/.test(near) && !ends(after);
}

/** Whether a note names a value as the form to follow, as what was left out, or as the answer to another case. */
export function isAside(text: string, { start, end }: Span): boolean {
  const before = text.slice(Math.max(0, start - NEAR), start);
  if (/\b(?:follows the (?:format|schema|template):?|I(?: have|'ve)? (?:left out|excluded)) `?$/i.test(before))
    return true;
  if (text.slice(start, end) !== '[]') return false;
  return (
    /\bif there (?:were|had been) no[^.\n]*$/i.test(before) ||
    /^`? if no(?:ne|thing)?\b/.test(text.slice(end, end + NEAR))
  );
}

/** Whether nothing follows but closing marks, a courtesy or a note. */
export function ends(after: string): boolean {
  return /^(?:[\s;.!`~*$})]|\\[\])]|<\/?[\w|]+>){0,40}(?:$|let me know|(?:I )?hope|feel free|(?:note|explanation)\**:)/i.test(
    after,
  );
}

const NAMES_THE_ANSWER =
  /\b(?:(?:answer|result|output|solution)(?: ?=|\b[^.,;]* (?:is|are|be))|here(?: is| are|'s)(?: \w+){0,3})$/i;
const LEADS_IN = /(?:[:：>→]| [-–—]|\\boxed\{)$/;
const STATES = /(?:^|[.!]|\b(?:is|are|be|get|gives?|found|includes?|I(?: will|'ll)? return))$/i;
const WHOLE_ASSIGNMENT = /^(?:```\w*\s+)?(?:(?:const|let|var) )?\w+ =$/;
const ENDS_CLAUSE =
  /^[*`$]*[ \t]*(?:$|[\r\n<;!。—–}\\]|\.(?!\.)|\([A-Za-z]|[A-Z]|, (?:as|which|where each|since|because)\b|because\b)/;

/**
 * Whether a list is put forward as the answer. It has no keys to show that it is one, and prose and code are full of
 * lists, so it has to stand on its own lines or end a clause that introduces it.
 */
export function isPresented(text: string, span: Span, { before, after }: Surroundings): boolean {
  if (/^(?:\.\.\.|…)/.test(after)) return false;
  if (hasOwnLines(text, span) || opensReply(text, span)) return true;
  if (!ENDS_CLAUSE.test(text.slice(span.end, span.end + NEAR))) return false;
  const lead = before.slice(-NEAR).replace(/(?:[\s*`$]|(?<=`)json|\\[[(])+$/, '');
  if (LEADS_IN.test(lead) || NAMES_THE_ANSWER.test(lead)) return true;
  // Numbers after a full stop are a citation.
  if (lead.endsWith('.') && /^\[[\d, ]+\]$/.test(text.slice(span.start, span.end))) return false;
  return (STATES.test(lead) || WHOLE_ASSIGNMENT.test(before)) && ends(after);
}

/** Whether a list comes first, with a remark after it: `[] (nothing found)`. Numbers there may label a footnote. */
function opensReply(text: string, { start, end }: Span): boolean {
  if (start > NEAR || text.slice(0, start).trim() !== '' || /^\[[\d ]/.test(text.slice(start, end))) return false;
  return /^ +(?:\(|[-–—#] |\/\/ |\[)[A-Za-z]/.test(text.slice(end, end + NEAR));
}

const SMALL = /^"?(?:\{\s*\}|\[[^"'{[,]*(?:,[^"'{[,]*)?\])"?$/;
/** What comes before a list that code assigns, passes on or indexes with: `xs = [1]`, `sum([1])`, `row["id"]`. */
const IN_CODE = /(?:(?<!answer|result|output)(?<=\w) ?= ?|\w\(|(?<!json)(?<=[\w\])]))$/i;
const INTRODUCED = /(?:[:：=→`>]|\\boxed\{|\b(?:is|are|was|were|be|get|gives?|returns?|actually|answer))[\s*$]*$/i;
const CITED = /\b(?:sources?|references?|refs?|citations?|footnotes?|see)\W*$/i;

/** Whether brackets belong to a sentence or to code: a citation `[1]`, a range `[0, 1]`, a box `[ ]`, `row["id"]`. */
export function isPunctuation(text: string, span: Span): boolean {
  const { start, end } = span;
  const before = text.slice(Math.max(0, start - NEAR), start);
  const isPlainList = /^\[(?!\s*\{)/.test(text.slice(start, start + NEAR));
  if (isPlainList && IN_CODE.test(before) && !WHOLE_ASSIGNMENT.test(before.trim())) return true;
  if (end - start > 24 || !SMALL.test(text.slice(start, end))) return false;
  if (CITED.test(before)) return true;
  if (opensReply(text, span) || (before.endsWith('. ') && text.slice(start) === '[]')) return false;
  return !hasOwnLines(text, span) && !INTRODUCED.test(before.slice(before.lastIndexOf('\n') + 1));
}

export function hasOwnLines(text: string, { start, end }: Span): boolean {
  return /(?:^|\n|```\w*)[\s*]*$/.test(text.slice(Math.max(0, start - NEAR), start)) && endsLine(text, end);
}

export function endsLine(text: string, end: number): boolean {
  return /^[ \t.*`]*(?:[\r\n<]|$)/.test(text.slice(end, end + NEAR));
}
