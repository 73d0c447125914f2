import { whole } from '../../data/index.js';
import type { RolloutOptions, RolloutStatus } from '../../rollout/index.js';
import type { Authorship, VersionSelector } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { time } from '../output/format.js';
import { describeRollout, describeState } from '../output/rollout.js';
import { table } from '../output/table.js';
import { collect } from '../pages.js';
import { UsageError } from '../usage-error.js';

interface StartOptions extends Omit<RolloutOptions, 'version' | 'versions' | 'auto'>, Authorship {
  version?: VersionSelector[];
  autoPromote: boolean;
  autoRollback: boolean;
  force?: boolean;
}

export async function start(
  cli: Cli,
  name: string,
  challengers: VersionSelector[],
  options: StartOptions,
): Promise<void> {
  const { share, metric, guardrails, feedbackWindow, maxUnits, maxDays, force, note } = options;
  const versions = [...challengers, ...(options.version ?? [])];
  if (versions.length === 0) throw new UsageError('Name the version to try, as in `cuecard rollout start grader 2`.');
  const auto = { promote: options.autoPromote, rollback: options.autoRollback };
  const plan = { versions, share, metric, guardrails, feedbackWindow, maxUnits, maxDays, auto };
  report(cli, await (await cli.engine()).rollouts.start(name, { ...plan, force, note }));
}

export async function status(cli: Cli, name: string | undefined, { id }: { id?: string }): Promise<void> {
  if (name === undefined && id !== undefined) throw new UsageError("--id needs the prompt's name too.");
  const { rollouts } = await cli.engine();
  if (name !== undefined) return report(cli, await rollouts.status(name, { id }));

  const all = await collect((page) => rollouts.list(page));
  cli.result(all, () => {
    if (all.length === 0) return 'No rollouts. `cuecard rollout start` begins one.';
    return table(all, [
      { title: 'PROMPT', cell: (rollout) => rollout.name },
      { title: 'VERSIONS', cell: ({ arms }) => arms.map(({ version }) => version).join(' vs ') },
      { title: 'STATE', cell: describeState },
      { title: 'METRIC', cell: ({ metric }) => metric },
      { title: 'UNITS', cell: ({ units }) => whole(units), align: 'right' },
      { title: 'STARTED', cell: ({ startedAt }) => time(startedAt) },
      { title: 'ID', cell: (rollout) => rollout.id },
    ]);
  });
}

export async function share(cli: Cli, name: string, fraction: number, { note }: Authorship): Promise<void> {
  report(cli, await (await cli.engine()).rollouts.share(name, fraction, { note }));
}

export async function stop(cli: Cli, name: string, { note }: Authorship): Promise<void> {
  report(cli, await (await cli.engine()).rollouts.stop(name, { note }));
}

function report(cli: Cli, rollout: RolloutStatus): void {
  cli.result(rollout, () => describeRollout(rollout));
}
