import { createRequire } from 'node:module';
import type { Writable } from 'node:stream';

export type Terminal = Writable & { isTTY?: boolean; columns?: number; hasColors?(): boolean };

/**
 * What a command prints. Every string in it is data: control characters are made visible when it is painted, so a
 * stored prompt or a model's reply can never command the terminal. Only `Styled` makes an escape sequence.
 */
export type Text = string | number | Styled | readonly Text[] | false | null | undefined;

interface Styled {
  codes: readonly [on: number, off: number];
  text: Text;
}

type Style = (...text: Text[]) => Text;

function style(on: number, off: number): Style {
  return (...text) => ({ codes: [on, off], text });
}

export const bold = style(1, 22);
export const dim = style(2, 22);
export const red = style(31, 39);
export const green = style(32, 39);
export const yellow = style(33, 39);
export const cyan = style(36, 39);

/** Controls other than tab and line ends, and the marks that reorder the text around them. */
const UNSAFE = /\r(?!\n)|[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Writes unsafe characters as JSON would. */
export function visible(text: string): string {
  return text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** JSON that parses to the same value, and that is safe to show. */
export function safeJson(data: unknown, indent?: number): string {
  return visible(JSON.stringify(data ?? null, null, indent));
}

export function paint(text: Text, colour = false): string {
  if (text == null || text === false) return '';
  if (typeof text !== 'object') return visible(String(text));
  if (!('codes' in text)) return text.map((part) => paint(part, colour)).join('');
  const inner = paint(text.text, colour);
  return colour && inner ? `\x1b[${text.codes[0]}m${inner}\x1b[${text.codes[1]}m` : inner;
}

/** Applies `change` to each string, and keeps the styles. */
function mapText(text: Text, change: (part: string) => string): Text {
  if (typeof text === 'string') return change(text);
  if (!text || typeof text !== 'object') return text;
  return 'codes' in text ? { ...text, text: mapText(text.text, change) } : text.map((part) => mapText(part, change));
}

/** Leaves out the parts that are `false`, null or undefined. */
export function join(parts: readonly Text[], separator: string): Text {
  const present = parts.filter((part) => part != null && part !== false);
  return present.map((part, index) => (index === 0 ? part : [separator, part]));
}

export function lines(...parts: Text[]): Text {
  return join(parts, '\n');
}

export function paragraphs(...parts: Text[]): Text {
  return join(parts, '\n\n');
}

export function indent(text: Text, margin = '  '): Text {
  return [margin, hang(text, margin)];
}

/** Indents every line but the first. */
export function hang(text: Text, margin: string): Text {
  return mapText(text, (part) => part.replaceAll('\n', `\n${margin}`));
}

const require = createRequire(import.meta.url);

export interface Column<Row> {
  title: string;
  cell(row: Row): Text;
  align?: 'right';
  /** Left out when no row has anything in it. */
  optional?: boolean;
}

const GAP = '  ';

/** A header, then one line for each row. */
export function table<Row>(rows: readonly Row[], columns: readonly Column<NoInfer<Row>>[]): Text {
  const shown = columns.filter(({ optional, cell }) => !optional || rows.some((row) => paint(cell(row)) !== ''));
  return grid(
    [shown.map(({ title }) => dim(title)), ...rows.map((row) => shown.map(({ cell }) => cell(row)))],
    shown.map(({ align }) => align),
  );
}

/** Names and their values, without those that have none. */
export function facts(entries: readonly (readonly [name: string, value: Text])[]): Text {
  return grid(entries.filter(([, value]) => paint(value) !== '').map(([name, value]) => [dim(name), value]));
}

/** Lines up cells by their width on a terminal. A cell is one line, whatever it held. */
export function grid(rows: readonly (readonly Text[])[], aligns: readonly ('right' | undefined)[] = []): Text {
  const widths: number[] = [];
  const measured = rows.map((row) =>
    row.map((cell, column) => {
      const text = mapText(cell, oneLine);
      const width = widthOf(paint(text));
      widths[column] = Math.max(widths[column] ?? 0, width);
      return { text, width };
    }),
  );
  const line = (cells: (typeof measured)[number]): Text => {
    const last = cells.findLastIndex(({ width }) => width > 0);
    return cells.slice(0, last + 1).map(({ text, width }, column) => {
      const padding = ' '.repeat((widths[column] ?? 0) - width);
      return [column > 0 && GAP, aligns[column] === 'right' ? [padding, text] : [text, column < last && padding]];
    });
  };
  return join(measured.map(line), '\n');
}

function oneLine(text: string): string {
  return text.replace(/(\r?\n|\t)+/g, ' ');
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  // Its Unicode tables take longer to load than most commands take to run.
  const { default: stringWidth }: typeof import('string-width') = require('string-width');
  return stringWidth(text);
}
