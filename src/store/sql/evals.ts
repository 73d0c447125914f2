import { sql } from 'kysely';
import type { CheckedInput, EvalReport, EvalRow, KeptAnswer, Page, StoreHandlers } from '../../contract/index.js';
import { ConflictError, NotFoundError } from '../../core/index.js';
import { storableName } from '../../record/index.js';
import { authorOf } from './db/author.js';
import type { Database } from './db/database.js';
import { bulkInsert, type Queries, readPage, selectAmong } from './db/queries.js';
import type { Tables } from './db/tables.js';

const insertRows = bulkInsert('cuecard_eval_rows', { onConflict: 'skip' });

export function evalHandlers(db: Database): StoreHandlers['evals'] {
  return {
    ...answerHandlers(db),
    list: (query) => listReports(db.queries, query),
    get: ({ id }) => requireReport(db.queries, id),
    rows: (query) => db.read((tx) => listRows(tx, query)),
    remove: ({ id }) => db.write((tx) => removeEval(tx, id)),
    addRows: ({ id, rows }) => db.append((tx) => addRows(tx, id, rows)),
    save: ({ report, ...by }) => db.write((tx) => saveReport(tx, { ...report, createdBy: authorOf(by).actor })),
  };
}

async function listReports(tx: Queries, query: CheckedInput<'GET /evals'>): Promise<Page<EvalReport>> {
  let select = tx.selectFrom('cuecard_evals').selectAll();
  if (query.prompt) {
    const ids = tx.selectFrom('cuecard_eval_prompts').select('eval_id').where('name', '=', query.prompt);
    select = select.where('id', 'in', ids);
  }
  const { items, next } = await readPage(select, ['id', 'desc'], query);
  return { items: items.map(({ report }) => JSON.parse(report)), next };
}

async function findReport(tx: Queries, id: string): Promise<EvalReport | undefined> {
  const select = tx.selectFrom('cuecard_evals').select('report');
  const found = await select.where('id', '=', id).executeTakeFirst();
  return found && JSON.parse(found.report);
}

async function requireReport(tx: Queries, id: string): Promise<EvalReport> {
  const report = await findReport(tx, id);
  if (!report) throw new NotFoundError('eval', `There is no eval '${id}'. \`cuecard evals\` lists them.`);
  return report;
}

async function listRows(tx: Queries, query: CheckedInput<'GET /evals/rows'>): Promise<Page<EvalRow>> {
  const { id, flipped } = query;
  await requireReport(tx, id);
  let select = tx.selectFrom('cuecard_eval_rows').select(['number', 'content']).where('eval_id', '=', id);
  // A literal, or the partial index could not be used.
  if (flipped) select = select.where('flipped', '=', sql.lit(1));
  const { items, next } = await readPage(select, ['number', 'asc'], query);
  return { items: items.map(({ content }) => JSON.parse(content)), next };
}

async function removeEval(tx: Queries, id: string): Promise<void> {
  await requireReport(tx, id);
  await tx.deleteFrom('cuecard_evals').where('id', '=', id).execute();
  await tx.deleteFrom('cuecard_eval_prompts').where('eval_id', '=', id).execute();
  await tx.deleteFrom('cuecard_eval_rows').where('eval_id', '=', id).execute();
}

async function requireUnsaved(tx: Queries, id: string): Promise<void> {
  if (await findReport(tx, id)) throw new ConflictError(`The eval '${id}' is finished, and cannot change.`);
}

async function addRows(tx: Queries, id: string, rows: readonly EvalRow[]): Promise<void> {
  await requireUnsaved(tx, id);
  const records = rows.map((row) => ({
    eval_id: id,
    number: row.number,
    flipped: Number(row.flipped),
    run_id: row.run || null,
    unit: row.unit === undefined ? null : storableName(row.unit),
    content: JSON.stringify(row),
  }));
  await insertRows(tx, records);
}

async function saveReport(tx: Queries, report: EvalReport): Promise<EvalReport> {
  const { id, versions } = report;
  await requireUnsaved(tx, id);
  const names = new Set(versions.map(({ name }) => name));
  await tx
    .insertInto('cuecard_evals')
    .values({ id, report: JSON.stringify(report) })
    .execute();
  await tx
    .insertInto('cuecard_eval_prompts')
    .values([...names].map((name) => ({ name, eval_id: id })))
    .execute();
  // A run may have been erased while the eval that replays it was under way.
  const original = tx
    .selectFrom('cuecard_runs')
    .select('event_id')
    .where('event_id', '=', sql.ref<string>('cuecard_eval_rows.run_id'));
  await tx
    .deleteFrom('cuecard_eval_rows')
    .where('eval_id', '=', id)
    .where('run_id', 'is not', null)
    .where((eb) => eb.not(eb.exists(original)))
    .execute();
  if (report.dataset) await deleteErasedRows(tx, id);
  return report;
}

/** A dataset's rows outlive their runs, so they are what shows which units were erased meanwhile. */
async function deleteErasedRows(tx: Queries, id: string): Promise<void> {
  const units = tx.selectFrom('cuecard_dataset_rows').select('unit');
  await tx
    .deleteFrom('cuecard_eval_rows')
    .where('eval_id', '=', id)
    .where('unit', 'is not', null)
    .where((eb) => eb.not(eb.exists(units.where('unit', '=', sql.ref<string>('cuecard_eval_rows.unit')))))
    .execute();
}

/** A model's name can come to mean another model, so an answer is not trusted for ever. */
const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

const insertAnswers = bulkInsert('cuecard_eval_answers', { onConflict: ['key'], replace: ['kept_at', 'answer'] });

function answerHandlers(db: Database): Pick<StoreHandlers['evals'], 'keepAnswers' | 'findAnswers' | 'dropAnswers'> {
  return {
    async keepAnswers({ answers }) {
      // In order of key, so that two evals that keep the same answers cannot deadlock.
      const rows = answers.map(toRow).sort((a, b) => (a.key < b.key ? -1 : 1));
      await db.append((tx) => insertAnswers(tx, rows));
    },

    async findAnswers({ keys }) {
      const fresh = db.queries.selectFrom('cuecard_eval_answers').where('kept_at', '>', Date.now() - KEPT_MS);
      const rows = await selectAmong(fresh.select(['key', 'answer']), 'key', keys);
      return rows.map(({ key, answer }) => ({ key, answer: JSON.parse(answer) }));
    },

    async dropAnswers({ keys }) {
      await db.append(async (tx) => {
        const answers = tx.deleteFrom('cuecard_eval_answers');
        if (keys.length > 0) await answers.where('key', 'in', keys).execute();
        await answers.where('kept_at', '<=', Date.now() - KEPT_MS).execute();
      });
    },
  };
}

function toRow({ key, unit, answer }: KeptAnswer): Tables['cuecard_eval_answers'] {
  return {
    key,
    unit: unit === undefined ? null : storableName(unit),
    kept_at: Date.now(),
    answer: JSON.stringify(answer),
  };
}
