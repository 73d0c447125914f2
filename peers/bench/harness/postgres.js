import { fileURLToPath } from 'node:url';

/** The server in CUECARD_TEST_POSTGRES_URL, else a throwaway one where Postgres is installed, else nothing. */
export async function findPostgres() {
  const url = process.env.CUECARD_TEST_POSTGRES_URL;
  if (url) return { url, remove() {} };
  const { runnerImport } = await import('vite');
  const source = fileURLToPath(new URL('../../../test/support/postgres-server.ts', import.meta.url));
  const { postgresPrograms, startPostgres } = (await runnerImport(source)).module;
  return postgresPrograms() && startPostgres();
}
