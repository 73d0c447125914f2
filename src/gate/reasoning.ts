// The blocks in which a model thinks aloud. What they hold is never the answer.

const tagPair = (name: string): [string, string] => [`<${name}>`, `</${name}>`];

/** Opening and closing tags that models write unasked. The channels are gpt-oss's and Gemma's. */
const OWN_TAGS = new Map([
  ...['think', 'thinking', 'seed:think'].map(tagPair),
  ['[think]', '[/think]'],
  ['◁think▷', '◁/think▷'],
  ['<|begin_of_thought|>', '<|end_of_thought|>'],
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis', '<|end|>'],
  // The header of gpt-oss's answer goes with its reasoning.
  ['<|start|>assistant<|channel|>final', '<|message|>'],
  ['<|channel|>final', '<|message|>'],
]);
/** With those that a prompt may ask for. Beside JSON they are reasoning too, but in a text answer they may be wanted. */
const TAGS = new Map([
  ...OWN_TAGS,
  ...['thought', 'thoughts', 'reasoning', 'reflection', 'analysis', 'scratchpad'].map(tagPair),
]);

const literally = (tag: string): string => tag.replace(/[[\]|]/g, '\\$&');

/** The source of a pattern for any opening tag. One in angle brackets may have attributes. */
export const OPENING_TAG = Array.from(TAGS.keys(), (tag) =>
  /^<[\w:]+>$/.test(tag) ? `${tag.slice(0, -1)}(?: [^<>]{0,80})?>` : literally(tag),
).join('|');
/** The source of a pattern for the closing tags whose opening tag a chat template may have written into the prompt. */
export const LONE_CLOSING_TAG = /<\/(?:seed:)?think(?:ing)?>|\[\/think\]|◁\/think▷/.source;

const CLOSERS = new Map(Array.from(TAGS, ([opening, closing]) => [opening, new RegExp(literally(closing), 'gi')]));

/** Where the block that `tag` opens is closed, looking on from `from`. */
export function endOfReasoning(tag: string, text: string, from = 0): number | undefined {
  const closer = CLOSERS.get(tag.toLowerCase().replace(/ .*>/s, '>'));
  if (!closer) return undefined;
  closer.lastIndex = from;
  return closer.test(text) ? closer.lastIndex : undefined;
}

/** Whether the tag that comes after this text follows a word or a quote, and so is being talked about. */
export function mentionsTag(before: string): boolean {
  return /(?:[^\s.!?。}\]] +|["'`“«「(])$/.test(before.slice(-8));
}

const FIRST_TAG = new RegExp(`${OPENING_TAG}|(${LONE_CLOSING_TAG})`, 'i');

/** A whole text reply without the reasoning before a lone closing tag. The tag has to end its line, outside any code. */
export function afterLoneClosingTag(text: string): string {
  const found = FIRST_TAG.exec(text);
  if (!found?.[1]) return text;
  const before = text.slice(0, found.index);
  const after = text.slice(found.index + found[1].length);
  const isInCode = before.split('```').length % 2 === 0;
  return isInCode || mentionsTag(before) || !/^[ \t\r]*\n\s*\S/.test(after) ? text : after.trimStart();
}

const LONGEST_TAG = 100;
const ENDS_ON_OPENING_TAG = new RegExp(`(?:${OPENING_TAG})$`, 'i');
const IS_LONE_CLOSING_TAG = new RegExp(`^(?:${LONE_CLOSING_TAG})$`, 'i');

/**
 * Follows the text around a streamed value, a character at a time, and says whether it is inside a reasoning block.
 * `onLoneClosingTag` is called when all that came before turns out to have been reasoning.
 */
export function createReasoningTracker(onLoneClosingTag: () => void): (char: string) => boolean {
  let recent = '';
  let open: string | undefined;
  return (char) => {
    // `recent` runs from the last character that could start a tag.
    if (char === '<' || char === '[' || char === '◁') recent = char;
    else if (recent) recent = recent.length < LONGEST_TAG ? recent + char : '';
    if (recent && !open && IS_LONE_CLOSING_TAG.test(recent)) onLoneClosingTag();
    else if (recent && !open) open = ENDS_ON_OPENING_TAG.exec(recent)?.[0];
    else if (open && endOfReasoning(open, recent)) open = undefined;
    return open !== undefined;
  };
}

/** Passes on a text reply, whole or as it streams, without the reasoning blocks that open it. A tag further on is text. */
export interface ReasoningFilter {
  /** What may be the start of a tag is held back until a later piece settles it, or until `isLast`. */
  push(chunk: string, isLast?: boolean): string;
  isInReasoning(): boolean;
}

const OWN_OPENINGS = [...OWN_TAGS.keys()];

export function createReasoningFilter(): ReasoningFilter {
  let held = '';
  let open: string | undefined;
  let state: 'start' | 'after reasoning' | 'text' = 'start';

  function push(chunk: string, isLast = false): string {
    held += chunk;
    while (state !== 'text') {
      if (open) {
        const end = endOfReasoning(open, held);
        held = held.slice(end ?? -LONGEST_TAG);
        if (!end) return '';
        open = undefined;
        state = 'after reasoning';
      }
      const rest = held.trimStart();
      const head = rest.slice(0, LONGEST_TAG).toLowerCase();
      open = OWN_OPENINGS.find((tag) => head.startsWith(tag));
      if (open || state === 'after reasoning') held = rest.slice(open?.length);
      if (open) continue;
      if (!isLast && held.length < LONGEST_TAG && OWN_OPENINGS.some((tag) => tag.startsWith(head))) return '';
      state = 'text';
    }
    const text = held;
    held = '';
    return text;
  }

  return { push, isInReasoning: () => open !== undefined };
}
