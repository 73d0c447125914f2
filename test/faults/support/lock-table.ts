import Sqlite from 'better-sqlite3';
import pg from 'pg';

/** Holds a lock that keeps a table from being written, as another program's long transaction would. Gives its release. */
export async function lockTable(url: string, table: string): Promise<() => unknown> {
  if (!url.startsWith('postgres')) {
    const db = new Sqlite(url).exec('begin exclusive');
    return () => db.close();
  }
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`begin; lock table ${table} in exclusive mode`);
  return () => client.end();
}
