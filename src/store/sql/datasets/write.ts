import { sql } from 'kysely';
import {
  type Authorship,
  type CheckedInput,
  type DatasetChange,
  MAX_DATASET_ROWS,
  type NewDatasetRow,
} from '../../../contract/index.js';
import { ConflictError, InputError, LimitError, NotFoundError } from '../../../core/index.js';
import { isObject, whole } from '../../../data/index.js';
import { digest, storableName } from '../../../record/index.js';
import { authorOf } from '../db/author.js';
import { bulkInsert, chunks, type Queries, selectAmong } from '../db/queries.js';
import { findRevision, requireRevision } from './read.js';

const insertRows = bulkInsert('cuecard_dataset_rows');

interface CurrentRow {
  number: number;
  id: string;
  run_id: string | null;
}

interface Revising extends Authorship {
  name: string;
  current: CurrentRow[];
  added: [id: string, row: NewDatasetRow][];
  removed: CurrentRow[];
}

/** Changes to datasets, and erasing, take turns. Readers do not wait. */
async function lockDatasets(tx: Queries): Promise<void> {
  if (tx.dialect === 'postgres') await sql`lock table cuecard_datasets in exclusive mode`.execute(tx);
}

export async function addRows(tx: Queries, input: CheckedInput<'POST /datasets/rows'>): Promise<DatasetChange> {
  const { replace, fromRuns, insteadOf = [] } = input;
  await lockDatasets(tx);
  const rows = fromRuns ? await withStoredRuns(tx, input.rows) : input.rows;
  if (rows.length === 0) throw new InputError('There are no rows to add.');
  const given = new Map<string, NewDatasetRow>();
  for (const row of rows) {
    const id = idOf(row);
    if (!given.has(id)) given.set(id, row);
  }

  const current = await currentRows(tx, input.name);
  const known = new Set(current.map(({ id }) => id));
  const added = [...given].filter(([id]) => !known.has(id));
  // A run that was corrected since it was added must not stay with both expected values.
  const runs = new Set(rows.map(({ run }) => run));
  const replaced = new Set(requireRows(current, insteadOf, input.name));
  const removed = current.filter(
    (row) => !given.has(row.id) && (replace || replaced.has(row) || (row.run_id && runs.has(row.run_id))),
  );
  return { ...(await revise(tx, { ...input, current, added, removed })), duplicates: rows.length - added.length };
}

export async function removeRows(
  tx: Queries,
  input: CheckedInput<'POST /datasets/rows/remove'>,
): Promise<DatasetChange> {
  await lockDatasets(tx);
  const { name, revision } = await requireRevision(tx, input.name);
  const current = await currentRows(tx, name);
  return revise(tx, { ...input, current, added: [], removed: requireRows(current, input.ids, `${name}@${revision}`) });
}

function requireRows(current: CurrentRow[], ids: readonly string[], ref: string): CurrentRow[] {
  const wanted = new Set(ids);
  const found = current.filter(({ id }) => wanted.delete(id));
  const [unknown] = wanted;
  if (unknown === undefined) return found;
  throw new NotFoundError('row', `${ref} has no row '${unknown.slice(0, 40)}'. Nothing was removed.`);
}

/** The rows come from the store and not from the caller, so one that was erased since does not come back. */
export async function revertRevision(
  tx: Queries,
  { revision, ...input }: CheckedInput<'POST /datasets/revert'>,
): Promise<DatasetChange> {
  await lockDatasets(tx);
  const { name } = await requireRevision(tx, `${input.name}@${revision}`);
  const rows = tx.selectFrom('cuecard_dataset_rows').where('name', '=', name).orderBy('number');
  const gained = new Set((await rows.select('id').where('added_in', '=', revision).execute()).map(({ id }) => id));
  const lost = await rows.select(['id', 'run_id', 'content']).where('removed_in', '=', revision).execute();
  const current = await currentRows(tx, name);
  const removed = current.filter(({ id }) => gained.has(id));
  const kept = new Set(current.flatMap(({ id, run_id }) => (gained.has(id) ? [] : [id, run_id ?? id])));
  if (removed.length < gained.size || lost.some(({ id, run_id }) => kept.has(id) || kept.has(run_id ?? id))) {
    throw new ConflictError(`A later change to '${name}' touched the same rows, so nothing was taken back.`);
  }
  return revise(tx, { ...input, current, removed, added: lost.map(({ id, content }) => [id, JSON.parse(content)]) });
}

/** Its row in `cuecard_datasets` stays, so that `golden@3` never comes to mean other rows. */
export async function removeDataset(
  tx: Queries,
  { name, expectedRevision }: CheckedInput<'POST /datasets/remove'>,
): Promise<void> {
  await lockDatasets(tx);
  const { revision, created_by } = await requireRevision(tx, name);
  if (revision !== (expectedRevision ?? revision)) {
    throw new ConflictError(
      `${created_by} changed '${name}' in the meantime, so it was not deleted. Look at it again.`,
    );
  }
  await noteRevision(tx, name, revision);
  await tx.deleteFrom('cuecard_dataset_rows').where('name', '=', name).execute();
  await tx.deleteFrom('cuecard_dataset_revisions').where('name', '=', name).execute();
}

/** Deletes the copies of a unit's runs from every revision. Call it once the runs are gone, so that none is added again. */
export async function eraseDatasetRows(tx: Queries, unit: string): Promise<void> {
  await lockDatasets(tx);
  await tx.deleteFrom('cuecard_dataset_rows').where('unit', '=', unit).execute();
}

/** The same for the same call and expected value, in any order of keys. Each unit has its own rows, to be erased with it. */
function idOf({ input, variables, expected, setup, unit }: NewDatasetRow): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return digest(JSON.stringify({ input, variables, expected, setup, unit }, sorted)).slice(0, 16);
}

async function withStoredRuns(tx: Queries, rows: NewDatasetRow[]): Promise<NewDatasetRow[]> {
  const ids = rows.flatMap(({ run }) => run ?? []);
  const found = await selectAmong(tx.selectFrom('cuecard_runs').select('event_id'), 'event_id', ids);
  const stored = new Set<string | undefined>(found.map(({ event_id }) => event_id));
  return rows.filter(({ run }) => stored.has(run));
}

function currentRows(tx: Queries, name: string): Promise<CurrentRow[]> {
  const rows = tx.selectFrom('cuecard_dataset_rows').select(['number', 'id', 'run_id']);
  return rows.where('name', '=', name).where('removed_in', 'is', null).execute();
}

/** Makes the next revision, unless it would be the same as the newest. */
async function revise(tx: Queries, { name, current, added, removed, ...by }: Revising): Promise<DatasetChange> {
  const rowCount = current.length + added.length - removed.length;
  if (rowCount > MAX_DATASET_ROWS) throw new LimitError(`A dataset may have ${whole(MAX_DATASET_ROWS)} rows at most.`);
  const counts = { added: added.length, removed: removed.length };
  const change = { name, rowCount, ...counts, duplicates: 0, warnings: [] };
  const newest = (await findRevision(tx, name))?.revision ?? 0;
  if (added.length + removed.length === 0) return { ...change, revision: newest };

  const revision = Math.max(newest, await lastRevision(tx, name)) + 1;
  const { actor, note = null } = authorOf(by);
  await noteRevision(tx, name, revision);
  await tx
    .insertInto('cuecard_dataset_revisions')
    .values({ name, revision, created_at: Date.now(), created_by: actor, note, row_count: rowCount, ...counts })
    .execute();
  for (const numbers of chunks(removed.map(({ number }) => number))) {
    const update = tx.updateTable('cuecard_dataset_rows').set({ removed_in: revision });
    await update.where('name', '=', name).where('number', 'in', numbers).execute();
  }
  const first = (await lastRowNumber(tx, name)) + 1;
  await insertRows(
    tx,
    added.map(([id, row], index) => ({
      name,
      number: first + index,
      id,
      added_in: revision,
      from_run: Number((row.setup ?? row.run ?? row.unit) !== undefined),
      run_id: row.run ?? null,
      unit: row.unit === undefined ? null : storableName(row.unit),
      content: JSON.stringify(row),
    })),
  );
  return { ...change, revision };
}

async function lastRevision(tx: Queries, name: string): Promise<number> {
  const found = await tx.selectFrom('cuecard_datasets').selectAll().where('name', '=', name).executeTakeFirst();
  return found?.last_revision ?? 0;
}

async function noteRevision(tx: Queries, name: string, revision: number): Promise<void> {
  const last_revision = Math.max(revision, await lastRevision(tx, name));
  await tx
    .insertInto('cuecard_datasets')
    .values({ name, last_revision })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ last_revision }))
    .execute();
}

async function lastRowNumber(tx: Queries, name: string): Promise<number> {
  const rows = tx.selectFrom('cuecard_dataset_rows').select('number').where('name', '=', name);
  return (await rows.orderBy('number', 'desc').limit(1).executeTakeFirst())?.number ?? 0;
}
