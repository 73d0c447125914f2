import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { folderWith } from './folder-with.js';
import { executeOnPostgres } from './postgres.js';
import { freePort, serverUser } from './postgres-server.js';

const PROGRAM = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find((path) => existsSync(path));

/** For `describe.skipIf`. If it is missing it says so, or with CUECARD_TEST_NO_SKIP=1 fails. */
export function hasPgBouncer(): boolean {
  if (PROGRAM) return true;
  if (process.env.CUECARD_TEST_NO_SKIP === '1')
    throw new Error('The tests on PgBouncer cannot run: it is not installed.');
  console.warn('Skipping the tests on PgBouncer: it is not installed.');
  return false;
}

/** Puts a PgBouncer in transaction mode before a database until the test ends, and gives its URL. */
export async function throughPgBouncer(
  database: string,
  settings: Record<string, string | number> = {},
): Promise<string> {
  const { hostname, port, username, password } = new URL(database);
  const url = Object.assign(new URL(database), { host: `127.0.0.1:${await freePort()}`, search: '' });
  const all = {
    listen_addr: url.hostname,
    listen_port: url.port,
    unix_socket_dir: '',
    auth_type: 'any',
    pool_mode: 'transaction',
    // Each transaction gets another session than the last, so that nothing can rely on one.
    server_round_robin: 1,
    ...settings,
  };
  const login = `user=${username}${password && ` password=${decodeURIComponent(password)}`}`;
  const lines = Object.entries(all).map(([name, value]) => `${name} = ${value}`);
  const folder = folderWith();
  const file = join(folder, 'pgbouncer.ini');
  writeFileSync(
    file,
    ['[databases]', `* = host=${hostname} port=${port || 5432} ${login}`, '[pgbouncer]', ...lines].join('\n'),
  );
  chmodSync(folder, 0o755);

  const pooler = spawn(PROGRAM ?? 'pgbouncer', [file], { stdio: 'ignore', ...serverUser() });
  const exited = once(pooler, 'exit');
  onTestFinished(async () => {
    pooler.kill('SIGKILL');
    await exited;
  });
  await vi.waitFor(() => executeOnPostgres(url.href, 'select 1'), { timeout: 20_000 });
  return url.href;
}
