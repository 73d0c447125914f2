import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, relative, resolve, sep } from 'node:path';
import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import {
  applyChanges,
  emptyCatalog,
  LATEST,
  PRODUCTION,
  type PromptEntry,
  servedAgents,
  servedVersion,
  versionAt,
} from '../../catalog/index.js';
import { ConflictError, NotFoundError } from '../../core/index.js';
import { collect, count, defined, unlessEmpty } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import {
  declarePrompts,
  editedAgentFiles,
  findFiles,
  formatProblem,
  genericCallProblems,
  lintPrompts,
  readPromptFiles,
  readTextFile,
  writePromptFiles,
} from '../../files/index.js';
import {
  hashContent,
  type OutdatedPartial,
  outdatedPartials,
  type PartialLookup,
  type PromptContent,
  parsePromptFile,
  type StoredAgent,
} from '../../prompt/index.js';
import type { PushResult, Store } from '../../store/index.js';
import { addCommand, NOTE } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { fraction, milliseconds } from '../option-values.js';
import { DRY_RUN, describeMove, describeSafety, refOf } from '../output/format.js';
import { dim, green, grid, join, paragraphs, red, type Text, yellow } from '../output/text.js';

type Outdated = OutdatedPartial & { prompt: string };

export function addFileCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'push <path...>', {
    summary: 'Save .prompt files and agent definitions, all or nothing',
    details:
      'A changed file becomes a new version. Only a first version, --label or --rollout changes which one is live.',
    examples: [
      'cuecard push prompts',
      'cuecard push prompts --label production -m "Stricter rubric"',
      'cuecard push prompts --label production --prune --dry-run',
      'cuecard push prompts --rollout --metric correct',
    ],
  })
    .option('--label <label>', 'Point this label at every pushed prompt, after the safety check')
    .option('--rollout', 'Release each changed prompt as a rollout')
    .option('--shadow', 'With --rollout: give the new version copies of live calls, and no user its answers')
    .option('--share <fraction>', "With --rollout: the new version's share (default: 10%)", fraction)
    .option('--metric <name>', 'With --rollout: the signal or feedback that decides (default: valid)')
    .option(
      '--feedback-window <duration>',
      'With --rollout: how long to wait for feedback (default: 24h)',
      milliseconds,
    )
    .option('--no-hold', 'Also release what would end a running rollout, or was rolled back')
    .option(...NOTE)
    .option('--no-release', 'Change nothing that is live')
    .option('--dry-run', 'Show the plan and change nothing')
    .option('--prune', 'Retire the prompts that these paths pushed before, and whose files are gone')
    .option('--source <name>', 'What --prune knows these files by (default: their paths)')
    .option('--force', 'Override the safety check, and save names that SQL seeded')
    .action(async (paths, { shadow, share, metric, feedbackWindow, source = pushSourceOf(paths), ...options }) => {
      const { label, dryRun } = options;
      const settings = unlessEmpty(defined({ shadow, share, metric, feedbackWindow }));
      if (settings && !options.rollout)
        throw new UsageError('--shadow, --share, --metric and --feedback-window need --rollout.');
      const rollout = settings ?? options.rollout;
      // Create a store only after the files have been validated.
      const open = (): Promise<Cuecard> => cli.engine({ missing: dryRun ? 'empty' : 'create' });
      const existing = cli.storeIsMissing ? undefined : await open();
      const files = await readPromptFiles(paths, existing?.catalog.prompts);
      const cuecard = existing ?? (await open());
      const result = await cuecard.prompts.push(files, { ...options, rollout, source });
      const outdated = dryRun ? [] : await findOutdated(cuecard, result);

      cli.result({ ...result, outdated }, () =>
        paragraphs(
          describePush(result, label),
          result.labels.length + result.rollouts.length + result.safety.callers > 0 && describeSafety(result.safety),
          ...nextStepsAfter(cuecard, result, Boolean(label || rollout)),
        ),
      );
      for (const { prompt, name, pinned, current } of outdated) {
        cli.warn(`${prompt} is live with ${name}@${pinned}, and that partial's newest version is ${current}.`);
      }
    });

  addCommand(program, 'pull <dir>', {
    summary: 'Write the stored prompts and agents as files',
    details: 'By default each prompt is written at its newest active version, so pushing it changes nothing.',
    examples: ['cuecard pull prompts', 'cuecard pull live --label production'],
  })
    .option('--label <label>', 'Write the versions that have this label instead')
    .option('--force', 'Also overwrite files with edits that were never pushed')
    .action(async (dir, { label, force }) => {
      const store = await cli.store();
      const changes = await store.catalog.changes();
      const { prompts } = changes;
      const agents = servedAgents(
        applyChanges(emptyCatalog(label), { ...changes, prompts: [], environment: undefined }),
      );
      const versions = prompts.flatMap((entry) => versionAt(entry, label ?? LATEST) ?? []);
      if (label !== undefined && versions.length === 0)
        throw new NotFoundError('label', `No prompt has the label '${label}'.`);

      const pulled = new Set(versions.map(({ name }) => name));
      const entries = prompts.filter(({ name }) => pulled.has(name));
      const edited = force
        ? []
        : [
            ...(await unpushedFiles(dir, entries)),
            ...(await editedAgentFiles(dir, agents, (id) => pastDefinitions(store, id))),
          ];
      if (edited.length > 0) {
        const message = `Pulling would overwrite edits that were never pushed, in ${edited.join(', ')}.`;
        throw new ConflictError(`${message} Push them first, or add --force.`, { code: 'unpushed_edits' });
      }

      const files = await writePromptFiles(dir, withoutMalformed(cli, versions), withoutMalformed(cli, agents));
      cli.result(
        { files },
        () => `${count(files.length, 'file')} in ${dir} ${files.length === 1 ? 'is' : 'are'} up to date.`,
      );
    });

  addCommand(program, 'check [path...]', {
    summary: 'Find mistakes in prompts and bindings, or try a model',
    details: 'Checks the store, with any files given standing in for the stored prompts of their names.',
    examples: ['cuecard check prompts', 'cuecard check --strict', 'cuecard check --model openai/gpt-5.6'],
  })
    .option('--strict', 'Fail on warnings too')
    .option('--model <model>', 'Instead, try text, a schema, a stream and a tool on this model')
    .action(async (paths, { strict, model }) => {
      if (model !== undefined) {
        if (paths.length > 0 || strict)
          throw new UsageError('--model checks a model alone. Check prompts in another command.');
        return (await import('./check-model.js')).reportOnModel(cli, model);
      }

      const filesAlone = paths.length > 0 && cli.storeIsMissing;
      if (filesAlone && cli.storeIsNamed)
        cli.warn(`There is no store at ${cli.storeName}, so only the files are checked.`);
      const stored = filesAlone ? undefined : await (await cli.store()).catalog.changes();
      const problems = await lintPrompts({
        paths,
        entries: stored?.prompts,
        agents: stored?.agents,
        agentLabels: stored?.agentLabels,
      });
      if (stored) problems.push(...(await genericCallProblems(await cli.store())));

      const errors = problems.filter(({ severity }) => severity === 'error').length;
      cli.failed = strict ? problems.length > 0 : errors > 0;
      cli.result({ ok: !cli.failed, problems }, () => {
        if (problems.length === 0) return green('No problems.');
        const listed = problems.map((problem) => (problem.severity === 'error' ? red : yellow)(formatProblem(problem)));
        return paragraphs(
          join(listed, '\n'),
          `${count(errors, 'error')}, ${count(problems.length - errors, 'warning')}.`,
        );
      });
    });

  addCommand(program, 'types', {
    summary: 'Write TypeScript declarations for the stored prompts',
    examples: ['cuecard types --out src/prompts.d.ts'],
  })
    .option('-o, --out <file>', 'Write to this file (default: stdout)')
    .option('--label <label>', 'Prefer the versions that have this label (default: CUECARD_LABEL)')
    .action(async ({ out, label }) => {
      const cuecard = await cli.engine({ label });
      const { catalog } = cuecard;
      const served = [...catalog.prompts.values()].flatMap(
        (entry) => servedVersion(catalog, entry) ?? entry.versions.findLast(({ active }) => active) ?? [],
      );
      const versions = withoutMalformed(cli, served);
      const declared = new Set(versions.map(({ name }) => name));
      const agents = withoutMalformed(cli, [...catalog.agents.values()]).map(async (agent) => {
        // An agent whose prompt is missing or malformed is `cuecard check`'s to report.
        const used = await cuecard.resolve(agent.id).catch(() => undefined);
        return { ...agent, prompt: used?.version && declared.has(used.name) ? used.name : undefined };
      });
      const declarations = declarePrompts(versions, await Promise.all(agents));
      if (out !== undefined) {
        await mkdir(dirname(out), { recursive: true });
        await writeFile(out, declarations);
        cli.result({ path: out }, () => `Declared ${count(versions.length, 'prompt')} in ${out}.`);
      } else if (cli.json) cli.printJson({ declarations });
      else await cli.write(declarations);
    });
}

/** The same in every checkout of one repository, and different in another that shares the store. */
export function pushSourceOf(paths: readonly string[]): string {
  const named = paths.map((path) => {
    const repository = repositoryAround(resolve(path));
    return (repository ? relative(dirname(repository), path) : resolve(path)).replaceAll(sep, '/');
  });
  return [...new Set(named)].sort().join(', ');
}

function repositoryAround(path: string): string | undefined {
  if (existsSync(resolve(path, '.git'))) return path;
  return path === dirname(path) ? undefined : repositoryAround(dirname(path));
}

/** The live prompts that still hold an older text of a partial in this push. */
async function findOutdated(cuecard: Cuecard, { prompts }: PushResult): Promise<Outdated[]> {
  const pushed = new Set(prompts.map(({ name }) => name));
  const versions = [...cuecard.catalog.prompts.values()].flatMap(
    (entry) => servedVersion(cuecard.catalog, entry) ?? [],
  );
  const pinned = new Set(versions.flatMap(({ partials = {} }) => Object.values(partials).map(({ name }) => name)));
  const { withLatestVersions } = await import('../../engine/index.js');
  const catalog = await withLatestVersions(cuecard, pinned);
  const newest: PartialLookup = (name) => catalog.prompts.get(name)?.versions.findLast(({ active }) => active);
  return versions
    .flatMap((live) => outdatedPartials(live, newest).map((pin) => ({ prompt: refOf(live), ...pin })))
    .filter(({ name }) => pushed.has(name));
}

/** Under another label than production, pruning only removes that label, which is among the moves. */
export function describePush(
  { prompts, agents, labels, pruned, rollouts, held }: PushResult,
  label = PRODUCTION,
): Text {
  const retired = label === PRODUCTION ? pruned : [];
  const heldAgents = new Set(held.filter(({ kind }) => kind === 'agent').map(({ name }) => name));
  const changed = [
    ...prompts.filter(({ created }) => created).map((prompt) => [green('saved'), refOf(prompt)]),
    ...agents
      .filter(({ id, change }) => change !== 'unchanged' && !heldAgents.has(id))
      .map(({ id, change }) => [change === 'held' ? yellow('held back') : green(change), `agent ${id}`]),
    ...labels.map((move) => [green('labelled'), describeMove(move)]),
    ...rollouts.map((challenger) => [green('rolling out'), refOf(challenger)]),
    ...retired.map((name) => [red('retired'), name]),
    ...held.map(({ kind, name, version, reason }) => {
      const what =
        kind === 'agent' ? `agent ${name}` : version === null ? `retiring ${name}` : refOf({ name, version });
      return [yellow('held back'), `${what}: ${reason}`];
    }),
  ];
  const samePrompts = prompts.filter(({ created }) => !created).length;
  const sameAgents = agents.filter(({ change }) => change === 'unchanged').length;
  const same = join(
    [samePrompts > 0 && count(samePrompts, 'prompt'), sameAgents > 0 && count(sameAgents, 'agent')],
    ', ',
  );
  return grid(samePrompts + sameAgents > 0 ? [...changed, [dim('unchanged'), dim(same)]] : changed);
}

function nextStepsAfter(
  { catalog }: Cuecard,
  { prompts, release, dryRun, held }: PushResult,
  labelled: boolean,
): Text[] {
  if (dryRun) return [DRY_RUN];
  const waiting = prompts.filter(
    ({ name, version, created }) => created && catalog.prompts.get(name)?.labels.production !== version,
  );
  return [
    held.length > 0 && 'To release what was held back, use `cuecard promote`, or push with --no-hold.',
    !labelled &&
      waiting.length > 0 &&
      `Not live yet: ${waiting.map(refOf).join(', ')}. Use \`cuecard promote\` or \`cuecard rollout start\`.`,
    release !== null && dim(`To undo: cuecard rollback --release ${release}`),
  ];
}

/** Agents have no versions, but the log keeps each definition that Cuecard stored or replaced. */
async function pastDefinitions({ prompts }: Store, agent: string): Promise<StoredAgent[]> {
  const changes = await collect((page) => prompts.log({ ...page, agent }));
  return changes.flatMap(({ detail }) => [detail?.before, detail?.after].filter(Boolean) as StoredAgent[]);
}

/** The files of these prompts that match none of their stored versions. */
async function unpushedFiles(dir: string, entries: readonly PromptEntry[]): Promise<string[]> {
  const stored = new Map(entries.map(({ name, versions }) => [name, versions]));
  const ownHash = (content: PromptContent): string => hashContent({ ...content, partials: undefined });
  const edited: string[] = [];
  for (const { path, relative } of existsSync(dir) ? findFiles(dir, /\.prompt$/i) : []) {
    const name = relative.replace(/\.prompt$/i, '').normalize();
    const file = await parsePromptFile(readTextFile(path), { name, path }).catch(() => undefined);
    const hash = file && ownHash(file);
    if (stored.get(file?.name ?? name)?.every((version) => ownHash(version) !== hash)) edited.push(path);
  }
  return edited;
}

/** The rows that can be read. One that SQL seeded wrongly is left out with a warning, and fails the command. */
function withoutMalformed<Row extends Pick<StoredAgent, 'id' | 'problem'>>(cli: Cli, rows: readonly Row[]): Row[] {
  for (const { id, problem } of rows) {
    if (!problem) continue;
    cli.warn(`Left out the row '${id}', whose ${problem.column} is malformed: ${problem.message}`);
    cli.failed = true;
  }
  return rows.filter(({ problem }) => !problem);
}
