import { diffIndices } from 'node-diff3';

export type Side = 'mine' | 'theirs';
export type Preference = Side | 'both';
/** Two edits, and what they both began from. */
export type Sides<T> = Record<Side | 'base', T>;

/** One side put `lines` in place of the base's lines from `start` up to `end`. */
interface Edit {
  side: Side;
  start: number;
  end: number;
  lines: string[];
}

/** Edits of the same lines, or insertions between the same two. */
interface Region {
  start: number;
  end: number;
  edits: Edit[];
}

/** Applies both sides' edits. Unlike in diff3, edits of neighbouring lines do not clash. `choose` settles those that do. */
export function mergeLines(sides: Sides<string[]>, choose: () => Preference): string[] {
  const { base } = sides;
  const pieces: string[][] = [];
  let done = 0;
  for (const region of regionsOf(sides)) {
    const kept = clashes(base, region) ? choose() : region.edits[0]?.side;
    pieces.push(base.slice(done, region.start));
    if (kept === 'both')
      pieces.push(...[...editsBy('theirs', region), ...editsBy('mine', region)].map((it) => it.lines));
    else if (kept) pieces.push(applied(base, region, kept));
    done = region.end;
  }
  return [...pieces, base.slice(done)].flat();
}

function regionsOf(sides: Sides<string[]>): Region[] {
  const edits = [...editsOf(sides, 'theirs'), ...editsOf(sides, 'mine')];
  const overlapping = joinWhere(
    edits
      .sort((a, b) => a.start - b.start || a.end - b.end)
      .map((it) => ({ start: it.start, end: it.end, edits: [it] })),
    (last, next) => next.start < last.end || next.end === last.start,
  );
  // A passage that both rewrote is one clash, so that keeping both does not interleave its lines.
  return joinWhere(
    overlapping,
    (last, next) => last.end === next.start && clashes(sides.base, last) && clashes(sides.base, next),
  );
}

function joinWhere(regions: Region[], belongs: (last: Region, next: Region) => boolean): Region[] {
  const joined: Region[] = [];
  for (const next of regions) {
    const last = joined.at(-1);
    if (last && belongs(last, next)) {
      last.end = Math.max(last.end, next.end);
      last.edits.push(...next.edits);
    } else joined.push(next);
  }
  return joined;
}

function editsOf({ base, ...sides }: Sides<string[]>, side: Side): Edit[] {
  const edited = sides[side];
  // With the common ends set aside, a new section stays one edit even if some of its lines occur nearby.
  const shortest = Math.min(base.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < shortest && base[head] === edited[head]) head++;
  while (head + tail < shortest && base.at(-1 - tail) === edited.at(-1 - tail)) tail++;
  const middle = (all: string[]): string[] => all.slice(head, all.length - tail);

  return diffIndices(middle(base), middle(edited)).flatMap(({ buffer1: [offset, length], buffer2Content: lines }) => {
    const start = head + offset;
    if (lines.length !== length) return { side, start, end: start + length, lines };
    return lines.map((line, index) => ({ side, start: start + index, end: start + index + 1, lines: [line] }));
  });
}

function editsBy(side: Side, { edits }: Region): Edit[] {
  return edits.filter((edit) => edit.side === side);
}

function clashes(base: string[], region: Region): boolean {
  if (region.edits.length === 1) return false;
  return JSON.stringify(applied(base, region, 'mine')) !== JSON.stringify(applied(base, region, 'theirs'));
}

/** The region as one side left it. */
function applied(base: string[], region: Region, side: Side): string[] {
  const edits = editsBy(side, region);
  return [
    ...edits.flatMap(({ start, lines }, index) => [
      ...base.slice(edits[index - 1]?.end ?? region.start, start),
      ...lines,
    ]),
    ...base.slice(edits.at(-1)?.end ?? region.start, region.end),
  ];
}
