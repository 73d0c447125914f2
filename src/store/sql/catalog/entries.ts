import { LATEST, labelledVersion, numberedVersion, type PromptEntry } from '../../../catalog/index.js';
import type { VersionSelector } from '../../../contract/index.js';
import { NotFoundError } from '../../../core/index.js';
import { compilePrompt, type PromptVersion, versionNumber } from '../../../prompt/index.js';
import type { ActiveRollout } from '../../../rollout/index.js';
import { chunks, type Queries } from '../db/queries.js';
import { readVersions } from './read-versions.js';

/** The named prompts that exist, or all prompts. Call it inside a transaction. */
export async function readEntries(tx: Queries, names?: readonly string[]): Promise<Map<string, PromptEntry>> {
  const entries = new Map<string, PromptEntry & { versions: PromptVersion[] }>();
  for (const chunk of names ? chunks([...new Set(names)]) : [undefined]) {
    const named = (table: 'cuecard_labels' | 'cuecard_active_rollouts') =>
      chunk ? tx.selectFrom(table).where('name', 'in', chunk) : tx.selectFrom(table);

    for (const version of await readVersions(tx, chunk)) {
      const { name } = version;
      const entry = entries.get(name) ?? { name, versions: [], labels: {} };
      entry.versions.push(version);
      entries.set(name, entry);
    }
    // The label of a row that SQL deleted is hidden, not dropped: a seed that deletes and inserts must not move it.
    // It stays hidden if other content takes the number.
    for (const row of await named('cuecard_labels')
      .select(['name', 'label', 'version', 'hash'])
      .orderBy('label')
      .execute()) {
      const entry = entries.get(row.name);
      const version = entry && numberedVersion(entry, row.version);
      if (version && version.hash === (row.hash ?? version.hash))
        entry.labels = { ...entry.labels, [row.label]: row.version };
    }
    for (const row of await named('cuecard_active_rollouts').select(['name', 'rollout']).execute()) {
      const entry = entries.get(row.name);
      if (entry) entry.rollout = JSON.parse(row.rollout);
    }
  }
  return entries;
}

/** The name of the prompt that an unnamed row with this id is a version of. Any other text is a name already. */
export async function promptName(tx: Queries, nameOrId: string): Promise<string> {
  const rows = tx.selectFrom('prompt_templates').select('name');
  const row = await rows
    .where('prompt_template_id', '=', nameOrId)
    .where('cuecard_unnamed', 'is not', null)
    .where((eb) => eb.not(eb.exists(rows.where('name', '=', nameOrId))))
    .executeTakeFirst();
  return row?.name ?? nameOrId;
}

export async function requireEntry(tx: Queries, name: string): Promise<PromptEntry> {
  const entry = (await readEntries(tx, [name])).get(name);
  if (!entry)
    throw new NotFoundError('prompt', `The store has no prompt "${name}". See \`cuecard list\` for those it has.`);
  return entry;
}

export function requireVersion(entry: PromptEntry, selector: VersionSelector): PromptVersion {
  const found = selector === LATEST ? labelledVersion(entry, LATEST) : numberedVersion(entry, versionNumber(selector));
  if (found) return found;
  const wanted = selector === LATEST ? 'active version' : `version ${selector}`;
  throw new NotFoundError(
    'version',
    `"${entry.name}" has no ${wanted}. Its highest is ${entry.versions.at(-1)?.version}.`,
  );
}

/** A version that may be given to callers: active, and well formed. */
export function requireUsable(entry: PromptEntry, selector: VersionSelector): PromptVersion {
  const found = requireVersion(entry, selector);
  if (!found.active) {
    throw new NotFoundError(
      'version',
      `${entry.name}@${found.version} is inactive. Activate it, or choose another version.`,
    );
  }
  compilePrompt(found);
  return found;
}

/** Puts a rollout in every process's catalog, or with null takes it out. Call it inside `changeCatalog`. */
export async function setActiveRollout(tx: Queries, name: string, rollout: ActiveRollout | null): Promise<void> {
  await tx.deleteFrom('cuecard_active_rollouts').where('name', '=', name).execute();
  if (rollout)
    await tx
      .insertInto('cuecard_active_rollouts')
      .values({ name, rollout: JSON.stringify(rollout) })
      .execute();
}
