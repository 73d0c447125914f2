import type { PromptSummary } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { bindingOf, pairs, time, UNKNOWN } from '../output/format.js';
import { table } from '../output/table.js';
import { join, red, type Text, yellow } from '../output/text.js';
import { collect } from '../pages.js';

export async function list(cli: Cli, words: string[], { folder }: { folder?: string }): Promise<void> {
  const store = await cli.store({ missing: 'empty' });
  const search = words.join(' ') || undefined;
  const prompts = await collect((page) => store.prompts.list({ ...page, search, folder }));
  if (cli.storeIsMissing) cli.warn(cli.noStoreMessage);
  cli.result(prompts, () => {
    if (prompts.length === 0) return search || folder ? 'No prompt matches.' : 'No prompts. `cuecard push` saves some.';
    return table(prompts, [
      { title: 'NAME', cell: ({ name }) => name },
      { title: 'LIVE', cell: ({ live }) => live ?? UNKNOWN, align: 'right' },
      { title: 'LATEST', cell: ({ latest }) => latest, align: 'right' },
      { title: 'LABELS', cell: ({ labels }) => pairs(labels), optional: true },
      { title: 'BOUND TO', cell: ({ bind }) => bindingOf(bind), optional: true },
      { title: 'UPDATED', cell: ({ updatedAt }) => time(updatedAt) },
      { title: 'NOTES', cell: notesOn, optional: true },
    ]);
  });
}

function notesOn({ rollout, retired, hiddenVersion, problem }: PromptSummary): Text {
  return join(
    [
      rollout && 'rollout running',
      retired && 'retired',
      hiddenVersion && yellow(`the production label hides seeded version ${hiddenVersion}`),
      problem && red(`malformed ${problem.column}`),
    ],
    '; ',
  );
}
