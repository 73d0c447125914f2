import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { moment, versionOrLatest } from './option-values.js';

// Arguments and options that many commands have. Spread one into `.argument()` or `.option()`.
export const NAME = ['<name>', "The prompt's name"] as const;
export const VERSION_ARGUMENT = ['<version>', '3, v3 or latest', versionOrLatest] as const;
export const NOTE = ['-m, --note <text>', 'Why, for the log'] as const;
export const FORCE = ['--force', 'Override the safety check. The log says so'] as const;
export const SINCE = ['--since <when>', 'From an age such as 24h or 7d, or a date (UTC)', moment] as const;
export const UNTIL = ['--until <when>', 'Up to, but not including, this age or date', moment] as const;

interface Help {
  /** One line, for the list of commands. */
  summary: string;
  /** More for the command's own help. */
  details?: string;
  examples: readonly string[];
}

/** Adds a command below `parent`. The types of its action's parameters follow from `usage` and from its options. */
export function addCommand<Usage extends string>(
  parent: CommandUnknownOpts,
  usage: Usage,
  { summary, details, examples }: Help,
) {
  return parent
    .command(usage)
    .summary(summary)
    .description(details ? `${summary}. ${details}` : `${summary}.`)
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}
