import { sql } from 'kysely';
import { ConflictError, InputError, NotFoundError } from '../../../core/index.js';
import {
  authorOf,
  checkInteger,
  checkKeys,
  checkText,
  numericCursor,
  optionalFlag,
  optionalText,
  pageLimit,
  toPage,
} from '../../arguments.js';
import type { EvalQuery, EvalReport, EvalRow, EvalRowQuery, EvalStore } from '../../eval-store.js';
import type { Page } from '../../store.js';
import type { Database } from '../database.js';
import type { Queries } from '../query-builder.js';
import { bulkInsert, isRunId, storableName } from '../runs/index.js';
import { answerMethods } from './answers.js';
import { checkBatch } from './batch.js';
import type { EvalTables } from './tables.js';

type RowRecord = EvalTables['cuecard_eval_rows'];

const insertRows = bulkInsert((tx, rows: RowRecord[]) =>
  tx
    .insertInto('cuecard_eval_rows')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);

export function createEvalStore(db: Database): EvalStore {
  return {
    ...answerMethods(db),
    list: (query = {}) => listReports(db.queries, query),
    get: (id) => requireReport(db.queries, id),
    rows: (id, query = {}) => db.read((tx) => listRows(tx, id, query)),
    remove: (id) => db.write((tx) => removeEval(tx, id)),
    addRows: (id, rows) => db.append((tx) => addRows(tx, id, rows)),
    save: (report, options = {}) => db.write((tx) => saveReport(tx, { ...report, createdBy: authorOf(options).actor })),
  };
}

async function listReports(tx: Queries, query: EvalQuery): Promise<Page<EvalReport>> {
  checkKeys(query, 'The query', ['prompt', 'limit', 'cursor']);
  const [prompt, cursor] = [optionalText(query.prompt, 'prompt'), optionalText(query.cursor, 'cursor')];
  const limit = pageLimit(query);
  let select = tx.selectFrom('cuecard_evals').select('report');
  if (cursor) select = select.where('id', '<', cursor);
  if (prompt) {
    select = select.where(
      'id',
      'in',
      tx.selectFrom('cuecard_eval_prompts').select('eval_id').where('name', '=', prompt),
    );
  }
  const found = await select
    .orderBy('id', 'desc')
    .limit(limit + 1)
    .execute();
  const reports = found.map(({ report }): EvalReport => JSON.parse(report));
  return toPage(reports, limit, ({ id }) => id);
}

async function findReport(tx: Queries, id: string): Promise<EvalReport | undefined> {
  const select = tx.selectFrom('cuecard_evals').select('report');
  const found = await select.where('id', '=', checkText(id, "The eval's id")).executeTakeFirst();
  return found && JSON.parse(found.report);
}

async function requireReport(tx: Queries, id: string): Promise<EvalReport> {
  const report = await findReport(tx, id);
  if (!report) throw new NotFoundError('eval', `There is no eval '${id}'. \`cuecard evals\` lists them.`);
  return report;
}

async function listRows(tx: Queries, id: string, query: EvalRowQuery): Promise<Page<EvalRow>> {
  checkKeys(query, 'The query', ['flipped', 'limit', 'cursor']);
  await requireReport(tx, id);
  const limit = pageLimit(query);
  let select = tx.selectFrom('cuecard_eval_rows').select('content').where('eval_id', '=', id);
  // A literal, or the partial index could not be used.
  if (optionalFlag(query.flipped, 'flipped')) select = select.where('flipped', '=', sql.lit(1));
  const found = await select
    .where('number', '>', checkInteger(numericCursor(query) ?? 0, 'cursor', 0))
    .orderBy('number')
    .limit(limit + 1)
    .execute();
  const rows = found.map(({ content }): EvalRow => JSON.parse(content));
  return toPage(rows, limit, ({ number }) => String(number));
}

async function removeEval(tx: Queries, id: string): Promise<void> {
  await requireReport(tx, id);
  await tx.deleteFrom('cuecard_evals').where('id', '=', id).execute();
  await tx.deleteFrom('cuecard_eval_prompts').where('eval_id', '=', id).execute();
  await tx.deleteFrom('cuecard_eval_rows').where('eval_id', '=', id).execute();
}

async function requireUnsaved(tx: Queries, id: string): Promise<void> {
  if (!isRunId(id)) throw new InputError("An eval's id must be a lower-case UUIDv7.");
  if (await findReport(tx, id)) throw new ConflictError(`The eval '${id}' is finished, and cannot change.`);
}

async function addRows(tx: Queries, id: string, rows: readonly EvalRow[]): Promise<void> {
  await requireUnsaved(tx, id);
  const records = checkBatch(rows, 'rows').map((row) => ({
    eval_id: id,
    number: checkInteger(row?.number, "A row's number", 1),
    flipped: Number(row.flipped === true),
    run_id: optionalText(row.run, "A row's run") ?? null,
    unit: row.unit == null ? null : storableName(String(row.unit)),
    content: JSON.stringify(row),
  }));
  await insertRows(tx, records);
}

async function saveReport(tx: Queries, report: EvalReport): Promise<EvalReport> {
  const { id, versions } = report;
  await requireUnsaved(tx, id);
  const names = new Set(
    checkBatch(versions, 'versions').map((version) => checkText(version?.name, "A version's name")),
  );
  if (names.size === 0) throw new InputError('An eval has at least one version.');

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
    .selectFrom('observability_events')
    .select('event_id')
    .where('event_id', '=', sql.ref<string>('cuecard_eval_rows.run_id'));
  await tx
    .deleteFrom('cuecard_eval_rows')
    .where('eval_id', '=', id)
    .where('run_id', 'is not', null)
    .where((eb) => eb.not(eb.exists(original)))
    .execute();
  return report;
}
