import { type Command, Option } from 'commander';
import { duration, port } from '../option-values.js';
import type { Declare } from './declare.js';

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
    load: async () => (await import('../commands/setup.js')).init,
  });

  declare(program, 'migrate', {
    summary: 'Set up a store, or upgrade it',
    examples: ['cuecard migrate --store postgres://localhost/app', 'cuecard migrate --sql postgres > cuecard.sql'],
    load: async () => (await import('../commands/setup.js')).migrate,
  }).option(
    '--sql [dialect]',
    'Only print the statements: what the store lacks, or all of them for sqlite or postgres',
  );
}

export function declareServer(program: Command, declare: Declare): void {
  declare(program, 'serve', {
    summary: 'Serve the API, the OpenAI-compatible gateway and the console',
    details: 'The first start makes an admin key and shows it once, unless CUECARD_ADMIN_KEY sets it.',
    examples: ['cuecard serve', 'cuecard serve --store postgres://localhost/app --host 0.0.0.0 --port 8080'],
    load: async () => (await import('../commands/server.js')).serve,
  })
    .option('--port <number>', 'The port, or 0 for any free one', port)
    .option('--host <address>', 'The address to listen on (default: 127.0.0.1)')
    .option(
      '--timeout <duration>',
      'How long each request to a model may take (default: 15m in the gateway, else 5m)',
      duration,
    );

  const keys = declare(program, 'keys', {
    summary: "List, make and revoke a server's keys",
    examples: ['cuecard keys', 'cuecard keys create checkout --role app', 'cuecard keys revoke checkout'],
    load: async () => (await import('../commands/server.js')).listKeys,
  });
  declare(keys, 'list', {
    summary: 'List the keys',
    examples: ['cuecard keys list'],
    load: async () => (await import('../commands/server.js')).listKeys,
  });
  declare(keys, 'create <name>', {
    summary: 'Make a key, and show it once',
    examples: ['cuecard keys create checkout --role app', 'cuecard keys create preview --environment staging'],
    load: async () => (await import('../commands/server.js')).createKey,
  })
    .addOption(new Option('--role <role>', 'What it may do').choices(['app', 'editor', 'admin']).default('app'))
    .option('--environment <label>', 'Resolve its calls with this label, and record them under it');
  declare(keys, 'revoke <name>', {
    summary: 'Make a key useless at once',
    examples: ['cuecard keys revoke checkout'],
    load: async () => (await import('../commands/server.js')).revokeKey,
  });
}
