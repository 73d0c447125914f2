import { createRequire } from 'node:module';
import { Command, type CommandUnknownOpts } from '@commander-js/extra-typings';
import { type Cli, UsageError } from './cli.js';
import { addCallCommands } from './commands/calls.js';
import { addCostsCommand } from './commands/costs.js';
import { addDatasetCommands } from './commands/datasets.js';
import { addDemoCommand } from './commands/demo.js';
import { addEvalCommands } from './commands/evals.js';
import { addFileCommands } from './commands/files.js';
import { addImproveCommand } from './commands/improve.js';
import { addAgentCommands, addPromptCommands } from './commands/prompts.js';
import { addReleaseCommands, addRequestCommands } from './commands/releases.js';
import { addRolloutCommands } from './commands/rollouts.js';
import { addRunCommands } from './commands/runs.js';
import { addScorerCommands } from './commands/scorers.js';
import { addMcpCommand, addServerCommands } from './commands/server.js';
import { addSetupCommands } from './commands/setup.js';
import { addStatsCommand } from './commands/stats.js';
import { addTransferCommands } from './commands/transfer.js';

const ENDNOTE = `
A REF is name, name@3, name@latest or name@staging. Where a command only reads
it, it may also be the path of an unsaved .prompt file.

Exit status: 0 done; 1 failed, or a check said no; 2 wrong usage.
New here? Try \`cuecard demo\`, then \`cuecard init\`.`;

/** The commands, under their headings in the help. */
const GROUPS = {
  'Start:': [addDemoCommand, addSetupCommands],
  'Files:': [addFileCommands, addTransferCommands],
  'Look:': [addPromptCommands, addAgentCommands],
  'Try:': [addCallCommands],
  'Release:': [addReleaseCommands, addRequestCommands, addRolloutCommands],
  'Measure:': [
    addRunCommands,
    addStatsCommand,
    addCostsCommand,
    addScorerCommands,
    addEvalCommands,
    addDatasetCommands,
    addImproveCommand,
  ],
  'Share:': [addServerCommands, addMcpCommand],
};

/** The whole command line. */
export function createProgram(cli: Cli): Command {
  const { stdout, stderr } = cli.streams;
  const { version } = createRequire(import.meta.url)('cuecard/package.json');
  const program = new Command('cuecard')
    .description('Versioned prompts for agents: resolve, run, measure and release them.')
    .version(version, '-V, --version', 'Print the version')
    .helpOption('-h, --help', 'Show help')
    .helpCommand(false)
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(text),
      outputError: () => undefined,
    })
    .addHelpText('after', ENDNOTE)
    .hook('preAction', (_, command) => {
      cli.configure(command.optsWithGlobals());
      // An action gets only its own options, so that it can pass them on to the library.
      for (const name of ['store', 'key', 'json']) command.setOptionValue(name, undefined);
    });

  for (const [heading, adders] of Object.entries(GROUPS)) {
    for (const add of adders) add(program.commandsGroup(heading), cli);
  }
  program.commandsGroup('Start:').helpCommand('help [command]', 'Show help for a command');
  addGlobalOptions(program, cli);
  return program;
}

/** Every level takes them, so that they may stand before or after the command's name. */
function addGlobalOptions(command: CommandUnknownOpts, cli: Cli): void {
  const own = [...command.options];
  command
    .optionsGroup('Options of every command:')
    .option('--store <url>', 'A SQLite file, postgres:// or https:// URL (default: CUECARD_URL, else ./cuecard.db)')
    .option('--key <key>', "A server's key (default: CUECARD_KEY)")
    .option('--json', 'Print the answer, or the error, as JSON')
    .hook('preSubcommand', (_, chosen) => {
      cli.command += ` ${chosen.name()}`;
      // If the filter in `runs --prompt a prune` were ignored, every prompt's runs would be deleted.
      const stray = own.find((option) => command.getOptionValueSource(option.attributeName()) === 'cli');
      if (stray) throw new UsageError(`${stray.long} cannot stand before \`${chosen.name()}\`.`);
    });
  for (const below of command.commands) addGlobalOptions(below, cli);
}
