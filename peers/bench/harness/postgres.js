import { fileURLToPath } from 'node:url';

/** Runs `work` with a server in CUECARD_TEST_POSTGRES_URL: the one given, else a throwaway one if it is installed. */
export async function withPostgres(work) {
  if (process.env.CUECARD_TEST_POSTGRES_URL) return work();
  const { runnerImport } = await import('vite');
  const source = fileURLToPath(new URL('../../../test/support/postgres-server.ts', import.meta.url));
  const { postgresPrograms, startPostgres } = (await runnerImport(source)).module;
  if (!postgresPrograms()) return work();

  const server = await startPostgres();
  process.env.CUECARD_TEST_POSTGRES_URL = server.url;
  const interrupted = () => server.remove().finally(() => process.exit(1));
  process.once('SIGINT', interrupted).once('SIGTERM', interrupted);
  return work().finally(() => {
    process.off('SIGINT', interrupted).off('SIGTERM', interrupted);
    return server.remove();
  });
}
