import { messageOf } from '../core/index.js';
import { afterLoneClosingTag, createReasoningFilter } from '../gate/internal.js';
import { callableClass } from '../template/internal.js';
import { createParser, gateParser, type OutputParser, OutputParserError } from './parsers.js';

const STRINGS = { type: 'array', items: { type: 'string' } };
const MARKER = /^(\s*)(?:[-*+•]|\d+[.)])\s+/;
const SENTENCE_END = /[:.!?]\**$/;
const LEAD_IN =
  /^(?:(?:sure|certainly|of course|okay)\W+)?here(?:['’]s| is| are| you go| it is| they are)\b[^:,\n]*:|^.*:\**[ \t]*\n/i;
/** A first line that declines and then brings in a list, which is thus one of reasons, other offers or the format. */
const DECLINES =
  /^(?!\s*(?:[-*+•]|\d+[.)])\s)[^\n]{0,80}\bI(?: cannot| can['’]t| won['’]t|(?: am|['’]m) (?:unable|not able))\b[^:]{0,300}:/;

/** A list of texts: separated by commas, one to a line with or without a bullet or number, or a JSON array. */
export const ListOutputParser = callableClass<new () => OutputParser<string[]>>(() =>
  createParser({
    instructions:
      'Answer with only a list of items separated by commas. Put double quotes around an item that holds a comma.',
    parse: parseList,
  }),
);

/** A list with a number before each item, one to a line. */
export const NumberedListOutputParser = markedListParser(
  'Answer with only a numbered list, one item to a line, as in "1. First item".',
);

/** A list with a bullet before each item, one to a line. */
export const MarkdownListOutputParser = markedListParser(
  'Answer with only a Markdown list, one item to a line, as in "- First item".',
);

function markedListParser(instructions: string): new () => OutputParser<string[]> {
  async function parse(reply: string): Promise<string[]> {
    const lines = linesOf(unfenced(reply));
    // Prose alone may be a refusal, so it is not an empty list.
    if (lines.length > 0 && !lines.some((line) => MARKER.test(line)))
      refuse(reply, 'No line has a bullet or a number.');
    return markedItems(lines, reply);
  }
  return callableClass(() => createParser({ instructions, parse }));
}

/** The reply after its reasoning, or the content of its code block if it has one. */
function unfenced(reply: string): string {
  const filter = createReasoningFilter();
  const answer = filter.push(afterLoneClosingTag(reply), true);
  if (filter.isInReasoning()) refuse(reply, 'The reply ends inside its reasoning.');
  if (DECLINES.test(answer.trimStart())) refuse(reply, 'The reply declines, so its list may not be the answer.');
  const [before = '', fenced, ...after] = answer.replace(/\r\n?/g, '\n').split(/^[ \t]*```.*$/m);
  if (after.length > 1) refuse(reply, 'The reply has several code blocks.');
  return after.length === 1 || !before.trim() ? (fenced ?? '') : before + (fenced ?? '');
}

/** Like the gate, it leaves out only what is plainly not an item, and refuses what can be read in two ways. */
async function parseList(reply: string): Promise<string[]> {
  const text = unfenced(reply);
  if (text.split('\n').some((line) => MARKER.test(line))) return markedItems(linesOf(text), reply);

  const list = text.trim().replace(LEAD_IN, '').trim();
  if (/^\[\s*["'\]]|^\[[^\]]*\]?$/.test(list))
    return (await gateParser(STRINGS, { prose: 'accept' }).parse(reply)) as string[];
  return separatedItems(withoutSignOff(list), reply);
}

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean);
}

/** An indented line goes on with the item above it. Sentences may stand before the list and after it. */
function markedItems(lines: readonly string[], reply: string): string[] {
  const items: string[] = [];
  let indent = 0;
  let hasEnded = false;
  for (const line of lines) {
    const [marker, spaces = ''] = MARKER.exec(line) ?? [];
    if (marker) {
      // Numbers that are aligned on their last digit differ in indent by one.
      if (hasEnded || (items.length > 0 && spaces.length > indent + 1)) refuse(reply, 'The reply has several lists.');
      indent = spaces.length;
      items.push(line.slice(marker.length));
    } else if (items.length > 0 && !hasEnded && line.search(/\S/) > indent) items.push(`${items.pop()} ${line.trim()}`);
    else if (SENTENCE_END.test(line) || line.startsWith('#')) hasEnded = items.length > 0;
    else refuse(reply, 'Some lines have no bullet or number, and may or may not be items.');
  }
  return items;
}

/** A sentence after a blank line, when what comes before it is a list by itself. */
function withoutSignOff(text: string): string {
  const [list = '', last = '', ...more] = text.split(/\n[ \t]*\n/);
  const isSignOff = more.length === 0 && !last.includes('\n') && SENTENCE_END.test(last) && !SENTENCE_END.test(list);
  return isSignOff && /[,\n]/.test(list) ? list : text;
}

async function separatedItems(text: string, reply: string): Promise<string[]> {
  const { parse } = await import('csv-parse/sync');
  let rows: string[][];
  try {
    rows = parse(linesOf(text).join('\n'), { trim: true, relax_column_count: true, relax_quotes: true });
  } catch (error) {
    refuse(reply, messageOf(error));
  }
  const isOneToALine = rows.every((row) => row.filter(Boolean).length <= 1);
  const isWrapped = rows.slice(0, -1).every((row) => row.at(-1) === '');
  if (!isOneToALine && !isWrapped) refuse(reply, 'Both commas and line breaks could be what separates the items.');
  return rows.flat().filter(Boolean);
}

function refuse(reply: string, message: string): never {
  throw new OutputParserError(reply, [{ kind: 'syntax', path: '', message }]);
}
