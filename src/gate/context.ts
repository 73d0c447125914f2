// What the text around a value says about it.
import type { Candidate, Passages, Span } from './candidates.js';
import type { Repair } from './result.js';

/** The reply on both sides of a candidate, without reasoning. */
export interface Context {
  before: string;
  after: string;
  /** Whether the value is all there is, a fence or an `<answer>` tag aside. */
  alone: boolean;
}

/** The part of a reply from `start` to `end`, without its reasoning blocks. */
export function withoutReasoning(text: string, { reasoning }: Passages, { start, end }: Span): string {
  let kept = '';
  let at = start;
  for (const block of reasoning) {
    if (block.start < at || block.end > end) continue;
    kept += text.slice(at, block.start);
    at = block.end;
  }
  return kept + text.slice(at, end);
}

const OPENING = /^(?:(?:`+|~{3,}) ?[\w-]*|<(?:answer|output|result|json|response)>)$/i;
const CLOSING = /^(?:`+|~{3,}|<\/\w+>)$/;

export function contextOf(text: string, passages: Passages, { start, end }: Span): Context {
  const before = withoutReasoning(text, passages, { start: 0, end: start }).trim();
  const after = withoutReasoning(text, passages, { start: end, end: text.length }).trim();
  return { before, after, alone: (before === '' || OPENING.test(before)) && (after === '' || CLOSING.test(after)) };
}

/** What had to be taken away from around the value. */
export function framingRepairs(context: Context, { reasoning }: Passages): Repair[] {
  const repairs: Repair[] = reasoning.length > 0 ? [{ kind: 'reasoning', path: '' }] : [];
  if (context.before === '' && context.after === '') return repairs;
  const { alone } = context;
  if (!alone) repairs.push({ kind: 'prose', path: '' });
  if (alone || /(?:```|~~~)[\w-]*$/.test(context.before.slice(-24))) repairs.push({ kind: 'fence', path: '' });
  return repairs;
}

const NEAR = 60;
const GOES_ON = /^,\s*(?:$|["'{[`\d.…-]|\w+\s*:\s*["'{[\d])|^["'][^"'\n]*["']\s*:|^[^{[]*?["”]\s*[}\]]/;

/** Whether the text shows the value to be a piece of a larger one, which began earlier or goes on. */
export function isFragment({ before, after }: Context): boolean {
  if (GOES_ON.test(after)) return true;
  if (after.startsWith('"') && !before.endsWith('"') && /[}\]]/.test(after)) return true;
  if (after.startsWith(']')) return true;
  // Doubled braces are a template's habit, and hold nothing else.
  if (!/^[,}]/.test(after) || /(?:^|\s)\{$/.test(before.slice(-2))) return false;
  const opened = Math.max(before.lastIndexOf('{'), before.lastIndexOf('['));
  return (
    opened > Math.max(before.lastIndexOf('}'), before.lastIndexOf(']')) || /(?:,|["']\s*:)$/.test(before.slice(-NEAR))
  );
}

const AS_EXAMPLE =
  /\b(?:for (?:example|instance)|e\.g\.|such as|(?:would|should|might) (?:look|be) like(?: this)?|something like(?: this)?|instead of|rather than|not|you (?:sent|gave|provided|wrote)|(?<=^|[.\n] ?)(?:example|input))[\s,:]*(?:`+\w*)?$/i;

/** Whether the sentence offers the value as an example, quotes it, denies it, or is code that goes on to use it. */
export function isExample({ before, after }: Context): boolean {
  const near = before.slice(-NEAR);
  return AS_EXAMPLE.test(near) || (/(?:=|\w\()$/.test(near) && !/^[\s;.`$]*$/.test(after));
}

const SMALL = /^"?(?:\{\s*\}|\[[^"'{[,]*(?:,[^"'{[,]*)?\])"?$/;
const INTRODUCED = /(?:[:=→`>]|\b(?:is|are|was|were|be|get|gives?|returns?|actually|answer))[\s*]*$/i;
const CITED = /\b(?:sources?|references?|refs?|citations?|footnotes?|see)\W*$/i;

/** Whether brackets are a sentence's own punctuation: a citation `[1]`, a range `[0, 1]`, a box `[ ]`. */
export function isPunctuation(text: string, candidate: Candidate): boolean {
  const { start, end } = candidate;
  if (end - start > 24 || !SMALL.test(text.slice(start, end))) return false;
  const before = text.slice(Math.max(0, start - NEAR), start);
  if (CITED.test(before)) return true;
  return !hasOwnLines(text, candidate) && !INTRODUCED.test(before.slice(before.lastIndexOf('\n') + 1));
}

export function hasOwnLines(text: string, { start, end }: Candidate): boolean {
  return /(?:^|\n|```\w*)[\s*]*$/.test(text.slice(Math.max(0, start - NEAR), start)) && endsLine(text, end);
}

export function endsLine(text: string, end: number): boolean {
  return /^[ \t.*`]*(?:[\r\n<]|$)/.test(text.slice(end, end + NEAR));
}
