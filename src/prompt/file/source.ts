import { InputError } from '../../core/index.js';
import type { Position } from '../../template/index.js';

/** A fault at one place in a prompt file or a file of agents. */
export class PromptFileError extends InputError {
  override readonly name: string = 'PromptFileError';
  readonly path: string;
  readonly line: number;
  readonly column: number;
  /** The message without its place. */
  readonly reason: string;

  constructor(reason: string, { path, line, column, cause }: Position & { path: string; cause?: unknown }) {
    super(`${path}:${line}:${column}: ${reason}`, { code: 'invalid_prompt_file', cause });
    this.path = path;
    this.line = line;
    this.column = column;
    this.reason = reason;
  }
}

/** A file's text as it would be with no byte-order mark and LF line endings. */
export function normalizeText(text: string): string {
  return text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
}

function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** A position within a part of a file, as a position in the file. */
export function positionInFile(origin: Position, { line, column }: Position): Position {
  return { line: origin.line + line - 1, column: line === 1 ? origin.column + column - 1 : column };
}

interface Sections {
  /** The YAML, after as many blank lines as keep its line numbers those of the file. */
  frontMatter: string | undefined;
  body: string;
  bodyStart: Position;
}

/** The first line that is neither blank nor a comment. */
const FIRST_LINE = /^(?!#|[ \t]*$).*$/m;
const BEGINS_FRONT_MATTER = /^\s*(---|[{#]|["']?[a-z][\w.-]*["']?:)/;

/** Splits normalized text. As in Dotprompt, `#` lines may precede the front matter, and a body after it is trimmed. */
export function splitSections(text: string, path: string): Sections {
  const first = FIRST_LINE.exec(text);
  const plain = { frontMatter: undefined, body: text, bodyStart: { line: 1, column: 1 } };
  if (!first || !/^---[ \t]*$/.test(first[0])) return plain;

  const start = first.index + first[0].length;
  const opening = positionAt(text, first.index);
  const closing = /\n---[ \t]*(?:\n|$)/.exec(text.slice(start));
  // A Markdown heading above a rule, and prose below it.
  const isProse = !closing || !BEGINS_FRONT_MATTER.test(FIRST_LINE.exec(text.slice(start))?.[0] ?? '');
  if (isProse && text.slice(0, first.index).includes('#')) return plain;
  if (!closing) {
    throw new PromptFileError('The front matter is never closed. End it with a line of "---".', { path, ...opening });
  }
  const rest = text.slice(start + closing.index + closing[0].length).trimStart();
  return {
    frontMatter: '\n'.repeat(opening.line - 1) + text.slice(start, start + closing.index + 1),
    body: rest.trimEnd(),
    bodyStart: positionAt(text, text.length - rest.length),
  };
}
