import { defined } from '../../data/index.js';
import { FieldError } from '../errors.js';
import { readList, readRecord, readText } from '../fields.js';
import { bodyOf, templateOf } from './first-role.js';

export const EXACT_KEY = 'cuecard.exact';
const LINE_BREAK = /\r\n?|\n/g;

/** What a file's body cannot say about a template: it is trimmed, and editors and git change its line endings. */
export interface ExactText {
  start?: string;
  end?: string;
  /** The line endings in turn, repeating, when they are not all LF. */
  newlines?: string[];
  /** The template itself begins with the system role's tag. */
  roleTag?: true;
}

/** A partial has no role of its own: it speaks for whoever includes it. */
export function toBody(template: string, isPartial: boolean): { body: string; exact: ExactText } {
  const trimmed = template.trim();
  const start = template.slice(0, template.length - template.trimStart().length);
  const newlines: string[] = trimmed.match(LINE_BREAK) ?? [];
  const kinds = [...new Set(newlines)];
  const text = trimmed.replace(LINE_BREAK, '\n');
  const body = isPartial ? text : bodyOf(text);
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
    const text = readText(value ?? '', [EXACT_KEY, key]);
    if (text.trim() !== '') throw new FieldError([EXACT_KEY, key], 'may hold only white space.');
    return text;
  };
  const newlines = readList(fields.newlines ?? [], [EXACT_KEY, 'newlines']).map((ending) => {
    if (ending === '\n' || ending === '\r\n' || ending === '\r') return ending;
    throw new FieldError([EXACT_KEY, 'newlines'], 'may hold only line endings.');
  });

  const asWritten = isPartial || (fields.roleTag === true && body.startsWith('{{role'));
  let line = 0;
  const text = (asWritten ? body : templateOf(body)).replace(/\n/g, () => newlines[line++ % newlines.length] ?? '\n');
  return blank(fields.start, 'start') + text + blank(fields.end, 'end');
}
