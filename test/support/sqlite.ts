import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { openStore } from '../../src/store/index.js';
import { runFolder } from './global-setup.js';

/** A copy must not pass for the store that it was made from. */
export const newIdentity = () => `update cuecard_identity set id = '${crypto.randomUUID().replaceAll('-', '')}'`;

/** The path of a file that does not exist yet. */
export function emptyFile(): string {
  return join(mkdtempSync(join(runFolder(), 'store-')), 'cuecard.db');
}

let original: Promise<string> | undefined;

/** A new store that has its tables. A copy takes a sixth of the time of the migrations, which `:memory:` would run. */
export async function storeFile(): Promise<string> {
  original ??= migrated(emptyFile());
  const path = emptyFile();
  copyFileSync(await original, path);
  executeOnSqlite(path, newIdentity());
  return path;
}

export async function migrated(url: string): Promise<string> {
  await (await openStore(url)).close();
  return url;
}

/** Removes one of the files above, with its spool. */
export function removeFile(path: string): void {
  rmSync(dirname(path), { recursive: true, force: true });
}

/** Runs a script on a connection of its own. A lone SELECT gives its rows. */
export function executeOnSqlite(path: string, script: string): Record<string, unknown>[] {
  const db = new Sqlite(path);
  try {
    if (/^\s*select/i.test(script)) return db.prepare(script).all();
    db.exec(script);
    return [];
  } finally {
    db.close();
  }
}
