import { type CommandUnknownOpts, Option } from '@commander-js/extra-typings';
import { messageOf } from '../../core/index.js';
import { collect } from '../../data/index.js';
import type { CuecardOptions } from '../../engine/index.js';
import { addCommand } from '../add-command.js';
import type { Cli } from '../cli.js';
import { UsageError } from '../cli.js';
import { importFunction } from '../import-function.js';
import { milliseconds, port } from '../option-values.js';
import { time } from '../output/format.js';
import { bold, cyan, dim, facts, indent, lines, paragraphs } from '../output/text.js';
import { stopSignal } from '../signals.js';

export function addServerCommands(program: CommandUnknownOpts, cli: Cli): void {
  addCommand(program, 'serve', {
    summary: 'Serve the API, the OpenAI-compatible gateway and the console',
    details:
      'The first start on a terminal or with --json makes an admin key and shows it once. CUECARD_ADMIN_KEY sets it instead.',
    examples: ['cuecard serve', 'cuecard serve --store postgres://localhost/app --host 0.0.0.0 --port 8080'],
  })
    .option('--port <number>', 'The port, or 0 for any free one', port)
    .option('--host <address>', 'The address to listen on (default: 127.0.0.1)')
    .option(
      '--timeout <duration>',
      'How long each request to a model may take (default: 15m in the gateway, else 5m)',
      milliseconds,
    )
    .option('--redact <file>', 'A module whose default export rewrites each text that the server stores')
    .action(async ({ port, host, timeout, redact: file }) => {
      const redact = file === undefined ? undefined : await importRedact(file);
      const { startServer } = await import('../../server/index.js');
      // Any other output may end up in a log, and a key that is never shown would be of no use.
      const showsKey = cli.json || cli.streams.stdout.isTTY;
      const adminKey = showsKey || process.env.CUECARD_ADMIN_KEY?.trim() ? undefined : false;
      const server = await startServer({ url: cli.url, port, host, adminKey, timeoutMs: timeout, redact });
      cli.defer(() => server.close());
      const stopped = stopSignal();
      const { url } = server;
      const firstKey = showsKey ? server.firstKey : undefined;
      const addresses = facts([
        ['API', `${url}/api`],
        ['Gateway', `${url}/v1`],
      ]);
      const access = facts([
        ['Admin key', firstKey?.secret],
        ['Sign in', cyan(firstKey?.signInLink)],
      ]);
      cli.result({ url, store: cli.storeName, firstKey }, () =>
        paragraphs(
          lines([bold('Cuecard'), ` is serving ${cli.storeName} at `, cyan(url)], indent(addresses)),
          firstKey && lines('This is the first start. What follows is shown only once.', indent(access)),
        ),
      );
      const keys = await collect((page) => server.cuecard.keys.list(page));
      if (!keys.some(({ role, revokedAt }) => role === 'admin' && !revokedAt)) {
        cli.warn(
          'There is no admin key yet. Run `cuecard keys create NAME --role admin` on this store, or set CUECARD_ADMIN_KEY.',
        );
      }
      await stopped;
    });

  const keys = addCommand(program, 'keys', {
    summary: "List, make and revoke a server's keys",
    examples: ['cuecard keys', 'cuecard keys create checkout --role app', 'cuecard keys revoke checkout'],
  }).action(() => listKeys(cli));
  addCommand(keys, 'list', {
    summary: 'List the keys',
    examples: ['cuecard keys list'],
  }).action(() => listKeys(cli));
  addCommand(keys, 'create <name>', {
    summary: 'Make a key, and show it once',
    examples: ['cuecard keys create checkout --role app', 'cuecard keys create preview --environment staging'],
  })
    .addOption(new Option('--role <role>', 'What it may do').choices(['app', 'editor', 'admin']).default('app'))
    .option('--environment <label>', 'Resolve its calls with this label, and record them under it')
    .action(async (name, { role, environment }) => {
      // Stdout gets the secret alone, so that a script can take it.
      const key = await (await cli.store({ missing: 'create' })).keys.create({ name, role, environment });
      cli.result(key, () => key.secret);
      cli.note(
        dim(`This is the ${role} key "${key.name}" of ${cli.storeName}. Keep it now: it cannot be shown again.`),
      );
    });
  addCommand(keys, 'revoke <name>', {
    summary: 'Make a key useless at once',
    examples: ['cuecard keys revoke checkout'],
  })
    .option('--force', 'Even if it is the last admin key')
    .action(async (name, { force }) => {
      const key = await (await cli.store()).keys.revoke(name, { force });
      cli.result(key, () => ['Revoked ', bold(key.name), '.']);
    });
}

async function listKeys(cli: Cli): Promise<void> {
  const store = await cli.store();
  const keys = await collect((page) => store.keys.list(page));
  cli.list(keys, 'No keys. `cuecard keys create` makes one, and so does the first `cuecard serve`.', [
    { title: 'NAME', cell: ({ name }) => name },
    { title: 'ROLE', cell: ({ role }) => role },
    { title: 'ENVIRONMENT', cell: ({ environment }) => environment, optional: true },
    { title: 'KEY', cell: ({ hint }) => hint },
    { title: 'CREATED', cell: ({ createdAt }) => time(createdAt) },
    { title: 'BY', cell: ({ createdBy }) => createdBy },
    { title: 'REVOKED', cell: ({ revokedAt }) => revokedAt && time(revokedAt), optional: true },
  ]);
}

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

function importRedact(path: string): Promise<CuecardOptions['redact']> {
  return importFunction(path, { what: 'redact hook', name: 'redact', signature: '(text, path) => text' });
}
