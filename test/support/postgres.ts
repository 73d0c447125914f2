import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { vi } from 'vitest';
import { runFolder } from './global-setup.js';
import { postgresPrograms, startPostgres } from './postgres-server.js';

export { startPostgres };

/**
 * Whether tests on Postgres can run, for `describe.skipIf`. If not it says so, or with CUECARD_TEST_NO_SKIP=1 fails.
 * `own` is for tests that start a server of their own.
 */
export function hasPostgres({ own = false } = {}): boolean {
  if (postgresPrograms() || (!own && process.env.CUECARD_TEST_POSTGRES_URL)) return true;
  const reason = 'its programs are not installed, and CUECARD_TEST_POSTGRES_URL names no server';
  if (process.env.CUECARD_TEST_NO_SKIP === '1') throw new Error(`The tests on Postgres cannot run: ${reason}.`);
  console.warn(`Skipping the tests on Postgres: ${reason}.`);
  return false;
}

/** The URL of a new database on the test run's server: an empty one, or a copy of the one at `original`. */
export async function freshDatabase(original?: string): Promise<string> {
  const url = new URL(await sharedServer());
  const name = `cuecard_test_${randomBytes(8).toString('hex')}`;
  const template = original ? new URL(original).pathname.slice(1) : 'template1';
  await administer(`create database ${name} template ${template} strategy file_copy`);
  url.pathname = name;
  return url.href;
}

export async function dropDatabase(url: string): Promise<void> {
  await administer(`drop database ${new URL(url).pathname.slice(1)} with (force)`);
}

let adminPool: pg.Pool | undefined;

/** Each connection costs Postgres a new process, so this one is kept. */
async function administer(statement: string): Promise<void> {
  const connectionString = await sharedServer();
  adminPool ??= new pg.Pool({ connectionString, allowExitOnIdle: true }).on('error', () => {});
  await adminPool.query(statement);
}

/** Runs a script on a connection of its own, and gives the rows of its last statement. */
export async function executeOnPostgres(url: string, script: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query(script)].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

async function sharedServer(): Promise<string> {
  const given = process.env.CUECARD_TEST_POSTGRES_URL;
  if (given) return given;
  const folder = join(runFolder(), 'postgres');
  const file = join(folder, 'url');
  // Of several workers, only one is told that it made the folder.
  if (mkdirSync(join(folder, 'claimed'), { recursive: true })) {
    writeFileSync(`${file}.new`, (await startPostgres(folder)).url);
    renameSync(`${file}.new`, file);
  }
  await vi.waitUntil(() => existsSync(file), { timeout: 50_000 });
  return readFileSync(file, 'utf8');
}
