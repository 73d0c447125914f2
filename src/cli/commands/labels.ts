import type { MovePreview } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { describeMove } from '../output/labels.js';
import { lines, red, type Text } from '../output/text.js';
import { UsageError } from '../usage-error.js';

interface MoveOptions {
  label?: string;
  note?: string;
  expect?: number;
  force?: boolean;
  dryRun?: boolean;
  release?: string;
}

export async function promote(cli: Cli, name: string, version: number | 'latest', options: MoveOptions): Promise<void> {
  const { label, note, force, expect: expectedVersion, dryRun } = options;
  const { prompts } = await cli.engine();
  if (!dryRun) {
    const move = await prompts.promote(name, version, { label, note, force, expectedVersion });
    return cli.result(move, () => describeMove(move));
  }
  const preview = await prompts.previewPromotion(name, version, { label });
  cli.failed = preview.risks.length > 0 && !force;
  cli.result(preview, () => describePreview(preview));
}

function describePreview({ risks = [], ...preview }: MovePreview & { risks?: string[] }): Text {
  return lines(
    describeMove(preview),
    ...risks.map((risk) => [red('unsafe: '), risk]),
    preview.endsRollout && 'This would end the running rollout.',
    'Dry run: nothing was changed.',
  );
}

export async function rollback(cli: Cli, name: string | undefined, options: MoveOptions): Promise<void> {
  const { label, note, force, expect: expectedVersion, release, dryRun } = options;
  if (name !== undefined && release === undefined) {
    const { prompts } = await cli.engine();
    if (dryRun) {
      const preview = await prompts.previewRollback(name, { label, expectedVersion });
      return cli.result(preview, () => describePreview(preview));
    }
    const move = await prompts.rollback(name, { label, note, expectedVersion });
    return cli.result(move, () => describeMove(move));
  }
  if (name !== undefined || release === undefined) throw new UsageError("Give either a prompt's name or --release.");

  const undone = await (await cli.engine()).prompts.rollbackRelease(release, { note, force });
  cli.result(undone, () =>
    lines(
      ...undone.labels.map(describeMove),
      ...undone.agents.map((id) => `The agent ${id} is as it was before.`),
      undone.release === null ? 'Nothing was left to undo.' : `Undid release ${release}, as release ${undone.release}.`,
    ),
  );
}

export async function unlabel(cli: Cli, name: string, label: string, { note }: MoveOptions): Promise<void> {
  const move = await (await cli.engine()).prompts.removeLabel(name, label, { note });
  cli.result(move, () => describeMove(move));
}
