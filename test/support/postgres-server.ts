import { execFile, execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

export interface PostgresServer {
  url: string;
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Stops it and deletes its files. */
  remove(): Promise<void>;
}

const DEBIAN = '/usr/lib/postgresql';
const SETTINGS = [
  ...['fsync=off', 'full_page_writes=off', 'max_connections=300', 'unix_socket_directories='],
  // A test's database lives for a second, and holds a few rows.
  ...['autovacuum=off', 'jit=off', 'shared_buffers=32MB', 'max_wal_size=128MB'],
]
  .map((setting) => `-c ${setting}`)
  .join(' ');

/** The folder that holds `initdb` and `pg_ctl`. */
export function postgresPrograms(): string | undefined {
  const installed = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((major) => join(DEBIAN, major, 'bin')) : [];
  return [...(process.env.PATH ?? '').split(delimiter), ...installed.reverse()].find((folder) =>
    ['initdb', 'pg_ctl', 'postgres'].every((program) => existsSync(join(folder, program))),
  );
}

/** Starts a throwaway server on loopback, with its files in `folder`. */
export async function startPostgres(folder = mkdtempSync(join(tmpdir(), 'cuecard-pg-'))): Promise<PostgresServer> {
  const port = await freePort();
  const { uid, gid } = serverUser();
  if (uid !== undefined && gid !== undefined) chownSync(folder, uid, gid);
  await run(folder, 'initdb', ['-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync']);
  const options = `-h 127.0.0.1 -p ${port} ${SETTINGS}`;
  const server = {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start: () => run(folder, 'pg_ctl', ['start', '-w', '-l', join(folder, 'log'), '-o', options]),
    stop: () => run(folder, 'pg_ctl', ['stop', '-w', '-m', 'fast']),
    remove: () => removePostgres(folder),
  };
  await server.start();
  return server;
}

export async function removePostgres(folder: string): Promise<void> {
  if (existsSync(join(folder, 'data', 'postmaster.pid')))
    await run(folder, 'pg_ctl', ['stop', '-w', '-m', 'immediate']);
  rmSync(folder, { recursive: true, force: true });
}

async function run(folder: string, program: string, args: string[]): Promise<void> {
  const path = join(postgresPrograms() ?? '', program);
  await promisify(execFile)(path, ['-D', join(folder, 'data'), ...args], { cwd: folder, ...serverUser() });
}

/** Postgres and PgBouncer refuse to run as root. */
export function serverUser(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

export function freePort(): Promise<number> {
  return new Promise((resolve) => {
    const probe = createServer().listen(0, '127.0.0.1', () => {
      const { port } = probe.address() as AddressInfo;
      probe.close(() => resolve(port));
    });
  });
}
