import type { LogEntry } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { time } from '../output/format.js';
import { table } from '../output/table.js';
import { join, type Text, yellow } from '../output/text.js';
import { collect } from '../pages.js';

interface LogOptions {
  agent?: string;
  release?: string;
  limit?: number;
}

export async function log(cli: Cli, name: string | undefined, { agent, release, limit }: LogOptions): Promise<void> {
  const { prompts } = await cli.store();
  const entries = await collect((page) => prompts.log({ ...page, name, agent, release }), limit);
  // A mistyped name is an error, not an empty log.
  if (name !== undefined && entries.length === 0) await prompts.get(name);
  cli.result(entries, () => {
    if (entries.length === 0) return 'No change is logged.';
    return table(entries, [
      { title: 'WHEN', cell: ({ at }) => time(at) },
      { title: 'WHO', cell: ({ actor }) => actor },
      {
        title: 'SUBJECT',
        cell: (entry) => name === undefined && (entry.name ?? `agent ${entry.agent}`),
        optional: true,
      },
      { title: 'CHANGE', cell: describeEntry },
      { title: 'RELEASE', cell: (entry) => entry.release, optional: true },
      { title: 'WHY', cell: ({ note }) => note, optional: true },
    ]);
  });
}

function describeEntry({ action, label, version, previous, forced }: LogEntry): Text {
  const between = action.startsWith('rollout-') ? ' vs ' : ' → ';
  const move = join([previous !== undefined && `v${previous}`, version !== undefined && `v${version}`], between);
  return join([action, label, (version ?? previous) !== undefined && move, forced && yellow('(forced)')], ' ');
}
