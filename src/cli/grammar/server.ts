import { type Command, Option } from 'commander';
import type { Declare } from './declare.js';
import { port } from './values.js';

export function declareServer(program: Command, declare: Declare): void {
  declare(program, 'serve', {
    summary: 'Serve the API, the OpenAI-compatible gateway and the console',
    details: 'The first start makes an admin key and shows it once, unless CUECARD_ADMIN_KEY sets it.',
    examples: ['cuecard serve', 'cuecard serve --store postgres://localhost/app --host 0.0.0.0 --port 8080'],
    load: async () => (await import('../commands/serve.js')).serve,
  })
    .option('--port <number>', 'The port, or 0 for any free one', port)
    .option('--host <address>', 'The address to listen on (default: 127.0.0.1)');

  const load = () => import('../commands/keys.js');
  const keys = declare(program, 'keys', {
    summary: "List, make and revoke a server's keys",
    examples: ['cuecard keys', 'cuecard keys create checkout --role app', 'cuecard keys revoke checkout'],
    load: async () => (await load()).listKeys,
  });
  declare(keys, 'list', {
    summary: 'List the keys',
    examples: ['cuecard keys list'],
    load: async () => (await load()).listKeys,
  });
  declare(keys, 'create <name>', {
    summary: 'Make a key, and show it once',
    examples: ['cuecard keys create checkout --role app'],
    load: async () => (await load()).createKey,
  }).addOption(new Option('--role <role>', 'What it may do').choices(['app', 'editor', 'admin']).default('app'));
  declare(keys, 'revoke <name>', {
    summary: 'Make a key useless at once',
    examples: ['cuecard keys revoke checkout'],
    load: async () => (await load()).revokeKey,
  });
}
