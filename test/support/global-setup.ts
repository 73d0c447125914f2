import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removePostgres } from './postgres-server.js';

const IN_MEMORY = '/dev/shm';
const BYTES_NEEDED = 4 * 2 ** 30;

/** Makes the run's folder, for its stores and its cache. The first test that needs Postgres starts one server in it. */
export default function setup(): () => Promise<void> {
  const folder = mkdtempSync(join(freeBytes(IN_MEMORY) > BYTES_NEEDED ? IN_MEMORY : tmpdir(), 'cuecard-tests-'));
  // Postgres may run as another user.
  chmodSync(folder, 0o711);
  mkdirSync(join(folder, 'postgres'));
  process.env.CUECARD_TEST_FOLDER = folder;
  process.env.CUECARD_CACHE_DIR = join(folder, 'cache');
  return async () => {
    await removePostgres(join(folder, 'postgres'));
    rmSync(folder, { recursive: true, force: true });
  };
}

export function runFolder(): string {
  const folder = process.env.CUECARD_TEST_FOLDER;
  if (!folder) throw new Error('The Vitest configuration lacks test/support/global-setup.ts.');
  return folder;
}

function freeBytes(path: string): number {
  if (!existsSync(path)) return 0;
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}
