import { defined } from '../../data/index.js';
import { FieldError } from '../errors.js';
import { readList, readRecord, readTextField } from '../fields.js';

// A file's body is Handlebars, where `\{{` is a pair of braces and `\\{{` is a backslash before a tag.
// In a template, as in Mustache, a backslash is only text.

const ESCAPE = /(\\?)\\\{\{/g;

export function readEscapes(body: string): string {
  return body.replace(ESCAPE, (_, doubled) => (doubled ? '\\{{' : '{{"{{"}}'));
}

export function writeEscapes(template: string): string {
  return template.replaceAll('\\{{', '\\\\{{');
}

/** The body with the same tags in the same places, and nothing else that looks like one. */
export function blankEscapes(body: string): string {
  return body.replace(ESCAPE, (found, doubled) => (doubled ? found : '___'));
}

// A stored template is system text until a role tag says otherwise, and a file's body is the user's.
// These functions move text between the two without changing a byte of what it renders.

const ROLE_FIRST = /^\s*\{\{~?\s*role\s/;
/** A block, comment or partial tag that is alone on its line takes the line with it, so it must stay there. */
const LINE_TAG = String.raw`\{\{~?\s*[#^>!=]`;
const LINE_TAG_FIRST = new RegExp(String.raw`^[ \t]*${LINE_TAG}`);
/** The tag that `toFileBody` adds. One that its author put on a line of its own is part of the template. */
const ADDED_TAG = new RegExp(String.raw`^\{\{role "system"(?:\}\}(?!\s|${LINE_TAG})|~\}\}\n(?=${LINE_TAG}))`);

export function toFileBody(template: string): string {
  return withFirstRole(template, 'system');
}

function templateOf(body: string): string {
  return withFirstRole(body, 'user').replace(ADDED_TAG, '');
}

function withFirstRole(text: string, role: 'system' | 'user'): string {
  if (ROLE_FIRST.test(text)) return text;
  return LINE_TAG_FIRST.test(text) ? `{{role "${role}"~}}\n${text}` : `{{role "${role}"}}${text}`;
}

export const EXACT_KEY = 'cuecard.exact';
const LINE_BREAK = /\r\n?|\n/g;

/** What a file's body cannot say about a template: it is trimmed, and editors and git change its line endings. */
interface ExactText {
  start?: string;
  end?: string;
  /** The line endings in turn, repeating, when they are not all LF. */
  newlines?: string[];
  /** The template itself begins with the system role's tag. */
  roleTag?: true;
}

/** A partial has no role of its own: it takes the role of the place that includes it. */
export function toBody(template: string, isPartial: boolean): { body: string; exact: ExactText } {
  const trimmed = template.trim();
  const start = template.slice(0, template.length - template.trimStart().length);
  const newlines: string[] = trimmed.match(LINE_BREAK) ?? [];
  const kinds = [...new Set(newlines)];
  const text = trimmed.replace(LINE_BREAK, '\n');
  const body = isPartial ? text : toFileBody(text);
  const exact = defined<ExactText>({
    start: start || undefined,
    end: template.slice(start.length + trimmed.length) || undefined,
    newlines: trimmed.includes('\r') ? (kinds.length === 1 ? kinds : newlines) : undefined,
    roleTag: isPartial || templateOf(body) === text ? undefined : true,
  });
  return { body, exact };
}

export function fromBody(body: string, isPartial: boolean, exact?: unknown): string {
  const fields = readRecord(exact ?? {}, [EXACT_KEY], ['start', 'end', 'newlines', 'roleTag']);
  const blank = (value: unknown, key: string): string => {
    const text = readTextField(value ?? '', [EXACT_KEY, key]);
    if (text.trim() !== '') throw new FieldError([EXACT_KEY, key], 'may hold only white space.');
    return text;
  };
  const newlines = readList(fields.newlines ?? [], [EXACT_KEY, 'newlines']).map((ending) => {
    if (ending === '\n' || ending === '\r\n' || ending === '\r') return ending;
    throw new FieldError([EXACT_KEY, 'newlines'], 'may hold only line endings.');
  });

  const asWritten = isPartial || (fields.roleTag === true && body.startsWith('{{role'));
  let line = 0;
  let text = asWritten ? body : templateOf(body);
  if (newlines.length > 0) text = text.replace(/\n/g, () => newlines[line++ % newlines.length] as string);
  return blank(fields.start, 'start') + text + blank(fields.end, 'end');
}
