import type { AccessKey } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { time } from '../output/format.js';
import { table } from '../output/table.js';
import { bold, dim } from '../output/text.js';
import { collect } from '../pages.js';

export async function listKeys(cli: Cli): Promise<void> {
  const store = await cli.store();
  const keys = await collect((page) => store.keys.list(page));
  cli.result(keys, () => {
    if (keys.length === 0) return 'No keys. `cuecard keys create` makes one, and so does the first `cuecard serve`.';
    return table(keys, [
      { title: 'NAME', cell: ({ name }) => name },
      { title: 'ROLE', cell: ({ role }) => role },
      { title: 'KEY', cell: ({ hint }) => hint },
      { title: 'CREATED', cell: ({ createdAt }) => time(createdAt) },
      { title: 'BY', cell: ({ createdBy }) => createdBy },
      { title: 'REVOKED', cell: ({ revokedAt }) => revokedAt && time(revokedAt), optional: true },
    ]);
  });
}

/** Stdout gets the secret alone, so that a script can take it. */
export async function createKey(cli: Cli, name: string, { role }: Pick<AccessKey, 'role'>): Promise<void> {
  const key = await (await cli.store({ missing: 'create' })).keys.create({ name, role });
  cli.result(key, () => key.secret);
  cli.note(dim(`This is the ${role} key "${key.name}" of ${cli.storeName}. Keep it now: it cannot be shown again.`));
}

export async function revokeKey(cli: Cli, name: string): Promise<void> {
  const key = await (await cli.store()).keys.revoke(name);
  cli.result(key, () => ['Revoked ', bold(key.name), '.']);
}
