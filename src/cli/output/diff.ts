import { structuredPatch } from 'diff';
import type { FieldChange } from '../../prompt/index.js';
import { bold, cyan, green, join, lines, red, type Text } from './text.js';

/** A line diff takes time by the square of the changes. Past this many, the two texts are shown whole. */
const MAX_EDITS = 2000;

export function describeChange({ field, before, after }: FieldChange): Text {
  const ended = (text: string): string => text && `${text}\n`;
  const patch = structuredPatch('', '', ended(before), ended(after), '', '', { context: 3, maxEditLength: MAX_EDITS });
  const changed = patch
    ? patch.hunks.flatMap((hunk) => [
        `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
        ...hunk.lines,
      ])
    : [before, after].flatMap((text, side) => text.split('\n').map((line) => (side === 0 ? '-' : '+') + line));
  return lines(bold(field), join(changed.map(colour), '\n'));
}

function colour(line: string): Text {
  if (line.startsWith('+')) return green(line);
  if (line.startsWith('-')) return red(line);
  return line.startsWith('@') ? cyan(line) : line;
}
