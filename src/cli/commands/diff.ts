import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { structuredPatch } from 'diff';
import { diffVersions, type FieldChange } from '../../prompt/index.js';
import { addCommand } from '../add-command.js';
import type { Cli } from '../cli.js';
import { refOf } from '../output/format.js';
import { bold, cyan, green, join, lines, paragraphs, red, type Text } from '../output/text.js';
import { isPromptFile, versionOf } from '../refs.js';

/** A line diff takes time by the square of the changes. Past this many, the two texts are shown whole. */
const MAX_EDITS = 2000;

export function addDiffCommand(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'diff <ref> <other>', {
    summary: 'Compare two versions, field by field',
    examples: ['cuecard diff grader@1 grader@2', 'cuecard diff grader prompts/grader.prompt --exit-code'],
  })
    .option('--exit-code', 'Exit with 1 if they differ')
    .action(async (ref, other, { exitCode }) => {
      const cuecard = await cli.engine({ missing: isPromptFile(ref) && isPromptFile(other) ? 'empty' : 'refuse' });
      const before = await versionOf(cuecard, ref);
      const after = await versionOf(cuecard, other);
      const changes = diffVersions(before, after);
      const from = before.version === 0 ? ref : refOf(before);
      const to = after.version === 0 ? other : refOf(after);

      cli.failed = exitCode === true && changes.length > 0;
      cli.result({ from, to, changes }, () => {
        if (changes.length === 0) return `${from} and ${to} are the same.`;
        return paragraphs(lines(red(`--- ${from}`), green(`+++ ${to}`)), ...changes.map(describeChange));
      });
    });
}

function describeChange({ field, before, after }: FieldChange): Text {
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
