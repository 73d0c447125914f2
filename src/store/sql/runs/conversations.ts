/*
 * Each turn of a chat brings its whole history again. So a long list of messages is stored as pieces of its JSON text,
 * each under its hash: one for a message, and one for each image or file in it. Other pieces list these, and are listed
 * in turn, up to one root. Where a list ends depends only on its members, so a turn adds a few pieces, whether it
 * appends messages, drops old ones or changes one. A piece counts the runs and pieces that name it, and goes with the last.
 */
import { sql } from 'kysely';
import { StoreError } from '../../../core/index.js';
import { groupBy } from '../../../data/index.js';
import { digest, type RunRow } from '../../../record/index.js';
import { bulkInsert, chunks, type Queries, selectAmong } from '../db/queries.js';
import type { PieceRow } from '../db/tables.js';

const asList = (text: string): string => `[${text.slice(1)}]`;

/** Each column that may hold a conversation, the one that holds its root instead, and how it is cut and joined. */
const ROOTS = [
  ['messages', 'cuecard_messages', cutList, asList],
  ['history', 'cuecard_history', cutList, asList],
  ['variables', 'cuecard_variables', cutVariables, String],
] as const;
export const ROOT_COLUMNS = ROOTS.map(([, root]) => root);

/** In characters. A shorter list takes less room in its row than as pieces. */
const MAX_IN_ROW = 1_000;
const DATA_URL = /("data:[^"]*")/;
const MESSAGE_START = /(?=\{"(?:role|content)":)/;
/** One hash in four ends a list. */
const ENDS_LIST = /[048c]$/;
const MAX_CHILDREN = 32;

type Piece = Pick<PieceRow, 'children' | 'json'>;
type Roots = Pick<RunRow, (typeof ROOT_COLUMNS)[number]>;

/** Takes the conversations out of these rows, and returns their pieces by hash. */
export function splitConversations(rows: readonly RunRow[]): Map<string, Piece> {
  const pieces = new Map<string, Piece>();
  const add = (piece: Piece): string => {
    const hash = digest(piece.json ?? piece.children ?? '');
    pieces.set(hash, piece);
    return hash;
  };
  for (const row of rows) {
    for (const [column, root, cut] of ROOTS) {
      const whole = row[column];
      const texts = whole && whole.length > MAX_IN_ROW ? cut(whole).flatMap(cutAtFiles) : [];
      // A first turn of plain text shares nothing.
      if (texts.length <= 2) continue;
      let level = texts.map((json) => add({ children: null, json }));
      while (level.length > 1)
        level = listsOf(level).map((list) => add({ children: JSON.stringify(list), json: null }));
      row[root] = level[0] as string;
      row[column] = null;
    }
  }
  return pieces;
}

/** Each message, with a comma before it. */
function cutList(json: string): string[] {
  const messages: unknown = JSON.parse(json);
  return Array.isArray(messages) ? messages.map((message) => `,${JSON.stringify(message)}`) : [];
}

/** A template may take its history as a variable. The texts are only joined again, so no cut can be wrong. */
function cutVariables(json: string): string[] {
  return json.split(MESSAGE_START);
}

function cutAtFiles(text: string): string[] {
  return text.split(DATA_URL).filter(Boolean);
}

/** Every list but the last has two members at least, so each level is smaller than the one below it. */
function listsOf(hashes: readonly string[]): string[][] {
  const lists: string[][] = [];
  let list: string[] = [];
  for (const hash of hashes) {
    list.push(hash);
    if (list.length < 2 || (list.length < MAX_CHILDREN && !ENDS_LIST.test(hash))) continue;
    lists.push(list);
    list = [];
  }
  return list.length > 0 ? [...lists, list] : lists;
}

const insertPieces = bulkInsert('cuecard_pieces');

/** Stores the pieces of newly inserted runs that are not there yet. Call it under `lockTotals`. */
export async function savePieces(
  tx: Queries,
  runs: readonly Roots[],
  pieces: ReadonlyMap<string, Piece>,
): Promise<void> {
  for (let named = rootsOf(runs); named.length > 0; ) {
    const counts = groupBy(named, (hash) => hash);
    for (const { hash } of await addRefs(tx, named, 1)) counts.delete(hash);
    const added = [...counts].map(([hash, { length }]) => ({ hash, refs: length, ...(pieces.get(hash) as Piece) }));
    await insertPieces(tx, added);
    named = added.flatMap(childrenOf);
  }
}

/** Deletes the pieces that only these deleted runs needed. Call it under `lockTotals`. */
export async function releasePieces(tx: Queries, runs: readonly Roots[]): Promise<void> {
  for (let named = rootsOf(runs); named.length > 0; ) {
    const unused = (await addRefs(tx, named, -1)).filter(({ refs }) => refs <= 0);
    for (const hashes of chunks(unused.map(({ hash }) => hash))) {
      await tx.deleteFrom('cuecard_pieces').where('hash', 'in', hashes).execute();
    }
    named = unused.flatMap(childrenOf);
  }
}

/** Counts each mention of a hash in or out, and returns those of the pieces that are stored. */
async function addRefs(tx: Queries, named: readonly string[], sign: 1 | -1): Promise<Omit<PieceRow, 'json'>[]> {
  const mentions = groupBy(named, (hash) => hash);
  const stored: Omit<PieceRow, 'json'>[] = [];
  for (const [count, all] of groupBy([...mentions.keys()], (hash) => mentions.get(hash)?.length ?? 0)) {
    const update = tx.updateTable('cuecard_pieces').set((eb) => ({ refs: eb('refs', '+', sign * count) }));
    for (const hashes of chunks(all)) {
      stored.push(...(await update.where('hash', 'in', hashes).returning(['hash', 'refs', 'children']).execute()));
    }
  }
  return stored;
}

/** Puts the conversations back into rows that were read with their roots. */
export async function joinConversations(tx: Queries, rows: readonly Partial<RunRow>[]): Promise<void> {
  const pieces = new Map<string, Piece>();
  for (let wanted = rootsOf(rows); wanted.length > 0; ) {
    const unread = wanted.filter((hash) => !pieces.has(hash));
    const found = await selectAmong(tx.selectFrom('cuecard_pieces').selectAll(), 'hash', unread);
    for (const piece of found) pieces.set(piece.hash, piece);
    wanted = found.flatMap(childrenOf);
  }
  const textOf = (hash: string): string => {
    const piece = pieces.get(hash);
    if (!piece) throw new StoreError(`A run's messages are incomplete: cuecard_pieces has lost the row ${hash}.`);
    return piece.json ?? childrenOf(piece).map(textOf).join('');
  };
  for (const row of rows) {
    for (const [column, root, , join] of ROOTS) if (row[root]) row[column] = join(textOf(row[root]));
  }
}

/** After a restore, a piece may be named by the runs of both stores. */
export async function recountPieces(tx: Queries): Promise<void> {
  const children = tx.dialect === 'postgres' ? sql`json_array_elements_text(children::json)` : sql`json_each(children)`;
  await sql`update cuecard_pieces set refs = counted.refs from (
    select hash, count(*) as refs from (
      select cuecard_messages as hash from cuecard_runs
      union all select cuecard_history from cuecard_runs
      union all select cuecard_variables from cuecard_runs
      union all select child.value from cuecard_pieces, ${children} as child
    ) as named group by hash
  ) as counted where counted.hash = cuecard_pieces.hash and counted.refs <> cuecard_pieces.refs`.execute(tx);
}

function rootsOf(rows: readonly Partial<Roots>[]): string[] {
  return rows.flatMap((row) => ROOT_COLUMNS.flatMap((root) => row[root] ?? []));
}

function childrenOf({ children }: Pick<Piece, 'children'>): string[] {
  return JSON.parse(children ?? '[]');
}
