import type { Updateable } from 'kysely';
import { LATEST, labelledVersion, numberedVersion, type PromptEntry } from '../../../catalog/index.js';
import type { VersionSelector } from '../../../contract/index.js';
import { NotFoundError } from '../../../core/index.js';
import { groupBy } from '../../../data/index.js';
import { compilePrompt, type PromptVersion, versionNumber } from '../../../prompt/index.js';
import type { ActiveRollout } from '../../../rollout/index.js';
import { chunks, type Queries, selectAmong } from '../db/queries.js';
import type { RolloutTable } from '../db/tables.js';
import { readVersions } from './read-versions.js';

/** What points at prompts' versions. */
export interface Pointers {
  labels: { name: string; label: string; version: number; hash: string | null }[];
  rollouts: { name: string; rollout: ActiveRollout }[];
}

/** The named prompts that exist, or all prompts. Call it inside a transaction. */
export async function readEntries(
  tx: Queries,
  names?: readonly string[],
  written?: ReadonlyMap<string, PromptVersion>,
): Promise<Map<string, PromptEntry>> {
  const distinct = names && [...new Set(names)];
  const versions: PromptVersion[][] = [];
  for (const chunk of distinct ? chunks(distinct) : [undefined]) versions.push(await readVersions(tx, chunk, written));
  return assembleEntries(versions.flat(), await readPointers(tx, distinct));
}

export async function readPointers(tx: Queries, names?: readonly string[]): Promise<Pointers> {
  const labels = tx.selectFrom('cuecard_labels').select(['name', 'label', 'version', 'hash']).orderBy('label');
  const rollouts = await selectAmong(tx.selectFrom('cuecard_active_rollouts').selectAll(), 'name', names);
  return {
    labels: await selectAmong(labels, 'name', names),
    rollouts: rollouts.map(({ name, rollout }) => ({ name, rollout: JSON.parse(rollout) })),
  };
}

/** Each name's versions must come in rising order. */
export function assembleEntries(all: readonly PromptVersion[], pointers: Pointers): Map<string, PromptEntry> {
  const labelsOf = groupBy(pointers.labels, ({ name }) => name);
  const entries = new Map<string, PromptEntry>();
  for (const [name, versions] of groupBy(all, ({ name }) => name)) {
    // The label of a row that SQL deleted is hidden, not dropped: a seed that deletes and inserts must not move it.
    // It stays hidden if other content takes the number.
    const hashes = new Map(versions.map(({ version, hash }) => [version, hash]));
    const shown = (labelsOf.get(name) ?? []).filter(({ version, hash }) =>
      hash === null ? hashes.has(version) : hashes.get(version) === hash,
    );
    entries.set(name, { name, versions, labels: Object.fromEntries(shown.map((row) => [row.label, row.version])) });
  }
  for (const { name, rollout } of pointers.rollouts) {
    const entry = entries.get(name);
    if (entry) entry.rollout = rollout;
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

/** A prompt that the store lacks has no versions. */
export async function readEntry(tx: Queries, name: string): Promise<PromptEntry> {
  return (await readEntries(tx, [name])).get(name) ?? { name, versions: [], labels: {} };
}

export async function requireEntry(tx: Queries, name: string): Promise<PromptEntry> {
  const entry = await readEntry(tx, name);
  if (entry.versions.length === 0)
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

export async function updateRollout(tx: Queries, id: string, changes: Updateable<RolloutTable>): Promise<void> {
  await tx.updateTable('cuecard_rollouts').set(changes).where('id', '=', id).execute();
}
