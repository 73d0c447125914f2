import { InputError } from '../core/index.js';

/** The rows of a data file. */
export interface Table {
  /** As the header spells them, without the spaces around them. Look one up with `findColumn`. */
  columns: string[];
  rows: TableRow[];
  /** Set when the cells were separated text, and so are all strings. */
  delimiter?: string;
}

export interface TableRow {
  /** The line on which it starts. A JSON document's rows have none. */
  line?: number;
  /** By column. Look them up as own properties. */
  cells: Record<string, unknown>;
}

/** A column's name without what people vary freely: letter case, spaces, hyphens and underscores. */
export function columnKey(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_\u200B\uFEFF-]/g, '');
}

/** The column that is spelt `name`, or else the only one that reads the same: `Output A` for `output_a`. */
export function findColumn(columns: readonly string[], name: string): string | undefined {
  if (columns.includes(name)) return name;
  const key = columnKey(name);
  const [column, rival] = columns.filter((candidate) => columnKey(candidate) === key);
  if (rival !== undefined) {
    throw new InputError(`The columns "${column}" and "${rival}" could both be "${name}". Rename one of them.`);
  }
  return column;
}
