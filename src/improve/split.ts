// Which rows are held out. A row's side follows from what it asks, and not from the seed or its place in the data. So a
// row keeps its side when the data grows or the prompt changes. It may change sides when its group does: see history.ts.
import { groupBy, own } from '../data/index.js';
import { hashToUnit, sortedBy } from './random.js';

const HELD_OUT_SHARE = 0.4;

export interface Splittable {
  /** What the row asks, as `questionOf` gives it. */
  question: string;
  /** Its value in the `groupBy` column. */
  group?: string;
}

/** Rows that are not independent of each other. They stay on one side, and count once in the verdict. */
export interface Item<Case> {
  /** From 0 up to 1. It decides the side. */
  hash: number;
  /** Without duplicates. */
  rows: Case[];
}

/** A value as one text, in which letter case, spacing and the order of an object's keys do not count. */
export function questionOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) {
    return String(value ?? '')
      .normalize('NFKC')
      .toLowerCase()
      .replace(/\s+/g, '');
  }
  const keys = Array.isArray(value) ? Object.keys(value) : Object.keys(value).sort();
  return keys
    .map((key) => questionOf(own(value, key)))
    .filter(Boolean)
    .join(' ');
}

/** Names a row, whatever its group, without holding any of its text. */
export function hashOf({ question }: Splittable): number {
  return hashToUnit(`row ${question}`);
}

/** Both sides are in the order of their hashes, so any first part of one is a fair sample of it. */
export function splitRows<Case extends Splittable>(rows: readonly Case[]): Record<'search' | 'heldOut', Item<Case>[]> {
  const items = sortedBy(toItems(rows), ({ hash }) => hash);
  return {
    heldOut: items.filter(({ hash }) => hash < HELD_OUT_SHARE),
    search: items.filter(({ hash }) => hash >= HELD_OUT_SHARE),
  };
}

/** Union-find: a duplicate in two groups joins them. An item is named by its least group, or else by its question. */
function toItems<Case extends Splittable>(rows: readonly Case[]): Item<Case>[] {
  const parents = new Map<string, string>();
  function rootOf(name: string): string {
    const path: string[] = [];
    for (let parent = parents.get(name); parent !== undefined; parent = parents.get(name)) {
      path.push(name);
      name = parent;
    }
    for (const step of path) parents.set(step, name);
    return name;
  }

  for (const { question, group } of rows) {
    if (!group) continue;
    const [least, other] = [rootOf(`group ${group}`), rootOf(`row ${question}`)].sort() as [string, string];
    if (least !== other) parents.set(other, least);
  }
  return Array.from(
    groupBy(rows, ({ question }) => rootOf(`row ${question}`)),
    ([name, members]) => ({
      hash: hashToUnit(name),
      rows: Array.from(groupBy(members, ({ question }) => question).values(), ([first]) => first),
    }),
  );
}

/** At most `mostRows` rows, from as many items as possible, since it is items that count. */
export function takeRows<Case>(items: readonly Item<Case>[], mostRows: number): Item<Case>[] {
  const taken = items.slice(0, mostRows);
  const each = Math.floor(mostRows / taken.length);
  return taken.map(({ hash, rows }) => ({ hash, rows: rows.slice(0, each) }));
}
