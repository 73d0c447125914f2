import type { AccessKey } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { time } from '../output/format.js';
import { bold, cyan, dim, facts, indent, lines, paragraphs } from '../output/text.js';
import { collect } from '../pages.js';

export async function serve(
  cli: Cli,
  { port, host, timeout }: { port?: number; host?: string; timeout?: number },
): Promise<void> {
  const { startServer } = await import('../../server/index.js');
  const server = await startServer({ url: cli.url, port, host, timeoutMs: timeout });
  cli.defer(() => server.close());
  const stopped = stopSignal();
  const { url, firstKey } = server;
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
  await stopped;
}

export async function listKeys(cli: Cli): Promise<void> {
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

/** Stdout gets the secret alone, so that a script can take it. */
export async function createKey(
  cli: Cli,
  name: string,
  { role, environment }: Pick<AccessKey, 'role' | 'environment'>,
): Promise<void> {
  const key = await (await cli.store({ missing: 'create' })).keys.create({ name, role, environment });
  cli.result(key, () => key.secret);
  cli.note(dim(`This is the ${role} key "${key.name}" of ${cli.storeName}. Keep it now: it cannot be shown again.`));
}

export async function revokeKey(cli: Cli, name: string): Promise<void> {
  const key = await (await cli.store()).keys.revoke(name);
  cli.result(key, () => ['Revoked ', bold(key.name), '.']);
}

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, as usual. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    };
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}
