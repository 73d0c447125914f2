/*
 * Each turn of a chat brings its whole history again. So a long list of messages is stored as pieces of its JSON text,
 * each under its hash: one for a message, and one for each image or file in it. Other pieces list these, and are listed
 * in turn, up to one root. Where a list ends depends only on its members, so a turn adds a few pieces, whether it
 * appends messages, drops old ones or changes one. A piece counts the runs and pieces that name it, and goes with the last.
 */
import { sql } from 'kysely';
import { StoreError } from '../../../core/index.js';
import { groupBy, remember } from '../../../data/index.js';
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
const ANSWER_START = /^,\{("content":.*)?"role":"assistant"/;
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
  const pieces: Pieces = new Map();
  for (let wanted = rootsOf(rows); wanted.length > 0; ) {
    wanted = (await readPieces(tx, wanted, pieces)).flatMap(({ children }) => children);
  }
  const textOf = (hash: string): string => {
    const { json, children } = requirePiece(pieces, hash);
    return json ?? children.map(textOf).join('');
  };
  for (const row of rows) {
    for (const [column, root, , join] of ROOTS) if (row[root]) row[column] = join(textOf(row[root]));
  }
}

/**
 * Like `joinConversations`, but a conversation of more than `count` pieces begins with the first answer in the last
 * `count`, if they hold one, and the rest is not read. Returns how many were shortened.
 */
export async function joinConversationEnds(
  tx: Queries,
  rows: readonly Partial<RunRow>[],
  count: number,
): Promise<number> {
  const ends = rows.flatMap((row) => {
    // Messages in the variables come first, then the history. Only the first list holds the conversation's start.
    if (row.cuecard_variables || MESSAGE_START.test(row.variables ?? '')) return [];
    const [column, root] = ROOTS[row.cuecard_history || MESSAGE_START.test(row.history ?? '') ? 1 : 0];
    const hash = row[root];
    return hash ? { row, column, root, hashes: [hash] } : [];
  });
  const pieces: Pieces = new Map();
  const opened = (hash: string): string[] => {
    const { json, children } = requirePiece(pieces, hash);
    return json === null ? children : [hash];
  };
  for (let open = ends; open.length > 0; ) {
    const wanted = open.flatMap(({ hashes }) => hashes);
    await readPieces(tx, wanted, pieces);
    open = open.filter(({ hashes }) => hashes.some((hash) => requirePiece(pieces, hash).json === null));
    for (const end of open) end.hashes = end.hashes.flatMap(opened).slice(-count - 1);
  }

  let shortened = 0;
  for (const { row, column, root, hashes } of ends.filter(({ hashes }) => hashes.length > count)) {
    const texts = hashes.slice(1).map((hash) => requirePiece(pieces, hash).json ?? '');
    const first = texts.findIndex((text) => ANSWER_START.test(text));
    if (first < 0) continue;
    row[column] = asList(texts.slice(first).join(''));
    row[root] = null;
    shortened += 1;
  }
  await joinConversations(tx, rows);
  return shortened;
}

type ReadPiece = { json: string | null; children: string[] };
type Pieces = Map<string, ReadPiece>;

/** Adds those of these pieces that `pieces` lacks, and returns them. */
async function readPieces(tx: Queries, hashes: readonly string[], pieces: Pieces): Promise<ReadPiece[]> {
  const unread = hashes.filter((hash) => !pieces.has(hash));
  const found = await selectAmong(tx.selectFrom('cuecard_pieces').selectAll(), 'hash', unread);
  return found.map((row) => remember(pieces, row.hash, () => ({ json: row.json, children: childrenOf(row) })));
}

function requirePiece(pieces: Pieces, hash: string): ReadPiece {
  const piece = pieces.get(hash);
  if (!piece) throw new StoreError(`A run's messages are incomplete: cuecard_pieces has lost the row ${hash}.`);
  return piece;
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
