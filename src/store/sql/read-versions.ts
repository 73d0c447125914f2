// A name may have thousands of versions, or very long ones, and each change to it needs them all. So a row that this
// process still holds is known by its stamp, and is neither fetched nor hashed again.
import type { PromptVersion } from '../../prompt/index.js';
import { chunks, type Queries } from './query-builder.js';
import { toVersion, VERSION_COLUMNS, type VersionRow } from './version-rows.js';

interface Known {
  row: VersionRow;
  hash: string;
}

/** A row stays known for as long as a version made from it is alive, as those in a catalog are. */
const sources = new WeakMap<PromptVersion, Known>();
const byStamp = new Map<string | null, WeakRef<Known>>();
const sweeper = new FinalizationRegistry<string>((stamp) => byStamp.get(stamp)?.deref() ?? byStamp.delete(stamp));

/** The versions of up to one chunk of names, or of all, by name and number. Each is a new object. */
export async function readVersions(tx: Queries, names?: string[]): Promise<PromptVersion[]> {
  const rows = tx.selectFrom('prompt_templates').leftJoin('cuecard_stamps', 'row_id', 'prompt_template_id');
  const ordered = rows.select('stamp').orderBy('name').orderBy('version');
  if (!names) return (await ordered.select(VERSION_COLUMNS).execute()).map(learn);

  const listed = await ordered.select('prompt_template_id as id').where('name', 'in', names).execute();
  const known = listed.map(({ stamp }) => byStamp.get(stamp)?.deref());
  const fetched = new Map<string, PromptVersion>();
  for (const ids of chunks(listed.filter((_, index) => !known[index]).map(({ id }) => id))) {
    const found = await rows
      .select(['stamp', ...VERSION_COLUMNS])
      .where('prompt_template_id', 'in', ids)
      .execute();
    for (const row of found) fetched.set(row.prompt_template_id, learn(row));
  }
  return listed.flatMap(({ id }, index) => {
    const source = known[index];
    return source ? recall(source) : (fetched.get(id) ?? []);
  });
}

function learn(row: VersionRow & { stamp: string | null }): PromptVersion {
  const version = toVersion(row);
  // Most names have only a first version, and holding its row would cost more memory than it saves time.
  if (row.stamp === null || version.version <= 1) return version;
  const held = byStamp.get(row.stamp)?.deref();
  const source = held?.hash === version.hash ? held : { row, hash: version.hash };
  if (source !== held) {
    byStamp.set(row.stamp, new WeakRef(source));
    sweeper.register(source, row.stamp);
  }
  sources.set(version, source);
  return version;
}

function recall(source: Known): PromptVersion {
  const version = toVersion(source.row, source.hash);
  sources.set(version, source);
  return version;
}
