import { Readable } from 'node:stream';
import type { StoreHandlers } from '../../../contract/index.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';

const PIECE_LENGTH = 64 * 1024;

/**
 * `openReader` opens the database a second time, so that a slow reader of an export keeps no one else waiting. A
 * database in memory cannot be, and is read at once instead.
 */
export function archiveHandlers(db: Database, openReader?: () => Promise<Database>): StoreHandlers['archive'] {
  async function* exportStore(options: { runs: boolean }): AsyncGenerator<string> {
    const { writeArchive } = await import('./write-archive.js');
    const read = (tx: Queries): AsyncGenerator<string> => inPieces(writeArchive(tx, options));
    if (!openReader) return yield* await db.read((tx) => Readable.from(read(tx)).toArray());
    const reader = await openReader();
    try {
      yield* inSnapshot(reader, read);
    } finally {
      await reader.close();
    }
  }

  return {
    export: async (options) => exportStore(options),
    async restore({ archive, dryRun }) {
      const { restoreArchive } = await import('./restore.js');
      return { dryRun, tables: await db.changeCatalog((tx) => restoreArchive(tx, archive), { dryRun }) };
    },
  };
}

/** Keeps one reading transaction open for as long as the iteration lasts. */
async function* inSnapshot<T>(db: Database, read: (tx: Queries) => AsyncIterable<T>): AsyncGenerator<T> {
  let end = (): void => {};
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  const tx = await new Promise<{ queries: Queries }>((resolve, reject) => {
    db.read((queries) => {
      resolve({ queries });
      return ended;
    }).catch(reject);
  });
  try {
    yield* read(tx.queries);
  } finally {
    end();
  }
}

async function* inPieces(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let piece = '';
  for await (const line of lines) {
    piece += line;
    if (piece.length < PIECE_LENGTH) continue;
    yield piece;
    piece = '';
  }
  yield piece;
}
