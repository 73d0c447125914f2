import { liveVersion, type PromptEntry } from '../../catalog/index.js';
import { asText } from '../../data/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import type { VariableDeclaration } from '../../template/index.js';
import type { Cli } from '../cli.js';
import { bindingOf, refOf, time } from '../output/format.js';
import { section } from '../output/messages.js';
import { facts, grid } from '../output/table.js';
import { bold, dim, green, join, lines, paragraphs, red, type Text } from '../output/text.js';
import { isPromptFile, versionOf } from '../refs.js';

export async function show(cli: Cli, ref: string): Promise<void> {
  const cuecard = await cli.engine({ missing: isPromptFile(ref) ? 'empty' : 'refuse' });
  const version = await versionOf(cuecard, ref);
  const entry = cuecard.catalog.prompts.get(version.name);
  const labels = Object.keys(entry?.labels ?? {}).filter((label) => entry?.labels[label] === version.version);
  cli.result({ ...version, labels }, () =>
    paragraphs(
      lines([bold(refOf(version)), ' ', stateOf(version, entry)], describeRow(version, labels)),
      ...describeContent(version),
    ),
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
    ['Model', version.model],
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

function describeContent({ template, variables, examples, output, tools }: PromptVersion): Text[] {
  const pairs = examples?.map((example) =>
    lines([dim('in  '), asText(example.input)], [dim('out '), asText(example.output)]),
  );
  return [
    section('Template', template.trimEnd()),
    variables && section('Variables', grid(Object.entries(variables).map(describeVariable))),
    pairs && section('Examples', paragraphs(...pairs)),
    output && section('Output', asText(output, 2)),
    tools && section('Tools', grid(tools.map(({ name, description }) => [name, description]))),
  ];
}

function describeVariable([name, declared]: [string, VariableDeclaration]): Text[] {
  const { type, required, default: fallback, description } = declared;
  const traits = [type, required && 'required', fallback !== undefined && `default ${JSON.stringify(fallback)}`];
  return [name, join(traits, ', '), dim(description)];
}
