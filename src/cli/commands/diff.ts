import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { diffVersions } from '../../prompt/index.js';
import { addCommand } from '../add-command.js';
import type { Cli } from '../cli.js';
import { refOf } from '../output/format.js';
import { green, lines, paragraphs, red } from '../output/text.js';
import { isPromptFile, versionOf } from '../refs.js';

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

      const { describeChange } = await import('../output/diff.js');
      cli.failed = exitCode === true && changes.length > 0;
      cli.result({ from, to, changes }, () => {
        if (changes.length === 0) return `${from} and ${to} are the same.`;
        return paragraphs(lines(red(`--- ${from}`), green(`+++ ${to}`)), ...changes.map(describeChange));
      });
    });
}
