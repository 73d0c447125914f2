import { createRequire } from 'node:module';
import { dim, join, mapText, paint, type Text } from './text.js';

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
