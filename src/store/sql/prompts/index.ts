import type { PromptStore } from '../../prompt-store.js';
import { readLog } from '../change-log.js';
import type { Database } from '../database.js';
import { requireEntry } from '../entries.js';
import { activation } from './activation.js';
import { listing } from './listing.js';
import { promotion } from './promotion.js';
import { pushing } from './push.js';
import { releaseRequests } from './release-requests.js';
import { releaseRollback } from './release-rollback.js';
import { saving } from './save.js';

export function createPromptStore(db: Database): PromptStore {
  return {
    ...saving(db),
    ...pushing(db),
    ...promotion(db),
    ...releaseRollback(db),
    ...activation(db),
    ...releaseRequests(db),
    ...listing(db),
    get: (name) => db.read((tx) => requireEntry(tx, name)),
    log: (query = {}) => readLog(db.queries, query),
  };
}
