import type { Selectable } from 'kysely';
import { type Author, checkKeys, optionalText } from '../arguments.js';
import type { LogEntry, LogQuery } from '../prompt-store.js';
import type { Page } from '../store.js';
import { newestFirst } from './newest-first.js';
import { chunks, type Queries } from './query-builder.js';
import { withoutNulls } from './stored-json.js';
import type { LogTable } from './tables.js';

/** Who makes a change, and the release that it is part of. */
export interface Signature extends Author {
  release?: string;
}

export type LoggedChange = Omit<LogEntry, 'id' | 'at' | 'forced' | keyof Signature> & { forced?: boolean };

export async function appendLog(tx: Queries, changes: readonly LoggedChange[], by: Signature): Promise<void> {
  const shared = {
    at: new Date().toISOString(),
    actor: by.actor,
    note: by.note ?? null,
    release_id: by.release ?? null,
  };
  for (const chunk of chunks(changes)) {
    const rows = chunk.map((change) => ({
      ...shared,
      action: change.action,
      name: change.name ?? null,
      agent: change.agent ?? null,
      label: change.label ?? null,
      version: change.version ?? null,
      previous: change.previous ?? null,
      forced: change.forced ?? false,
      detail: change.detail ? JSON.stringify(change.detail) : null,
    }));
    await tx.insertInto('cuecard_log').values(rows).execute();
  }
}

export async function readLog(queries: Queries, query: LogQuery): Promise<Page<LogEntry>> {
  checkKeys(query, 'The query', ['name', 'agent', 'release', 'cursor', 'limit']);
  const filter = {
    name: optionalText(query.name, 'name'),
    agent: optionalText(query.agent, 'agent'),
    release_id: optionalText(query.release, 'release'),
  };
  const select = queries
    .selectFrom('cuecard_log')
    .selectAll()
    .where((eb) => eb.and(filter));
  const { items, next } = await newestFirst(select, 'id', query);
  return { items: items.map(toLogEntry), next };
}

export function toLogEntry({ release_id, forced, detail, ...row }: Selectable<LogTable>): LogEntry {
  return {
    ...withoutNulls({ ...row, release: release_id }),
    ...(forced ? { forced: true } : {}),
    ...(detail ? { detail: JSON.parse(detail) } : {}),
  };
}
