import { existsSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { servedVersion } from '../../catalog/index.js';
import { count } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import { readPromptFiles } from '../../files/index.js';
import { type OutdatedPartial, outdatedPartials, type PartialLookup } from '../../prompt/index.js';
import type { PushOptions, PushResult } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { refOf } from '../output/format.js';
import { describeMove } from '../output/labels.js';
import { grid } from '../output/table.js';
import { dim, green, join as joinText, paragraphs, red, type Text, yellow } from '../output/text.js';

type Outdated = OutdatedPartial & { prompt: string };

export async function push(cli: Cli, paths: string[], options: PushOptions): Promise<void> {
  const { label, note, release, dryRun, prune, force, source = sourceOf(paths) } = options;
  // A store is made only once the files are known to be sound.
  const open = (): Promise<Cuecard> => cli.engine({ missing: dryRun ? 'empty' : 'create' });
  const existing = cli.storeIsMissing ? undefined : await open();
  const files = await readPromptFiles(paths, existing?.catalog.prompts);
  const cuecard = existing ?? (await open());
  const result = await cuecard.prompts.push(files, { label, note, release, dryRun, prune, force, source });
  const outdated = dryRun ? [] : findOutdated(cuecard, result);

  cli.result({ ...result, outdated }, () => paragraphs(describePush(result), ...advise(cuecard, result, label)));
  for (const { prompt, name, pinned, current } of outdated) {
    cli.warn(`${prompt} is live with ${name}@${pinned}, and that partial is now at version ${current}.`);
  }
}

/** The same in every checkout of one repository, and different in another that shares the store. */
export function sourceOf(paths: readonly string[]): string {
  const named = paths.map((path) => {
    const repository = repositoryAround(resolve(path));
    return (repository ? relative(dirname(repository), path) : resolve(path)).replaceAll(sep, '/');
  });
  return [...new Set(named)].sort().join(', ');
}

function repositoryAround(path: string): string | undefined {
  if (existsSync(join(path, '.git'))) return path;
  return path === dirname(path) ? undefined : repositoryAround(dirname(path));
}

/** The live prompts that still hold an older text of a partial in this push. */
function findOutdated({ catalog }: Cuecard, { prompts }: PushResult): Outdated[] {
  const pushed = new Set(prompts.map(({ name }) => name));
  const newest: PartialLookup = (name) => catalog.prompts.get(name)?.versions.findLast(({ active }) => active);
  return [...catalog.prompts.values()]
    .flatMap((entry) => servedVersion(catalog, entry) ?? [])
    .flatMap((live) => outdatedPartials(live, newest).map((pin) => ({ prompt: refOf(live), ...pin })))
    .filter(({ name }) => pushed.has(name));
}

export function describePush({ prompts, agents, labels, pruned }: PushResult): Text {
  const changed = [
    ...prompts.filter(({ created }) => created).map((prompt) => [green('saved'), refOf(prompt)]),
    ...agents
      .filter(({ change }) => change !== 'unchanged')
      .map(({ id, change }) => [change === 'held' ? yellow('held back') : green(change), `agent ${id}`]),
    ...labels.map((move) => [green('labelled'), describeMove(move)]),
    ...pruned.map((name) => [red('retired'), name]),
  ];
  const samePrompts = prompts.filter(({ created }) => !created).length;
  const sameAgents = agents.filter(({ change }) => change === 'unchanged').length;
  const same = joinText(
    [samePrompts > 0 && count(samePrompts, 'prompt'), sameAgents > 0 && count(sameAgents, 'agent')],
    ', ',
  );
  return grid(samePrompts + sameAgents > 0 ? [...changed, [dim('unchanged'), dim(same)]] : changed);
}

function advise({ catalog }: Cuecard, { prompts, release, dryRun }: PushResult, label?: string): Text[] {
  if (dryRun) return ['Dry run: nothing was changed.'];
  const waiting = prompts.filter(
    ({ name, version, created }) => created && catalog.prompts.get(name)?.labels.production !== version,
  );
  return [
    label === undefined &&
      waiting.length > 0 &&
      `Not live yet: ${waiting.map(refOf).join(', ')}. Use \`cuecard promote\` or \`cuecard rollout start\`.`,
    release !== null && dim(`To undo: cuecard rollback --release ${release}`),
  ];
}
