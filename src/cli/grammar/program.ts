import { createRequire } from 'node:module';
import { Command } from 'commander';
import { type Cli, UsageError } from '../cli.js';
import { declarer } from './declare.js';
import { declareFiles, declareTransfer } from './files.js';
import { declareCalls, declarePrompts } from './prompts.js';
import { declareReleases, declareRollouts } from './releases.js';
import { declareEvals, declareRuns } from './runs.js';
import { declareServer, declareStart } from './setup.js';

const ENDNOTE = `
A REF is name, name@3, name@latest or name@staging. Where a command only reads
it, it may also be the path of an unsaved .prompt file.

Exit status: 0 done; 1 failed, or a check said no; 2 wrong usage.
New here? Try \`cuecard demo\`, then \`cuecard init\`.`;

/** The whole command line. Building it loads no command's handler. */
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
    .hook('preAction', (_, command) => cli.configure(command.optsWithGlobals()));

  const declare = declarer(cli);
  declareStart(program.commandsGroup('Start:'), declare);
  declareFiles(program.commandsGroup('Files:'), declare);
  declareTransfer(program, declare);
  declarePrompts(program.commandsGroup('Look:'), declare);
  declareCalls(program.commandsGroup('Try:'), declare);
  declareReleases(program.commandsGroup('Release:'), declare);
  declareRollouts(program, declare);
  declareRuns(program.commandsGroup('Measure:'), declare);
  declareEvals(program, declare);
  declareServer(program.commandsGroup('Share:'), declare);
  program.commandsGroup('Start:').helpCommand('help [command]', 'Show help for a command');
  addGlobalOptions(program, cli);
  return program;
}

/** Every level takes them, so that they may stand before or after the command's name. */
function addGlobalOptions(command: Command, cli: Cli): void {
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
