import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removePostgres } from './postgres-server.js';

/** Only makes a folder. The first test that needs Postgres starts the run's one server in it. */
export default function setup(): () => Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'cuecard-pg-'));
  process.env.CUECARD_TEST_POSTGRES_FOLDER = folder;
  return () => removePostgres(folder);
}
