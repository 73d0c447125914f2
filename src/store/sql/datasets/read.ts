// A row is stored once, with the revision that added it and the one that removed it. A revision has the rows in between.
import { type Expression, sql } from 'kysely';
import type { CheckedInput, DatasetRevision, DatasetRow, Page } from '../../../contract/index.js';
import { NotFoundError } from '../../../core/index.js';
import { parseRef } from '../../../prompt/index.js';
import { type Queries, readPage, toPage } from '../db/queries.js';
import type { Tables } from '../db/tables.js';

const SEARCHED_AT_ONCE = 1000;

type RevisionRow = Tables['cuecard_dataset_revisions'];

function isIn({ name, revision }: Pick<RevisionRow, 'name' | 'revision'>): Expression<boolean> {
  return sql`name = ${name} and added_in <= ${revision} and (removed_in is null or removed_in > ${revision})`;
}

export function findRevision(tx: Queries, name: string, revision?: number): Promise<RevisionRow | undefined> {
  const all = tx.selectFrom('cuecard_dataset_revisions').selectAll().where('name', '=', name);
  const wanted = revision === undefined ? all : all.where('revision', '=', revision);
  return wanted.orderBy('revision', 'desc').limit(1).executeTakeFirst();
}

/** `ref` is `golden`, `golden@latest` or `golden@3`. */
export async function requireRevision(tx: Queries, ref: string): Promise<RevisionRow> {
  const { id: name, version } = parseRef(ref);
  const found = await findRevision(tx, name, typeof version === 'number' ? version : undefined);
  if (found) return found;
  const newest = await findRevision(tx, name);
  throw new NotFoundError(
    'dataset',
    newest
      ? `The dataset '${name}' has no revision ${version}. Its newest is ${newest.revision}.`
      : `There is no dataset '${name}'. \`cuecard datasets\` lists them.`,
  );
}

/** Rows are counted as they are read, since erasing a unit takes some from every revision. */
export async function describeRevision(tx: Queries, stored: RevisionRow): Promise<DatasetRevision> {
  const { name, revision, added, removed } = stored;
  const rows = tx.selectFrom('cuecard_dataset_rows').where(isIn(stored));
  const { rowCount } = await rows.select(({ fn }) => fn.countAll<number>().as('rowCount')).executeTakeFirstOrThrow();
  return {
    name,
    revision,
    createdAt: stored.created_at,
    createdBy: stored.created_by,
    ...(stored.note !== null && { note: stored.note }),
    rowCount,
    missing: Math.max(0, stored.row_count - rowCount),
    added,
    removed,
  };
}

async function describePage(tx: Queries, { items, next }: Page<RevisionRow>): Promise<Page<DatasetRevision>> {
  const described: DatasetRevision[] = [];
  for (const item of items) described.push(await describeRevision(tx, item));
  return { items: described, next };
}

export async function listDatasets(tx: Queries, query: CheckedInput<'GET /datasets'>): Promise<Page<DatasetRevision>> {
  const prefix = sql`cast(${query.prefix ?? ''} as text)`;
  const newest = tx
    .selectFrom('cuecard_dataset_revisions')
    .selectAll()
    .where(sql<boolean>`(name, revision) in (select name, max(revision) from cuecard_dataset_revisions group by name)`)
    .where(sql<boolean>`substr(name, 1, length(${prefix})) = ${prefix}`);
  return describePage(tx, await readPage(newest, ['name', 'asc'], query));
}

export async function listRevisions(
  tx: Queries,
  query: CheckedInput<'GET /datasets/revisions'>,
): Promise<Page<DatasetRevision>> {
  const { name } = await requireRevision(tx, query.name);
  const all = tx.selectFrom('cuecard_dataset_revisions').selectAll().where('name', '=', name);
  return describePage(tx, await readPage(all, ['revision', 'desc'], query));
}

export async function listRows(tx: Queries, query: CheckedInput<'GET /datasets/rows'>): Promise<Page<DatasetRow>> {
  const revision = await requireRevision(tx, query.name);
  const all = tx.selectFrom('cuecard_dataset_rows').select(['number', 'id', 'content']).where(isIn(revision));
  const order = query.newestFirst ? 'desc' : 'asc';
  const search = query.search?.toLowerCase();
  const limit = search ? SEARCHED_AT_ONCE : query.limit + 1;
  const found: { number: number; row: DatasetRow }[] = [];
  for (let cursor: string | null | undefined = query.cursor; cursor !== null && found.length <= query.limit; ) {
    const page: Page<Pick<Tables['cuecard_dataset_rows'], 'number' | 'id' | 'content'>> = await readPage(
      all,
      ['number', order],
      { limit, cursor },
    );
    for (const { number, id, content } of page.items) {
      const row: DatasetRow = { id, ...JSON.parse(content) };
      if (!search || holds([row.input, row.variables, row.expected], search)) found.push({ number, row });
    }
    cursor = page.next;
  }
  const { items, next } = toPage(found, query.limit, ({ number }) => String(number));
  return { items: items.map(({ row }) => row), next };
}

/** Searched here, since SQL would also match a row's keys and setup, and the databases fold letter case differently. */
function holds(value: unknown, search: string): boolean {
  if (typeof value !== 'object') return value !== undefined && String(value).toLowerCase().includes(search);
  return Object.values(value ?? {}).some((part) => holds(part, search));
}
