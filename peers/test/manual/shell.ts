import { spawnSync } from 'node:child_process';
import { PassThrough } from 'node:stream';
import { Cli } from '../../../src/cli/cli.js';
import { createProgram } from '../../../src/cli/program.js';
import { folderWith } from '../../../test/support/folder-with.js';

/** With no PATH, Bash finds no program, and reports the words of each instead of running it. */
const REPORT_ONLY = String.raw`
PATH=/dev/null
exec 3>&1
command_not_found_handle() { printf '%s\0' "$@" >&3; printf '\1' >&3; }
cd() { :; }
`;

/** The commands of a script, each as the words that Bash would pass to it. */
export function commandsOf(script: string): string[][] {
  const cwd = folderWith({ 'prompts/grader.prompt': '' }); // Bash itself appends to it in the guides.
  const { stdout, stderr } = spawnSync('bash', ['-c', REPORT_ONLY + script], { cwd, encoding: 'utf8' });
  if (stderr) throw new Error(stderr);
  return stdout
    .split('\x01')
    .slice(0, -1)
    .map((command) => command.split('\0').slice(0, -1));
}

/** What the real grammar has against these arguments, if anything. No command is carried out. */
export async function objectionTo(args: string[]): Promise<{ code: string; message: string } | undefined> {
  const stream = new PassThrough().resume();
  const program = createProgram(new Cli({ stdin: stream, stdout: stream, stderr: stream })).hook('preAction', () => {
    throw Object.assign(new Error('Accepted'), { exitCode: 0 });
  });
  const ending = await program.parseAsync(args, { from: 'user' }).catch((error) => error);
  return ending.exitCode === 0 ? undefined : ending;
}
