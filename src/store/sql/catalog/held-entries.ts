// The versions that a process holds in memory. Of a large store, it reads only those that calls are likely to get.
import { sql } from 'kysely';
import {
  LATEST,
  labelledVersion,
  liveVersion,
  PRODUCTION,
  type PromptEntry,
  type WantedVersion,
} from '../../../catalog/index.js';
import type { CatalogReader } from '../../../contract/index.js';
import { remember } from '../../../data/index.js';
import { looksLikeVersion, type PromptVersion } from '../../../prompt/index.js';
import { type Caller, storableName } from '../../../record/index.js';
import { chunks, type Queries, selectAmong } from '../db/queries.js';
import { assembleEntries, type Pointers, readEntries, readPointers } from './entries.js';
import { toVersion, VERSION_COLUMNS } from './version-rows.js';

/** A store with no more versions than this is held whole, since leaving any out would save little. */
const SMALL_STORE = 1_000;

/** How many versions a name has, and the highest number among them. */
type Extent = { name: string; count: number; highest: number };
type Numbered = Pick<PromptVersion, 'name' | 'version'>;

/**
 * The entries of these names and of those that the reader wants, or without `names` of all. Each has the versions that
 * are live, labelled, in a rollout, wanted or held already. Given `names`, each also has its latest.
 */
export async function readHeldEntries(
  tx: Queries,
  { holds, wants }: CatalogReader,
  names?: readonly string[],
): Promise<Map<string, PromptEntry>> {
  if (names?.length === 0 && wants.length === 0) return new Map();
  const wanted = names ? wants : [...wants, ...(await pinnedByCallers(tx))];
  const rows = await rowsWithIds(tx, wanted);
  const sought = names && [
    ...new Set([...names, ...wanted.map(({ id }) => storableName(id)), ...rows.map(({ name }) => name)]),
  ];
  if (await isSmall(tx)) return readEntries(tx, sought);

  const kept = new Map<string, Set<number>>();
  const keptOf = (name: string): Set<number> => remember(kept, name, () => new Set(holds(name)));
  const pointers = await readPointers(tx, sought);
  for (const { name, version } of [...rows, ...pointedAt(pointers)]) keptOf(name).add(version);
  for (const { id, version } of wanted) if (version !== undefined) keptOf(id).add(version);

  const needLatest = new Set(sought ?? wanted.flatMap(({ id, version }) => (version === undefined ? id : [])));
  const labelled = new Set(pointers.labels.flatMap(({ name, label }) => (label === PRODUCTION ? name : [])));
  const extents = await readExtents(tx, sought);
  for (const { name, highest } of extents) if (needLatest.has(name) || !labelled.has(name)) keptOf(name).add(highest);

  const numbers = extents.flatMap(({ name, highest }) =>
    [...keptOf(name)].flatMap((version) => (version <= highest ? { name, version } : [])),
  );
  const entries = assembleEntries(await readNumbered(tx, numbers), pointers);

  // Where the highest version is inactive or was never released, only all of them tell which is live or latest.
  const unclear = extents.filter(({ name, count, highest }) => {
    const entry = entries.get(name);
    if (!entry) return true;
    if (entry.versions.length === count) return false;
    const isLiveKnown = labelledVersion(entry, PRODUCTION) || liveVersion(entry)?.version === highest;
    return !isLiveKnown || (needLatest.has(name) && labelledVersion(entry, LATEST)?.version !== highest);
  });
  const whole = await readEntries(tx, [...unclear.map(({ name }) => name), ...(await unnamedAmong(tx, extents))]);
  for (const [name, entry] of whole) entries.set(name, withoutHistory(entry, keptOf(name)));

  for (const { name, count, highest } of extents) {
    const entry = entries.get(name);
    if (!entry || entry.versions.length === count) continue;
    entry.omitted = { highest, latest: !whole.has(name) && labelledVersion(entry, LATEST)?.version !== highest };
  }
  return entries;
}

async function isSmall(tx: Queries): Promise<boolean> {
  return !(await tx.selectFrom('prompt_templates').select('name').limit(1).offset(SMALL_STORE).executeTakeFirst());
}

/** What recorded calls asked for by a number, as `latest` or by a row's id, so that it is at hand in an outage. */
async function pinnedByCallers(tx: Queries): Promise<WantedVersion[]> {
  const rows = await tx
    .selectFrom('cuecard_callers')
    .select('caller')
    .where((eb) =>
      eb.or(['"version":', '"label":"latest"', '"defaultPrompt":'].map((text) => eb('caller', 'like', `%${text}%`))),
    )
    .execute();
  return rows.flatMap(({ caller }): WantedVersion[] => {
    const { prompt, version = '', label, defaultPrompt }: Caller = JSON.parse(caller ?? '{}');
    if (prompt === undefined) return defaultPrompt ? [{ id: defaultPrompt }] : [];
    if (looksLikeVersion(version)) return [{ id: prompt, version: Number(version.replace(/v/i, '')) }];
    return version === LATEST || label === LATEST ? [{ id: prompt }] : [];
  });
}

async function rowsWithIds(tx: Queries, wanted: readonly WantedVersion[]): Promise<Numbered[]> {
  const ids = wanted.flatMap(({ id, version }) => (version === undefined ? storableName(id) : []));
  return selectAmong(tx.selectFrom('prompt_templates').select(['name', 'version']), 'prompt_template_id', ids);
}

function pointedAt({ labels, rollouts }: Pointers): Numbered[] {
  const inRollouts = rollouts.flatMap(({ name, rollout: { control, arms } }) =>
    [control, ...arms.map(({ version }) => version)].map((version) => ({ name, version })),
  );
  return [...labels, ...inRollouts];
}

/** It reads an index alone, and none of the rows. */
async function readExtents(tx: Queries, names?: readonly string[]): Promise<Extent[]> {
  const select = tx
    .selectFrom('prompt_templates')
    .select(({ fn }) => ['name', fn.countAll<number>().as('count'), fn.max('version').as('highest')])
    .groupBy('name');
  return selectAmong(select, 'name', names);
}

/** Those of these versions that exist, each name's in rising order. */
async function readNumbered(tx: Queries, numbers: readonly Numbered[]): Promise<PromptVersion[]> {
  const versions: PromptVersion[] = [];
  for (const chunk of chunks(numbers)) {
    const pairs = sql.join(chunk.map(({ name, version }) => sql`(${name}, ${version})`));
    const rows = await tx
      .selectFrom('prompt_templates')
      .select(VERSION_COLUMNS)
      .where(sql<boolean>`(name, version) in (select column1, cast(column2 as bigint) from (values ${pairs}) as pairs)`)
      .execute();
    for (const row of rows) versions.push(toVersion(row));
  }
  return versions.sort((a, b) => a.version - b.version);
}

/** The id of a row that was seeded with no name is a reference, so a catalog has all such rows. */
async function unnamedAmong(tx: Queries, extents: readonly Extent[]): Promise<string[]> {
  const several = new Set(extents.flatMap(({ name, count }) => (count > 1 ? name : [])));
  if (several.size === 0) return [];
  const rows = await tx.selectFrom('prompt_templates').select('name').where(sql<boolean>`cuecard_unnamed`).execute();
  return rows.map(({ name }) => name).filter((name) => several.has(name));
}

function withoutHistory(entry: PromptEntry, kept: ReadonlySet<number>): PromptEntry {
  const needed = [liveVersion(entry), labelledVersion(entry, LATEST), entry.versions.at(-1)];
  const versions = entry.versions.filter((it) => it.unnamed || kept.has(it.version) || needed.includes(it));
  return { ...entry, versions };
}
