import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { isSeeded, liveVersion, type PromptEntry } from '../../catalog/index.js';
import { NotFoundError } from '../../core/index.js';
import { asText, collect } from '../../data/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import { diffVersions } from '../../prompt/index.js';
import type { LogEntry, PromptStore, PromptSummary } from '../../store/index.js';
import type { VariableDeclaration } from '../../template/index.js';
import { addCommand, NOTE } from '../add-command.js';
import type { Cli } from '../cli.js';
import { wholeNumber } from '../option-values.js';
import { bindingOf, pairs, refOf, section, time, UNKNOWN } from '../output/format.js';
import { bold, dim, facts, green, grid, join, lines, paragraphs, red, type Text, yellow } from '../output/text.js';
import { isPromptFile, versionOf } from '../refs.js';

export function addPromptCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'list [words...]', {
    summary: 'List the prompts',
    details: 'With WORDS, only those whose names hold them all.',
    examples: ['cuecard list', 'cuecard list grader --folder support', 'cuecard list --json'],
  })
    .option('--folder <path>', 'Only names below this path')
    .action(async (words, { folder }) => {
      const store = await cli.store({ missing: 'empty' });
      const search = words.join(' ') || undefined;
      const prompts = await collect((page) => store.prompts.list({ ...page, search, folder }));
      if (cli.storeIsMissing) cli.warn(cli.noStoreMessage);
      const ifEmpty = search || folder ? 'No prompt matches.' : 'No prompts. `cuecard push` saves some.';
      cli.list(prompts, ifEmpty, [
        { title: 'NAME', cell: ({ name }) => name },
        { title: 'LIVE', cell: ({ live }) => live ?? UNKNOWN, align: 'right' },
        { title: 'LATEST', cell: ({ latest }) => latest, align: 'right' },
        { title: 'LABELS', cell: ({ labels }) => pairs(labels), optional: true },
        { title: 'BOUND TO', cell: ({ bind }) => bindingOf(bind), optional: true },
        { title: 'UPDATED', cell: ({ updatedAt }) => time(updatedAt) },
        { title: 'NOTES', cell: notesOn, optional: true },
      ]);
    });

  addCommand(program, 'show <ref>', {
    summary: 'Show one version of a prompt',
    examples: ['cuecard show grader', 'cuecard show grader@2 --json'],
  }).action(async (ref) => {
    const cuecard = await cli.engine({ missing: isPromptFile(ref) ? 'empty' : 'refuse' });
    const version = await versionOf(cuecard, ref);
    const entry = cuecard.catalog.prompts.get(version.name);
    const labels = Object.keys(entry?.labels ?? {}).filter((label) => entry?.labels[label] === version.version);
    cli.result({ ...version, labels }, () =>
      paragraphs(
        lines([bold(refOf(version)), ' ', stateOf(version, entry)], describeRow(version, labels)),
        ...describeVersion(version),
      ),
    );
  });

  addDiffCommand(program, cli);

  addCommand(program, 'log [name]', {
    summary: 'Show who changed what, when and why',
    examples: ['cuecard log grader', 'cuecard log --limit 10'],
  })
    .option('--agent <id>', "A stored agent's changes")
    .option('--release <id>', "One push's changes")
    .option('-n, --limit <number>', 'Only the newest entries', wholeNumber)
    .action(async (name, { agent, release, limit }) => {
      const { prompts } = await cli.store();
      const logged = await collect((page) => prompts.log({ ...page, name, agent, release }), limit);
      const seeded = name === undefined ? [] : await seedsOf(prompts, name, logged);
      const entries = (agent ?? release) === undefined ? merge(logged, seeded).slice(0, limit) : logged;
      cli.list(entries, 'No change is logged.', [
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

export function addAgentCommands(program: CommandUnknownOpts, cli: Cli): void {
  const agents = addCommand(program, 'agents', {
    summary: 'List the stored agents',
    details: '`cuecard push` saves them, from YAML files.',
    examples: ['cuecard agents', 'cuecard agents show reply-grader'],
  })
    .option('--label <label>', 'As this label gives them')
    .action(async ({ label }) => {
      const store = await cli.store();
      const agents = await collect((page) => store.agents.list({ ...page, label }));
      cli.list(agents, 'No agents are stored. `cuecard push` saves them from YAML files.', [
        { title: 'ID', cell: ({ id }) => id },
        { title: 'NAME', cell: ({ name }) => name },
        { title: 'TYPE', cell: ({ type }) => type, optional: true },
        { title: 'DOMAIN', cell: ({ domain }) => domain, optional: true },
        { title: 'FRAMEWORK', cell: ({ framework }) => framework, optional: true },
        { title: 'DEFAULT PROMPT', cell: (agent) => agent.defaultPromptTemplateId, optional: true },
        { title: 'MODEL', cell: modelNames, optional: true },
        { title: 'NOTES', cell: ({ problem }) => problem && red(`malformed ${problem.column}`), optional: true },
      ]);
    });

  addCommand(agents, 'show <id>', {
    summary: 'Show one agent',
    examples: ['cuecard agents show reply-grader'],
  })
    .option('--label <label>', 'As this label gives it')
    .action(async (id, { label }) => {
      const agent = await (await cli.store()).agents.get(id, { label });
      const { output, problem } = agent;
      cli.result(agent, () =>
        paragraphs(
          facts([
            ['Id', bold(agent.id)],
            ['Name', agent.name],
            ['Description', agent.description],
            ['Type', agent.type],
            ['Domain', agent.domain],
            ['Framework', agent.framework],
            ['Default prompt', agent.defaultPromptTemplateId],
            ['Model', modelNames(agent)],
            ['Malformed', problem && red(`${problem.column}: ${problem.message}`)],
          ]),
          output && section('Output', asText(output, 2)),
        ),
      );
    });

  addCommand(agents, 'remove <id>', {
    summary: 'Remove an agent',
    details: 'The log keeps its definition.',
    examples: ['cuecard agents remove reply-grader -m "Replaced by the triage agent"'],
  })
    .option('--label <label>', "Only this label's own definition")
    .option(...NOTE)
    .action(async (id, { label, note }) => {
      await (await cli.engine()).agents.remove(id, { label, note });
      cli.result({ id, removed: true }, () => ['Removed the agent ', bold(id), label && ` from ${label}`, '.']);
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

function stateOf(version: PromptVersion, entry: PromptEntry | undefined): Text {
  if (version.version === 0) return dim('(unsaved)');
  if (!version.active) return red('(inactive)');
  return entry && liveVersion(entry)?.id === version.id ? green('(live)') : dim('(not live)');
}

function describeRow(version: PromptVersion, labels: string[]): Text {
  const { createdAt, createdBy, problem, partials = {} } = version;
  return facts([
    ['Description', version.description],
    ['Labels', labels.join(', ')],
    ['Bound to', bindingOf(version.bind)],
    ['Model', modelNames(version)],
    ['Settings', asText(version.settings)],
    ['Signals', asText(version.signals)],
    ['Metadata', asText(version.metadata)],
    ['Partials', Object.values(partials).map(refOf).join(', ')],
    ['Saved', version.version > 0 && [time(createdAt), createdBy && ` by ${createdBy}`]],
    ['Note', version.note],
    ['Hash', version.hash],
    ['Malformed', problem && red(`${problem.column}: ${problem.message}`)],
  ]);
}

function describeVersion({ template, variables, examples, output, tools }: PromptVersion): Text[] {
  const exampleLines = examples?.map((example) =>
    lines([dim('in  '), asText(example.input)], [dim('out '), asText(example.output)]),
  );
  return [
    section('Template', template.trimEnd()),
    variables && section('Variables', grid(Object.entries(variables).map(describeVariable))),
    exampleLines && section('Examples', paragraphs(...exampleLines)),
    output && section('Output', asText(output, 2)),
    tools && section('Tools', grid(tools.map(({ name, description }) => [name, description]))),
  ];
}

function describeVariable([name, declared]: [string, VariableDeclaration]): Text[] {
  const { type, required, default: fallback, description } = declared;
  const traits = [type, required && 'required', fallback !== undefined && `default ${JSON.stringify(fallback)}`];
  return [name, join(traits, ', '), dim(description)];
}

/** A version inserted with plain SQL has no log entry, so one is made from its row. */
type Change = Omit<LogEntry, 'id' | 'action'> & { action: LogEntry['action'] | 'seed' };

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

function modelNames({ model }: { model?: string | string[] }): string | undefined {
  return Array.isArray(model) ? model.join(', ') : model;
}

function addDiffCommand(program: CommandUnknownOpts, cli: Cli): void {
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
