import type { Selectable } from 'kysely';
import type { CheckedInput, LogEntry, Page } from '../../../contract/index.js';
import type { Author } from '../db/author.js';
import { chunks, type Queries, readPage } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';
import type { LogTable } from '../db/tables.js';

export type LoggedChange = Omit<LogEntry, 'id' | 'at' | 'forced' | keyof Author> & { forced?: boolean };

export async function appendLog(tx: Queries, changes: readonly LoggedChange[], by: Author): Promise<void> {
  const shared = {
    at: new Date().toISOString(),
    actor: by.actor,
    note: by.note ?? null,
    release_id: by.release ?? null,
  };
  for (const chunk of chunks(changes)) {
    const rows = chunk.map((change) => ({
      action: change.action,
      name: change.name ?? null,
      agent: change.agent ?? null,
      label: change.label ?? null,
      version: change.version ?? null,
      previous: change.previous ?? null,
      forced: change.forced ?? false,
      detail: change.detail ? JSON.stringify(change.detail) : null,
      // Last, since V8 gives a class of its own to each object that starts with a spread and goes on.
      ...shared,
    }));
    await tx.insertInto('cuecard_log').values(rows).execute();
  }
}

type LogFilter = Partial<Omit<Selectable<LogTable>, 'forced'>>;

function selectLog(queries: Queries, filter: LogFilter) {
  const select = queries.selectFrom('cuecard_log').selectAll();
  return select.where((eb) => eb.and(filter));
}

/** Oldest first. */
export async function findLogEntries(queries: Queries, filter: LogFilter): Promise<LogEntry[]> {
  return (await selectLog(queries, filter).orderBy('id').execute()).map(toLogEntry);
}

export async function lastLogEntry(queries: Queries, filter: LogFilter): Promise<LogEntry | undefined> {
  const row = await selectLog(queries, filter).orderBy('id', 'desc').limit(1).executeTakeFirst();
  return row && toLogEntry(row);
}

export async function readLog(queries: Queries, query: CheckedInput<'GET /log'>): Promise<Page<LogEntry>> {
  const select = selectLog(queries, { name: query.name, agent: query.agent, release_id: query.release });
  const { items, next } = await readPage(select, ['id', 'desc'], query);
  return { items: items.map(toLogEntry), next };
}

export function toLogEntry({ release_id, forced, detail, ...row }: Selectable<LogTable>): LogEntry {
  return {
    ...withoutNulls({ ...row, release: release_id }),
    ...(forced ? { forced: true } : {}),
    ...(detail ? { detail: JSON.parse(detail) } : {}),
  };
}
