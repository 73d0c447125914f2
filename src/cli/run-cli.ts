import { CommanderError } from '@commander-js/extra-typings';
import { CuecardError, messageOf } from '../core/index.js';
import { Cli, type Streams, UsageError } from './cli.js';
import { red } from './output/text.js';
import { createProgram } from './program.js';

/** Runs one command line and gives its exit status. 0: done; 1: failed, or a check said no; 2: wrong usage. */
export async function runCli(argv: readonly string[], streams: Streams): Promise<number> {
  const cli = new Cli(streams);
  // A line that cannot be parsed must still get its error as JSON.
  cli.configure({ json: argv.includes('--json') });
  try {
    await createProgram(cli).parseAsync(argv, { from: 'user' });
    await cli.close();
    return cli.failed ? 1 : 0;
  } catch (error) {
    await cli.close().catch((closing) => cli.warn(messageOf(closing)));
    if (!(error instanceof CommanderError)) return report(cli, error);
    if (error.exitCode === 0) return 0;
    const problem = error.code === 'commander.help' ? 'Name one of the commands above.' : error.message;
    return report(cli, new UsageError(problem.replace(/^error: /, '')));
  }
}

function report(cli: Cli, error: unknown): number {
  const message = messageOf(error);
  const isExpected = error instanceof CuecardError || (error as NodeJS.ErrnoException | null)?.syscall !== undefined;
  // Each line of a list of problems has its own place and severity.
  const isList = error instanceof CuecardError && 'problems' in error;
  cli.note(!isList && red('error: '), isExpected || !(error instanceof Error) ? message : (error.stack ?? message));
  if (error instanceof UsageError) cli.note(`\`${cli.command} --help\` shows how to use it.`);
  const facts = error instanceof CuecardError ? { ...error } : { code: 'failed' };
  if (cli.json) cli.printJson({ error: { ...facts, message } });
  return error instanceof UsageError ? 2 : 1;
}
