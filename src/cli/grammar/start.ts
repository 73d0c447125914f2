import type { Command } from 'commander';
import type { Declare } from './declare.js';
import { port } from './values.js';

export function declareStart(program: Command, declare: Declare): void {
  declare(program, 'demo', {
    summary: 'Show the whole loop, with no key',
    details: 'It uses a store of its own, and leaves nothing behind.',
    examples: ['cuecard demo', 'cuecard demo --model openai/gpt-5.6', 'cuecard demo --serve'],
    load: async () => (await import('../commands/demo.js')).demo,
  })
    .option('--model <provider/id>', 'Use a real model for the first part (default: a simulated one)')
    .option('--serve', 'Serve the console, filled with simulated data')
    .option('--port <number>', 'With --serve: the port, or 0 for any free one', port);

  declare(program, 'init [dir]', {
    summary: 'Start a project with an example agent and its prompt',
    details: 'Writes the files to DIR (default: prompts) and pushes them. A file that is already there is kept.',
    examples: ['cuecard init', 'cuecard init ai/prompts --store postgres://localhost/app'],
    load: async () => (await import('../commands/init.js')).init,
  });

  declare(program, 'migrate', {
    summary: 'Set up a store, or upgrade it',
    examples: ['cuecard migrate --store postgres://localhost/app', 'cuecard migrate --sql postgres > cuecard.sql'],
    load: async () => (await import('../commands/migrate.js')).migrate,
  }).option(
    '--sql [dialect]',
    'Only print the statements: what the store lacks, or all of them for sqlite or postgres',
  );
}
