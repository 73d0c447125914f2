// The options by which `runs` and `runs export` choose runs.
import { type Command, Option, type OptionValues } from '@commander-js/extra-typings';
import type { Cuecard } from '../../engine/index.js';
import { SOURCES } from '../../record/index.js';
import type { RunFilter } from '../../store/index.js';
import { SINCE, UNTIL } from '../add-command.js';
import { UsageError } from '../cli.js';
import { each, type NameValue, pair, version } from '../option-values.js';
import { referencedVersion, referenceOf } from '../refs.js';

export function withFilters<Args extends unknown[], Options extends OptionValues>(command: Command<Args, Options>) {
  return command
    .option(...SINCE)
    .option(...UNTIL)
    .option('--prompt <ref>', 'A name, or one version of it')
    .option('--version <version>', 'A version of that prompt', version)
    .option('--agent <id>', 'An agent')
    .option('--environment <label>', 'An environment (default: any, or with --review, production)')
    .option('--tenant <id>', 'A tenant')
    .option('--tag <name=value>', 'A tag. May be repeated', each(pair))
    .option('--unit <id>', 'A unit')
    .option('--session <id>', 'A session')
    .option('--search <text>', 'Text in its input or output, in any letter case')
    .option('--rollout <id>', 'A rollout')
    .addOption(new Option('--outcome <outcome>', 'How it ended').choices(['clean', 'repaired', 'reasked', 'failed']))
    .addOption(new Option('--source <source>', 'Where it came from').choices(SOURCES))
    .addOption(new Option('--review <state>', 'Its review').choices(['pending', 'approved', 'corrected']));
}

/** The options as a filter. `--prompt` may name a version. */
export async function toRunFilter(
  { prompts }: Cuecard,
  { tag, ...options }: RunFilter & { tag?: NameValue[] },
): Promise<RunFilter> {
  const filter = { ...options, tags: tag && Object.fromEntries(tag) };
  if (!filter.prompt?.includes('@')) return filter;
  if (filter.version !== undefined) throw new UsageError('Give the version either in --prompt or as --version.');

  const reference = referenceOf(filter.prompt);
  const { version } = referencedVersion(await prompts.get(reference.id), reference);
  return { ...filter, prompt: reference.id, version };
}
