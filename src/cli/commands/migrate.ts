import { migrationSql } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { UsageError } from '../usage-error.js';

export async function migrate(cli: Cli, { sql }: { sql?: string | true }): Promise<void> {
  if (sql === undefined) {
    const { kind } = await cli.store({ missing: 'create', migrate: true });
    const outcome = kind === 'remote' ? 'is a server, which upgrades its own store' : 'is up to date';
    return cli.result({ store: cli.storeName, kind }, () => `${cli.storeName} ${outcome}.`);
  }
  if (sql !== true && sql !== 'sqlite' && sql !== 'postgres')
    throw new UsageError('--sql takes sqlite, postgres or nothing.');
  const script = await migrationSql(sql === true ? cli.url : sql);
  if (cli.json) cli.printJson({ sql: script });
  else await cli.write(script || '-- The store is up to date.\n');
}
