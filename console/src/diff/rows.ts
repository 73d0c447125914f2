import { diffArrays } from 'diff';

export interface Line {
  number: number;
  text: string;
}

export interface Row {
  changed: boolean;
  before?: Line;
  after?: Line;
}

/** Rows that are shown together, or folded away together. */
export interface Stretch {
  folded: boolean;
  rows: Row[];
}

const CONTEXT = 3;
const MOST_EDITS = 2000;
/** Changed rows past this many wait behind a fold, so that a rewritten prompt opens at once. */
const MOST_SHOWN = 400;

/** Two texts side by side, with long unchanged stretches folded. */
export function stretchesOf(before: string, after: string): Stretch[] {
  const rows = rowsOf(before ? before.split('\n') : [], after ? after.split('\n') : []);
  const stretches: Stretch[] = [];
  let shown = 0;
  for (const [index, row] of rows.entries()) {
    const near = rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(({ changed }) => changed);
    const folded = !near || ++shown > MOST_SHOWN;
    if (stretches.at(-1)?.folded !== folded) stretches.push({ folded, rows: [] });
    stretches.at(-1)?.rows.push(row);
  }
  return stretches;
}

function rowsOf(before: string[], after: string[]): Row[] {
  // Texts that have little in common are shown as replaced whole.
  const parts = diffArrays(before, after, { maxEditLength: MOST_EDITS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  const rows: Row[] = [];
  const numbers = { before: 0, after: 0 };
  /** The first row whose removed line has no added one beside it yet. */
  let open = 0;
  for (const { value, added, removed } of parts) {
    for (const text of value) {
      const line = (side: keyof typeof numbers): Line => ({ number: ++numbers[side], text });
      if (removed) rows.push({ changed: true, before: line('before') });
      else if (!added) open = rows.push({ changed: false, before: line('before'), after: line('after') });
      else {
        rows[open] = { ...rows[open], changed: true, after: line('after') };
        open++;
      }
    }
  }
  return rows;
}
