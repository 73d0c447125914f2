import { mapOperations, type StoreHandlers } from '../../contract/index.js';
import { objectOf } from '../../data/index.js';
import { storableText } from '../../record/index.js';
import { promptName } from './catalog/entries.js';
import type { Database } from './db/database.js';

/** The routes whose `name` or `prompt` is a prompt's name. */
const ABOUT_A_PROMPT = /^\w+ \/(prompts|release-requests|log|rollouts|stats|costs|runs$)/;

/** Lets the id of any row that was seeded with no name stand for its prompt, in every operation that names one. */
export function acceptRowIds(db: Database, handlers: StoreHandlers): StoreHandlers {
  return mapOperations<StoreHandlers>(handlers, ({ route }, handler) => {
    if (!ABOUT_A_PROMPT.test(route)) return handler;
    const field = route === 'GET /runs' || route === 'GET /costs' ? 'prompt' : 'name';
    return async (input: Parameters<typeof handler>[0]) => {
      const given = objectOf(input)[field];
      if (typeof given !== 'string' || storableText(given) !== given) return handler(input);
      return handler({ ...input, [field]: await promptName(db.queries, given) });
    };
  });
}
