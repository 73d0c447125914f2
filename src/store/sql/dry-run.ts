import type { Database } from './database.js';
import type { Queries } from './query-builder.js';

class Undo extends Error {
  constructor(readonly result: unknown) {
    super('The change was a dry run.');
  }
}

/** Changes the catalog. A dry run is the real change, undone by throwing its result: the plan cannot differ from the deed. */
export async function orUndone<T>(db: Database, dryRun: boolean, change: (tx: Queries) => Promise<T>): Promise<T> {
  try {
    return await db.changeCatalog(async (tx) => {
      const result = await change(tx);
      if (dryRun) throw new Undo(result);
      return result;
    });
  } catch (error) {
    if (error instanceof Undo) return error.result as T;
    throw error;
  }
}
