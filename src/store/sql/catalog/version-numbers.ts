// A version's number is never given twice: runs, rollouts and the log go on naming it after SQL has deleted its row.
import { sql } from 'kysely';
import type { PromptEntry } from '../../../catalog/index.js';
import { ConflictError, InputError } from '../../../core/index.js';
import { remember } from '../../../data/index.js';
import { MAX_INTEGER } from '../../../record/index.js';
import { type Queries, selectAmong } from '../db/queries.js';
import { toVersion, VERSION_COLUMNS } from './version-rows.js';

/** Leaves 47 million numbers for later saves, and room for dates such as 2025013101. */
const MAX_IMPORTED = 2_100_000_000;

/** The numbers that one name has had. */
export interface UsedNumbers {
  highest: number;
  /** For each deleted version, its `created_at` as it was spelt, if that is known. */
  deleted: Map<number, string | null>;
}

export async function readUsedNumbers(tx: Queries, names: readonly string[]): Promise<(name: string) => UsedNumbers> {
  const all = new Map<string, UsedNumbers>();
  const usedBy = (name: string): UsedNumbers => remember(all, name, () => ({ highest: 0, deleted: new Map() }));
  const highest = tx.selectFrom('cuecard_changes').select(['name', 'highest_version']).where('kind', '=', 'prompt');
  const deleted = tx.selectFrom('cuecard_deleted_versions').selectAll();
  for (const row of await selectAmong(highest, 'name', names)) usedBy(row.name).highest = row.highest_version;
  for (const row of await selectAmong(deleted, 'name', names))
    usedBy(row.name).deleted.set(row.version, row.created_at);
  return usedBy;
}

/** The versions of a name that SQL deleted and inserted again: for each number, the hash of what it now holds. */
export async function readReinserted(db: Queries, name: string): Promise<Map<number, string>> {
  const deleted = db.selectFrom('cuecard_deleted_versions').select('version').where('name', '=', name);
  const versions = db.selectFrom('prompt_templates').select(VERSION_COLUMNS).where('name', '=', name);
  const rows = await versions.where('version', 'in', deleted).execute();
  return new Map(rows.map((row) => toVersion(row)).map(({ version, hash }) => [version, hash]));
}

/** An export of format 1 does not list its deleted versions, but its log names them. */
export async function noteDeletedVersions(tx: Queries): Promise<void> {
  await sql`insert into cuecard_deleted_versions (name, version)
    select distinct name, version from cuecard_log as logged
    where action in ('save', 'promote') and name is not null and version is not null
      and not exists (select 1 from prompt_templates as kept where kept.name = logged.name and kept.version = logged.version)
    on conflict do nothing`.execute(tx);
}

/** The number for a new version. If the highest possible one was used and deleted, it goes on from the others. */
export function nextNumber({ name, versions }: PromptEntry, { highest, deleted }: UsedNumbers): number {
  if (highest < MAX_INTEGER) return highest + 1;
  let next = (versions.at(-1)?.version ?? 0) + 1;
  while (deleted.has(next)) next += 1;
  if (next <= MAX_INTEGER) return next;
  throw new ConflictError(
    `"${name}" has the highest version number that there can be. Delete that row with SQL, or save under another name.`,
  );
}

/** The number that an imported version brings, if it may have it. */
export function importedNumber(name: string, version: number, { highest, deleted }: UsedNumbers): number {
  if (version > MAX_IMPORTED) {
    throw new InputError(
      `${name}@${version} would leave no numbers for later versions. Number it ${MAX_IMPORTED} or lower.`,
    );
  }
  if (deleted.has(version) || (version === highest && highest > 0)) throw numberTaken(name, version);
  return version;
}

export function numberTaken(name: string, version: number): ConflictError {
  return new ConflictError(
    `${name}@${version} was deleted from this store, and a version's number is never given twice. ` +
      'Import it with a new number, under another name, or into another store.',
    { code: 'version_exists' },
  );
}
