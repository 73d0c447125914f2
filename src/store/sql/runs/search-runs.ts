// Text is matched here and not in SQL, where the two databases fold letter case differently and both would see JSON.
import { setImmediate as yieldThread } from 'node:timers/promises';
import { isObject } from '../../../data/index.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { joinConversations, ROOT_COLUMNS } from './conversations.js';
import { type CheckedFilter, findRunIds } from './find-runs.js';

const SEARCHED = ['input', 'output', 'messages', 'history', 'variables'] as const;
/** Runs read in one transaction, so that recording never waits long. */
const CHUNK = 100;
/** What one page may read. It then ends early, with a cursor to go on from. */
const MOST = { runs: 50_000, characters: 200_000_000 };

/** The ids of the newest runs that pass the filter and hold the text, and the cursor of the page after them. */
export async function searchRunIds(
  db: Database,
  filter: CheckedFilter & { search: string },
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<{ items: string[]; next: string | null }> {
  const holdsText = textMatcher(filter.search);
  const items: string[] = [];
  const read = { runs: 0, characters: 0 };
  for (let before = cursor; ; await yieldThread()) {
    const rows = await db.read(async (tx) =>
      readTexts(tx, await findRunIds(tx, filter, { limit: CHUNK, cursor: before })),
    );
    for (const row of rows) {
      if (SEARCHED.some((column) => holdsText(row[column]))) {
        if (items.length === limit) return { items, next: before ?? null };
        items.push(row.event_id);
      }
      before = row.event_id;
      read.runs += 1;
      for (const column of SEARCHED) read.characters += row[column]?.length ?? 0;
    }
    if (rows.length < CHUNK) return { items, next: null };
    if (read.runs >= MOST.runs || read.characters >= MOST.characters) return { items, next: before ?? null };
  }
}

async function readTexts(tx: Queries, ids: string[]) {
  if (ids.length === 0) return [];
  const rows = await tx
    .selectFrom('cuecard_runs')
    .select(['event_id', ...SEARCHED, ...ROOT_COLUMNS])
    .where('event_id', 'in', ids)
    .orderBy('event_id', 'desc')
    .execute();
  await joinConversations(tx, rows);
  return rows;
}

/** Tests a column's JSON. Most are ruled out by their text alone, without being parsed. */
function textMatcher(search: string): (json: string | null) => boolean {
  const wanted = foldCase(search);
  const asWritten = foldCase(JSON.stringify(search).slice(1, -1));
  const holds = (value: unknown): boolean => {
    if (Array.isArray(value)) return value.some(holds);
    return isObject(value) ? wordsOf(value).some(holds) : value !== null && foldCase(String(value)).includes(wanted);
  };
  return (json) => json !== null && foldCase(json).includes(asWritten) && holds(JSON.parse(json));
}

/** The values that someone wrote: not a message's role, ids or provider's state, nor the bytes of a file. */
function wordsOf(value: Record<string, unknown>): unknown[] {
  const { role, content, toolCalls, type, text, url, filename } = value;
  if (/^(system|user|assistant|tool)$/.test(String(role)) && content !== undefined) {
    return [content, ...(Array.isArray(toolCalls) ? toolCalls.map((call) => call?.arguments ?? null) : [])];
  }
  if (type === 'text' && typeof text === 'string') return [text];
  if ((type === 'image' || type === 'file') && typeof url === 'string') return [filename ?? null];
  return Object.values(value);
}

/** Through both cases, so that ß is SS and a final sigma is any other. The dot is what Turkish İ leaves behind. */
function foldCase(text: string): string {
  return text.normalize().toLowerCase().toUpperCase().replaceAll('I\u0307', 'I');
}
