import type { StoreHandlers } from '../../../contract/index.js';
import { readLog } from '../catalog/change-log.js';
import { requireEntry } from '../catalog/entries.js';
import type { Database } from '../db/database.js';
import { activationHandlers } from './activation.js';
import { includerHandlers } from './includers.js';
import { listHandler } from './listing.js';
import { labelHandlers } from './promotion.js';
import { pushHandler } from './push.js';
import { releaseRequestHandlers } from './release-requests.js';
import { releaseRollbackHandler } from './release-rollback.js';
import { saveHandler } from './save.js';

export function promptHandlers(db: Database): StoreHandlers['prompts'] {
  return {
    ...saveHandler(db),
    ...pushHandler(db),
    ...labelHandlers(db),
    ...releaseRollbackHandler(db),
    ...includerHandlers(db),
    ...activationHandlers(db),
    ...releaseRequestHandlers(db),
    ...listHandler(db),
    get: ({ name }) => db.read((tx) => requireEntry(tx, name)),
    log: (query) => readLog(db.queries, query),
  };
}
