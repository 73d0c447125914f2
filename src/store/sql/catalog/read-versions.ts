import { remember } from '../../../data/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { type Queries, selectAmong } from '../db/queries.js';
import type { VersionRow } from '../db/tables.js';
import { toVersion, VERSION_COLUMNS } from './version-rows.js';

/**
 * The versions of up to one chunk of names, or of all, by name and number. Each is a new object, unless
 * it is in `written`: the rows that this transaction has inserted and not changed since, by id.
 *
 * A name may have thousands of versions, or very long ones, and each change to it needs them all. A trigger gives a row
 * a new stamp whenever it is written, so a row whose stamp is in the cache is neither fetched nor hashed again.
 */
export async function readVersions(
  tx: Queries,
  names?: string[],
  written?: ReadonlyMap<string, PromptVersion>,
): Promise<PromptVersion[]> {
  const rows = tx.selectFrom('prompt_templates').leftJoin('cuecard_stamps', 'row_id', 'prompt_template_id');
  const ordered = rows.select('stamp').orderBy('name').orderBy('version');
  if (!names) {
    const all = await ordered.select(VERSION_COLUMNS).execute();
    tx.versionCache.clear();
    return all.map((row) => toCachedVersion(tx, row));
  }

  const listed = await ordered.select(['prompt_template_id as id', 'name']).where('name', 'in', names).execute();
  const cached = listed.map(({ name, stamp }) => tx.versionCache.get(name)?.get(stamp ?? ''));
  const missing = listed.filter(({ id }, index) => !cached[index] && !written?.has(id)).map(({ id }) => id);
  const missingRows = await selectAmong(rows.select(['stamp', ...VERSION_COLUMNS]), 'prompt_template_id', missing);
  const fetched = new Map(missingRows.map((row) => [row.prompt_template_id, row]));
  // Each name's cache is filled afresh, so rows that were changed or deleted do not pile up.
  for (const name of names) tx.versionCache.delete(name);
  return listed.flatMap(({ id }, index) => {
    const row = cached[index]?.row ?? fetched.get(id);
    return row ? toCachedVersion(tx, row, cached[index]?.hash) : (written?.get(id) ?? []);
  });
}

function toCachedVersion(tx: Queries, row: VersionRow & { stamp?: string | null }, hash?: string): PromptVersion {
  const version = toVersion(row, hash);
  // Most names have only a first version, and holding its row would cost more memory than it saves time.
  if (row.stamp && version.version > 1) {
    remember(tx.versionCache, row.name, () => new Map()).set(row.stamp, { row, hash: version.hash });
  }
  return version;
}
