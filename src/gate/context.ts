// The text around a value: its frame, and the signs that the value is only a piece of something larger.
import type { Scan, Span } from './candidates.js';
import type { Repair } from './result.js';

/** The reply on both sides of a candidate, without reasoning. */
export interface Surroundings {
  before: string;
  after: string;
  /** Whether the value is all there is, a fence or an `<answer>` tag aside. */
  alone: boolean;
}

/** The part of a reply from `start` to `end`, without its reasoning blocks. */
export function withoutReasoning(text: string, { reasoning }: Scan, { start, end }: Span): string {
  if (reasoning.length === 0) return text.slice(start, end);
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

export function surroundingsOf(text: string, scan: Scan, { start, end }: Span): Surroundings {
  const before = withoutReasoning(text, scan, { start: 0, end: start }).trim();
  const after = withoutReasoning(text, scan, { start: end, end: text.length }).trim();
  return { before, after, alone: (before === '' || OPENING.test(before)) && (after === '' || CLOSING.test(after)) };
}

/** What had to be taken away from around the value. */
export function framingRepairs({ before, after, alone }: Surroundings, { reasoning }: Scan): Repair[] {
  const isFenced = alone ? before !== '' || after !== '' : /(?:```|~~~)[\w-]*$/.test(before.slice(-24));
  const repairs: Repair[] = isFenced ? [{ kind: 'fence', path: '' }] : [];
  if (!alone) repairs.unshift({ kind: 'prose', path: '' });
  if (reasoning.length > 0) repairs.unshift({ kind: 'reasoning', path: '' });
  return repairs;
}

/** How many characters beside a value are searched for cues. */
export const NEAR = 60;
const GOES_ON = /^,\s*(?:$|["'{[`\d.…-]|\w+\s*:\s*["'{[\d])|^["'][^"'\n]*["']\s*:|^[^{[]*?["”]\s*[}\]]/;

/** Whether the text shows the value to be a piece of a larger one, which began earlier or goes on. */
export function isFragment({ before, after }: Surroundings): boolean {
  if (GOES_ON.test(after)) return true;
  if (after.startsWith('"') && !before.endsWith('"') && /^"[ ,.]|[}\]]/.test(after)) return true;
  if (after.startsWith(']')) return true;
  // Doubled braces are a template's habit, and hold nothing else.
  if (!/^[,}]/.test(after) || /(?:^|\s|\\boxed)\{$/.test(before.slice(-8))) return false;
  const opened = Math.max(before.lastIndexOf('{'), before.lastIndexOf('['));
  return (
    opened > Math.max(before.lastIndexOf('}'), before.lastIndexOf(']')) || /(?:,|["']\s*:)$/.test(before.slice(-NEAR))
  );
}

/** Whether the next line is nothing but a quoted text, as one more item of a list that was closed too early. */
export function hasLooseItem({ before, after }: Surroundings): boolean {
  return !before.endsWith('"') && /^"[^"\n]*(?:",?[ \t\r]*(?:\n|$)|$)/.test(after);
}

/** Whether the reply ends on the opening of one more code block. */
export function endsOnOpenFence({ after }: Surroundings): boolean {
  return /\n(?:```|~~~)json$/i.test(after.slice(-8));
}
