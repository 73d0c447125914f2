import type { Command } from 'commander';
import type { Cli } from '../cli.js';

/** It gets the command's arguments in order, then its options. */
type Handler = (cli: Cli, ...args: never[]) => Promise<void>;

/** Options that many commands have. Spread one into `.option()`. */
export const NOTE = ['-m, --note <text>', 'Why, for the log'] as const;
export const FORCE = ['--force', 'Override the safety check. The log says so'] as const;

interface Declaration {
  /** One line, for the list of commands. */
  summary: string;
  /** More for the command's own help. */
  details?: string;
  examples: readonly string[];
  /** Imports the command's handler, so that no other command pays for loading it. */
  load(): Promise<Handler>;
}

/** Adds a command below `parent`. Its options are added to what this returns. */
export type Declare = (parent: Command, nameAndArguments: string, declaration: Declaration) => Command;

export function declarer(cli: Cli): Declare {
  return (parent, nameAndArguments, { summary, details, examples, load }) =>
    parent
      .command(nameAndArguments)
      .summary(summary)
      .description(details ? `${summary}. ${details}` : `${summary}.`)
      .addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`)
      .action(async function () {
        const handle = await load();
        await handle(cli, ...([...this.processedArgs, this.optsWithGlobals()] as never[]));
      });
}
