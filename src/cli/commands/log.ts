import { isSeeded } from '../../catalog/index.js';
import { NotFoundError } from '../../core/index.js';
import type { LogEntry, PromptStore } from '../../store/index.js';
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

/** SQL inserts a version without a word in the log, but the row says when. */
type Change = Omit<LogEntry, 'id' | 'action'> & { action: LogEntry['action'] | 'seed' };

export async function log(cli: Cli, name: string | undefined, { agent, release, limit }: LogOptions): Promise<void> {
  const { prompts } = await cli.store();
  const logged = await collect((page) => prompts.log({ ...page, name, agent, release }), limit);
  const seeded = name === undefined ? [] : await seedsOf(prompts, name, logged);
  const entries = (agent ?? release) === undefined ? merge(logged, seeded).slice(0, limit) : logged;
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

async function seedsOf(prompts: PromptStore, name: string, logged: readonly Change[]): Promise<Change[]> {
  const entry = await prompts.get(name).catch((error: unknown) => {
    // A mistyped name is an error, not an empty log. A prompt that SQL has deleted still has its log.
    if (logged.length === 0 || !(error instanceof NotFoundError)) throw error;
  });
  return (entry?.versions ?? [])
    .filter(isSeeded)
    .map(({ createdAt, version }) => ({ at: createdAt, actor: 'SQL', action: 'seed', name, version }));
}

/** Newest first. The log keeps its own order, which the clocks of several machines may contradict. */
function merge(logged: readonly Change[], seeded: readonly Change[]): Change[] {
  const merged = [...logged];
  for (const seed of seeded) {
    const place = merged.findIndex(({ at }) => at <= seed.at);
    merged.splice(place < 0 ? merged.length : place, 0, seed);
  }
  return merged;
}

function describeEntry({ action, label, version, previous, forced }: Change): Text {
  const between = action.startsWith('rollout-') ? ' vs ' : ' → ';
  const move = join([previous !== undefined && `v${previous}`, version !== undefined && `v${version}`], between);
  return join([action, label, (version ?? previous) !== undefined && move, forced && yellow('(forced)')], ' ');
}
