import { InputError } from '../core/index.js';
import { limitError, TEMPLATE_LIMITS } from './errors.js';
import { BRACES_FIX, fail, parseBlock, parseInline, parsePartial, QUOTED, type TagText } from './parse-tag.js';
import {
  appendText,
  type BlockNode,
  locator,
  type Position,
  type TemplateFormat,
  type TemplateNode,
} from './syntax.js';

/** The syntax tree of a template. Comments, delimiter changes and white space control are applied, not kept. */
export function parseTemplate(source: string, format: TemplateFormat = 'mustache'): TemplateNode[] {
  if (typeof source !== 'string') throw new InputError(`A template must be a string, not ${typeof source}.`);
  if (source.length > TEMPLATE_LIMITS.source) throw limitError('source');
  if (format === 'mustache') return parseMustache(source);
  if (format === 'f-string') return parseFString(source);
  throw new InputError(`Unknown template format "${format}". Use "mustache" or "f-string".`);
}

/** As in LangChain, a name is all that stands between the braces. Quotes are refused: they mean unescaped JSON. */
export const F_STRING_NAME = /[^{}"'\n]+/;

function parseFString(source: string): TemplateNode[] {
  const nodes: TemplateNode[] = [];
  const locate = locator(source);
  let cursor = 0;
  for (const { 0: token, 1: name, index } of source.matchAll(F_STRING_TOKEN)) {
    appendText(nodes, source.slice(cursor, index));
    cursor = index + token.length;
    const position = locate(index);
    if (name?.trim()) nodes.push({ type: 'value', path: { type: 'path', keys: [name] }, position });
    else if (token === '{{' || token === '}}') appendText(nodes, token.charAt(0));
    else if (token === '}') fail({ position }, 'This "}" closes nothing', 'For a literal brace, write }}.');
    else fail({ position }, 'This "{" starts no {name}', 'For literal braces, as in JSON, write {{ and }}.');
  }
  appendText(nodes, source.slice(cursor));
  return nodes;
}

const F_STRING_TOKEN = new RegExp(String.raw`\{\{|\}\}|\{(${F_STRING_NAME.source})\}|[{}]`, 'g');

interface Tag extends TagText {
  /** The tag's first character if it has a meaning, `else`, or nothing. */
  sigil: string;
  end: number;
  trimBefore: boolean;
  trimAfter: boolean;
}

interface OpenBlock {
  block: BlockNode;
  name: string;
  position: Position;
  /** Opened by `{{else if}}`, so it is closed along with the block around it. */
  chained: boolean;
}

function parseMustache(source: string): TemplateNode[] {
  const root: TemplateNode[] = [];
  const stack: OpenBlock[] = [];
  const locate = locator(source);
  let [open, close] = ['{{', '}}'];
  let cursor = 0;
  let trimStart = false;

  for (let start = source.indexOf(open); start !== -1; start = source.indexOf(open, cursor)) {
    const tag = readTag(source, { start: start + open.length, close, position: locate(start) });
    const inline = tag.sigil === '' || tag.sigil === '&' || tag.sigil === '{';
    const line = inline ? undefined : standaloneLine(source, start, tag.end);
    const before = source.slice(cursor, line?.start ?? start);
    const text = trimStart ? before.trimStart() : before;
    const innermost = stack.at(-1)?.block;
    const nodes = innermost ? (innermost.otherwise ?? innermost.body) : root;
    appendText(nodes, tag.trimBefore ? text.trimEnd() : text);
    cursor = line?.end ?? tag.end;
    trimStart = tag.trimAfter;

    if (inline) {
      const node = parseInline(tag);
      if (node.type === 'text') appendText(nodes, node.text);
      else nodes.push(node);
    } else if (tag.sigil === '>') {
      nodes.push(parsePartial(tag, line && !tag.trimBefore ? source.slice(line.start, start) : ''));
    } else if (tag.sigil === '#' || tag.sigil === '^') nodes.push(openBlock(stack, tag));
    else if (tag.sigil === 'else') openElse(stack, tag);
    else if (tag.sigil === '/') closeBlock(stack, tag);
    else if (tag.sigil === '=') [open, close] = parseDelimiters(tag);
  }

  const unclosed = stack.findLast(({ chained }) => !chained);
  if (unclosed) fail(unclosed, `The block "${unclosed.name}" is never closed`, `Add {{/${unclosed.name}}}.`);
  appendText(root, trimStart ? source.slice(cursor).trimStart() : source.slice(cursor));
  return root;
}

/** Reads from just after the opening delimiter. */
function readTag(source: string, at: { start: number; close: string; position: Position }): Tag {
  const { close, position } = at;
  const trimBefore = source[at.start] === '~';
  let start = trimBefore ? at.start + 1 : at.start;
  while (isBlank(source[start])) start++;
  let sigil = source.charAt(start);
  if ('#^/>!=&{'.includes(sigil)) start++;
  else sigil = '';

  const isLongComment = sigil === '!' && source.startsWith('--', start);
  const suffix = isLongComment ? '--' : sigil === '{' ? '}' : sigil === '=' ? '=' : '';
  for (let index = start; index < source.length; index++) {
    const character = source[index];
    const after = index + suffix.length;
    const trimAfter = source[after] === '~' && source.startsWith(close, after + 1);
    if (
      (trimAfter || (source[after] === close[0] && source.startsWith(close, after))) &&
      source.startsWith(suffix, index)
    ) {
      if (sigil !== '!' && index - start > TEMPLATE_LIMITS.tag) throw limitError('tag');
      let text = source.slice(start, index).trim();
      if (sigil === '' ? /^else(\s|$)/.test(text) : sigil === '^' && text === '') {
        [sigil, text] = ['else', text.slice('else'.length).trimStart()];
      }
      return { sigil, text, position, trimBefore, trimAfter, end: after + Number(trimAfter) + close.length };
    }
    if (sigil !== '!' && sigil !== '=' && (character === '"' || character === "'" || character === '[')) {
      QUOTED.lastIndex = index;
      if (!QUOTED.test(source)) fail(at, `The ${character} in this tag is never closed`, `Close it. ${BRACES_FIX}`);
      index = QUOTED.lastIndex - 1;
    }
  }
  return fail(at, 'This tag is never closed', `End it with ${suffix}${close}. ${BRACES_FIX}`);
}

/** The whole line, its ending included, if it holds only white space beside the tag. Such a line prints nothing. */
export function standaloneLine(source: string, start: number, end: number): { start: number; end: number } | undefined {
  const line = { start, end };
  while (isBlank(source[line.start - 1])) line.start--;
  if (line.start > 0 && source[line.start - 1] !== '\n') return undefined;
  while (isBlank(source[line.end])) line.end++;
  if (source.startsWith('\r\n', line.end)) line.end += 2;
  else if (source[line.end] === '\n') line.end++;
  else if (line.end < source.length) return undefined;
  return line;
}

function isBlank(character: string | undefined): boolean {
  return character === ' ' || character === '\t';
}

function openBlock(stack: OpenBlock[], tag: Tag): BlockNode {
  if (stack.length === TEMPLATE_LIMITS.nesting) throw limitError('nesting');
  const { block, name } = parseBlock(tag, tag.sigil === '^');
  stack.push({ block, name, position: tag.position, chained: tag.sigil === 'else' });
  return block;
}

function openElse(stack: OpenBlock[], tag: Tag): void {
  const block = stack.at(-1)?.block;
  if (!block) fail(tag, '{{else}} is outside any block', 'Put it between {{#if name}} and {{/if}}.');
  if (block.otherwise) fail(tag, 'This block already has an {{else}}', 'Write the earlier one as {{else if name}}.');
  block.otherwise = tag.text ? [openBlock(stack, tag)] : [];
}

function closeBlock(stack: OpenBlock[], tag: Tag): void {
  while (stack.at(-1)?.chained) stack.pop();
  const opened = stack.pop();
  if (!opened) fail(tag, `{{/${tag.text}}} closes nothing`, `Remove it, or open the block with {{#${tag.text}}}.`);
  if (opened.name !== tag.text) {
    const problem = `{{/${tag.text}}} does not match the block "${opened.name}" opened on line ${opened.position.line}`;
    fail(tag, problem, `Close that block first, with {{/${opened.name}}}.`);
  }
}

function parseDelimiters(tag: Tag): [string, string] {
  const [, open, close] = /^([^\s=]{1,16})\s+([^\s=]{1,16})$/.exec(tag.text) ?? [];
  if (!open || !close) fail(tag, 'Cannot read the new delimiters', 'Write two, of up to 16 characters: {{=<% %>=}}.');
  return [open, close];
}
