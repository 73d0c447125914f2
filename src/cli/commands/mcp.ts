import type { CommandUnknownOpts } from '@commander-js/extra-typings';
import { messageOf } from '../../core/index.js';
import { addCommand } from '../add-command.js';
import { type Cli, UsageError } from '../cli.js';
import { stopSignal } from './server.js';

export function addMcpCommand(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'mcp', {
    summary: 'Serve prompts and tools to an assistant, over MCP on stdio',
    details: 'It can save drafts, run evals and request releases, and never changes what is live.',
    examples: ['cuecard mcp --store /srv/app/cuecard.db', 'cuecard mcp --store https://cuecard.example.com'],
  }).action(async () => {
    if (cli.json) throw new UsageError('--json does not apply: stdout carries the protocol and nothing else.');
    const [cuecard, { serveMcpOnStdio }] = await Promise.all([cli.engine(), import('../../server/internal.js')]);
    const { stdin, stdout } = cli.streams;
    await serveMcpOnStdio(cuecard, {
      stdin,
      stdout,
      url: cli.url,
      key: cli.key,
      stop: stopSignal(),
      onError: (error) => cli.warn(messageOf(error)),
    });
  });
}
