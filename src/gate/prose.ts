// The text around a value, judged by its structure, which is the same in any language.
import type { ReplyScan, TextRange } from './candidates.js';
import { isStockLeadIn, isStockSignOff } from './cues.js';
import type { Repair } from './result.js';

/** The reply on both sides of a value, without reasoning. */
export interface Surroundings {
  before: string;
  after: string;
  /** Whether the value is all there is, a fence or an `<answer>` tag aside. */
  alone: boolean;
}

/** The part of a reply from `start` to `end`, without the passages in `omitted`, which are in order. */
export function textWithout(text: string, omitted: TextRange[], { start, end }: TextRange): string {
  let kept = '';
  let at = start;
  for (const block of omitted) {
    if (block.start < at || block.end > end) continue;
    kept += text.slice(at, block.start);
    at = block.end;
  }
  return kept + text.slice(at, end);
}

const OPENING = /^(?:(?:`{3,}|~{3,}) ?[\w-]*|`{1,2}|<(?:answer|output|result|json|response)>)?$/i;
const CLOSING = /^(?:`+|~{3,}|<\/(?:answer|output|result|json|response|s)>)?$/i;

export function surroundingsOf(text: string, { reasoning }: ReplyScan, { start, end }: TextRange): Surroundings {
  const before = textWithout(text, reasoning, { start: 0, end: start });
  const after = textWithout(text, reasoning, { start: end, end: text.length });
  return { before, after, alone: OPENING.test(before.trim()) && CLOSING.test(after.trim()) };
}

/** What had to be taken away from around the value. */
export function framingRepairs({ before, after, alone }: Surroundings, { reasoning }: ReplyScan): Repair[] {
  const isFenced = alone ? /\S/.test(before + after) : /(?:```|~~~)[\w-]*$/.test(before.trimEnd().slice(-24));
  const repairs: Repair[] = isFenced ? [{ kind: 'fence', path: '' }] : [];
  if (!alone) repairs.unshift({ kind: 'prose', path: '' });
  if (reasoning.length > 0) repairs.unshift({ kind: 'reasoning', path: '' });
  return repairs;
}

/** How many characters beside a value are looked at. */
const NEAR = 200;
/** Markdown, TeX, tags and chat tokens, which are no part of a sentence. */
const MARKUP = /```\w*|\\boxed|\\[[\]()]|<\/?[\w|]+>|\[end of text\]|[*_`$"{}]/g;
const WORD = /[\p{L}\p{N}]/u;
/** A full stop after one or two letters may be that of `e.g.` or `z. B.`. */
const ENDS_SENTENCE = /(?:[!?。！？]|(?:\p{L}{3}|\P{L})\.)$/u;
const INTRODUCES = /(?:[:：→]|[-=]>| [-–—]|^(?:const|let|var) \w+ =)$/;
const STARTS_REMARK = /^(?:[.!。]|[(（]|[-–—#] |\/\/ )/;

/**
 * Whether a value stands outside any sentence. It may share its line with a lead-in that is complete, or with a remark
 * that starts afresh, but not with both. A list of numbers could be a citation, so only a colon may bring it in.
 */
export function standsApart(value: unknown, { before, after }: Surroundings): boolean {
  const lead = (before.slice(-NEAR).split('\n').at(-1) ?? '').replace(MARKUP, '').trim();
  const rest = (after.slice(0, NEAR).split('\n', 1)[0] ?? '').replace(MARKUP, '').trim();
  const mayBeCitation = Array.isArray(value) && typeof value[0] === 'number';
  const endsLine = WORD.test(rest) ? isStockSignOff(rest) : !/[,:?，：？…]|\.\./.test(rest);
  const startsAfresh = (!mayBeCitation && STARTS_REMARK.test(rest)) || (!Array.isArray(value) && /^\p{Lu}/u.test(rest));
  if (!WORD.test(lead)) return endsLine || startsAfresh;
  if (isStockLeadIn(lead.split(/[.!?] /).at(-1) ?? '')) return endsLine || startsAfresh;
  return endsLine && (INTRODUCES.test(lead) || (!mayBeCitation && ENDS_SENTENCE.test(lead)));
}

/** Whether a plain list belongs to the sentence or the code that it is in: `as [1] shows`, `xs = [1, 2]`, `row["id"]`. */
export function isPartOfText(text: string, { start, end }: TextRange): boolean {
  const before = text.slice(Math.max(0, start - NEAR), start);
  if (!/^\[(?!\s*\{)/.test(text.slice(start, start + NEAR))) return false;
  if (/(?:\w ?= ?|\w\(|[\w\])])$/.test(before)) return true;
  const isShort = /^\[[\d, ]{0,22}\]$/.test(text.slice(start, end));
  return isShort && /[\p{L}\p{N}] $/u.test(before) && /^(?::|,? \p{L})/u.test(text.slice(end, end + 4));
}

/** Whether the text shows the value to be a piece of a larger one, which began earlier or goes on. */
export function isFragment(value: unknown, surroundings: Surroundings): boolean {
  const before = surroundings.before.trim();
  const after = surroundings.after.trim();
  if (/^\]|^,\s*(?:$|["'{[`\d.…-]|\w+\s*:\s*["'{[\d])|^["'][^"'\n]*["']\s*:|^[^{[]*?["”]\s*[}\]]/.test(after))
    return true;
  if (after.startsWith('"') && !before.endsWith('"')) {
    // A line that is only a quoted text is one more item of a list that was closed too early.
    const hasLooseItem = Array.isArray(value) && /^"[^"\n]*(?:",?[ \t\r]*(?:\n|$)|$)/.test(after);
    if (hasLooseItem || /^"[ ,.]|[}\]]/.test(after)) return true;
  }
  // Doubled braces are a template's habit, and hold nothing else.
  if (!/^[,}]/.test(after) || /(?:^|\s|\\boxed)\{$/.test(before.slice(-8))) return false;
  const last = (...marks: string[]): number => Math.max(...marks.map((mark) => before.lastIndexOf(mark)));
  return last('{', '[') > last('}', ']') || /(?:,|["']\s*:)$/.test(before.slice(-NEAR));
}

/** A letter or digit of a script that puts spaces between words. */
const SPACED = String.raw`[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}]`;
const IS_SPACED = new RegExp(SPACED, 'u');

/** Makes a function that lists the labels which a text names as whole words: `not related`, and not `related` too. */
export function labelFinder(labels: string[]): (text: string) => string[] {
  const sorted = labels.filter((label) => WORD.test(label)).sort((a, b) => b.length - a.length);
  const plain = (text: string): string => text.replace(/[\s_-]+/g, ' ');
  const isGlued = (edge = '', neighbour = ''): boolean => IS_SPACED.test(edge) && IS_SPACED.test(neighbour);
  return (prose) => {
    let text = plain(prose).toLowerCase();
    return sorted.filter((label) => {
      // One letter counts only as it is written, and a small one not where it is an article or an abbreviation.
      if (/^[a-z]$/i.test(label)) {
        return new RegExp(`(?<!${SPACED}|['’.])${label}(?!${SPACED}|(?<=[a-z])[ .'’]\\p{L})`, 'u').test(prose);
      }
      const name = plain(label).toLowerCase();
      const rest = text.replaceAll(name, (found, at: number) =>
        isGlued(name[0], text[at - 1]) || isGlued(name.at(-1), text[at + name.length]) ? found : '\0',
      );
      const isNamed = rest !== text;
      text = rest;
      return isNamed;
    });
  };
}
