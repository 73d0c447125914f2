import type { Authorship, ReleaseRequest, VersionSelector } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { refOf, time } from '../output/format.js';
import { table } from '../output/table.js';
import { bold } from '../output/text.js';
import { collect } from '../pages.js';

export async function listRequests(cli: Cli, { all }: { all?: boolean }): Promise<void> {
  const { prompts } = await cli.store();
  const requests = await collect((page) => prompts.releaseRequests({ ...page, state: all ? undefined : 'open' }));
  cli.result(requests, () => {
    if (requests.length === 0) return 'Nobody is waiting for a release.';
    return table(requests, [
      { title: 'ID', cell: ({ id }) => id },
      { title: 'VERSION', cell: refOf },
      { title: 'STATE', cell: ({ state }) => state },
      { title: 'ASKED', cell: ({ requestedAt }) => time(requestedAt) },
      { title: 'BY', cell: ({ requestedBy }) => requestedBy },
      { title: 'WHY', cell: ({ note }) => note, optional: true },
    ]);
  });
}

export async function openRequest(
  cli: Cli,
  name: string,
  version: VersionSelector,
  { note }: Authorship,
): Promise<void> {
  report(cli, await (await cli.engine()).prompts.requestRelease(name, version, { note }));
}

export async function approveRequest(
  cli: Cli,
  id: string,
  { note, force }: Authorship & { force?: boolean },
): Promise<void> {
  report(cli, await (await cli.engine()).prompts.approveRelease(id, { note, force }));
}

export async function declineRequest(cli: Cli, id: string, { note }: Authorship): Promise<void> {
  report(cli, await (await cli.engine()).prompts.declineRelease(id, { note }));
}

function report(cli: Cli, request: ReleaseRequest): void {
  cli.result(request, () => [`Request ${request.id}, to release `, bold(refOf(request)), `, is ${request.state}.`]);
}
