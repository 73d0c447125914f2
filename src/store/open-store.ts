import { createMethods, type Store, type StoreDriver, type StoreOptions } from '../contract/index.js';
import { InputError } from '../core/index.js';

/** Opens a server's URL, or a SQLite file, `:memory:` or a `postgres://` URL, which it sets up if it is empty. */
export async function openStore(url: string, options: StoreOptions = {}): Promise<Store> {
  const driver = await openDriver(url, options);
  const identity = async (): Promise<string> => (await driver.handlers.processes.identify({})).id;
  return { ...driver, ...createMethods(driver.handlers), identity };
}

async function openDriver(url: string, options: StoreOptions): Promise<StoreDriver> {
  if (/^https?:\/\//i.test(url)) return (await import('./remote/remote-store.js')).openRemoteStore(url, options);
  const dialect = dialectAt(url);
  const { openSqlStore } = await import('./sql/sql-store.js');
  return openSqlStore(dialect, url, options);
}

/**
 * The script that `migrate` would run, without running it: what the store at a URL lacks, or for `sqlite` and
 * `postgres` what an empty store needs. It is empty when there is nothing to do.
 */
export async function migrationSql(urlOrDialect: string): Promise<string> {
  const { migrationScript } = await import('./sql/sql-store.js');
  if (urlOrDialect === 'sqlite' || urlOrDialect === 'postgres') return migrationScript(urlOrDialect);
  return migrationScript(dialectAt(urlOrDialect), urlOrDialect);
}

function dialectAt(url: string): 'sqlite' | 'postgres' {
  const choices = "Give a file path, ':memory:', or a postgres:// or https:// URL.";
  if (typeof url !== 'string' || url.trim() === '') throw new InputError(`The store's address is empty. ${choices}`);
  if (/^postgres(ql)?:\/\//i.test(url)) return 'postgres';
  // A mistyped connection string must not become a file's name, nor be repeated: it may hold a password.
  if (/:\/\/|^(postgres(ql)?|sqlite|file):|^~\/|(^|[\s;])(host|dbname|password)=/i.test(url)) {
    throw new InputError(`The store's address is not of a kind that Cuecard can open. ${choices}`);
  }
  return 'sqlite';
}
