import type { Authorship, MovePreview, ReleaseRequest, VersionSelector } from '../../store/index.js';
import { type Cli, UsageError } from '../cli.js';
import { DRY_RUN, describeMove, refOf, time } from '../output/format.js';
import { describeSafety } from '../output/safety.js';
import { bold, lines, type Text } from '../output/text.js';
import { collect } from '../pages.js';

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
    return cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
  }
  const preview = await prompts.previewPromotion(name, version, { label });
  cli.failed = preview.risks.length > 0 && !force;
  cli.result(preview, () => describePreview(preview));
}

function describePreview(preview: MovePreview): Text {
  return lines(
    describeMove(preview),
    describeSafety(preview.safety),
    preview.endsRollout && 'This would end the running rollout.',
    DRY_RUN,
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
    return cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
  }
  if (name !== undefined || release === undefined) throw new UsageError("Give either a prompt's name or --release.");

  const undone = await (await cli.engine()).prompts.rollbackRelease(release, { note, force });
  cli.result(undone, () =>
    lines(
      ...undone.labels.map(describeMove),
      ...undone.agents.map((id) => `The agent ${id} is as it was before.`),
      undone.release !== null && describeSafety(undone.safety),
      undone.release === null ? 'Nothing was left to undo.' : `Undid release ${release}, as release ${undone.release}.`,
    ),
  );
}

export async function unlabel(cli: Cli, name: string, label: string, { note, force }: MoveOptions): Promise<void> {
  const move = await (await cli.engine()).prompts.removeLabel(name, label, { note, force });
  cli.result(move, () => lines(describeMove(move), describeSafety(move.safety)));
}

type Handler = (cli: Cli, name: string, version: VersionSelector, options: MoveOptions) => Promise<void>;

function handlerFor(change: 'activate' | 'deactivate'): Handler {
  return async (cli, name, version, { note, force }) => {
    const changed = await (await cli.engine()).prompts[change](name, version, { note, force });
    cli.result(changed, () => [bold(refOf(changed)), changed.active ? ' is active.' : ' is inactive.']);
  };
}

export const activate: Handler = handlerFor('activate');
export const deactivate: Handler = handlerFor('deactivate');

export async function listRequests(cli: Cli, { all }: { all?: boolean }): Promise<void> {
  const { prompts } = await cli.store();
  const requests = await collect((page) => prompts.releaseRequests({ ...page, state: all ? undefined : 'open' }));
  cli.list(requests, 'Nobody is waiting for a release.', [
    { title: 'ID', cell: ({ id }) => id },
    { title: 'VERSION', cell: refOf },
    { title: 'STATE', cell: ({ state }) => state },
    { title: 'ASKED', cell: ({ requestedAt }) => time(requestedAt) },
    { title: 'BY', cell: ({ requestedBy }) => requestedBy },
    { title: 'WHY', cell: ({ note }) => note, optional: true },
  ]);
}

export async function openRequest(
  cli: Cli,
  name: string,
  version: VersionSelector,
  { note }: Authorship,
): Promise<void> {
  printRequest(cli, await (await cli.engine()).prompts.requestRelease(name, version, { note }));
}

export async function approveRequest(
  cli: Cli,
  id: string,
  { note, force }: Authorship & { force?: boolean },
): Promise<void> {
  printRequest(cli, await (await cli.engine()).prompts.approveRelease(id, { note, force }));
}

export async function declineRequest(cli: Cli, id: string, { note }: Authorship): Promise<void> {
  printRequest(cli, await (await cli.engine()).prompts.declineRelease(id, { note }));
}

function printRequest(cli: Cli, request: ReleaseRequest): void {
  cli.result(request, () => [`Request ${request.id}, to release `, bold(refOf(request)), `, is ${request.state}.`]);
}
