import type { StoreHandlers } from '../../../contract/index.js';
import { readLog } from '../catalog/change-log.js';
import { requireEntry } from '../catalog/entries.js';
import type { Database } from '../db/database.js';
import { changeActivation } from './activation.js';
import { listIncluders, updateIncluders } from './includers.js';
import { listHandler } from './listing.js';
import { previewPromotion, previewRollback, promote, removeLabel, rollback } from './promotion.js';
import { pushBatch } from './push.js';
import { approveRelease, declineRelease, listRequests, requestRelease } from './release-requests.js';
import { rollbackRelease } from './release-rollback.js';
import { savePrompt } from './save.js';

export function promptHandlers(db: Database): StoreHandlers['prompts'] {
  return {
    save: (input) => db.changeCatalog((tx) => savePrompt(tx, input)),
    push: (input) => db.changeCatalog((tx) => pushBatch(tx, input), { dryRun: input.dryRun }),
    promote: (input) => db.changeCatalog((tx) => promote(tx, input)),
    previewPromotion: (input) => db.read((tx) => previewPromotion(tx, input)),
    rollback: (input) => db.changeCatalog((tx) => rollback(tx, input)),
    previewRollback: (input) => db.read((tx) => previewRollback(tx, input)),
    removeLabel: (input) => db.changeCatalog((tx) => removeLabel(tx, input)),
    rollbackRelease: (input) => db.changeCatalog((tx) => rollbackRelease(tx, input)),
    includers: (query) => db.read((tx) => listIncluders(tx, query)),
    updateIncluders: (input) => db.changeCatalog((tx) => updateIncluders(tx, input), { dryRun: input.dryRun }),
    activate: (input) => db.changeCatalog((tx) => changeActivation(tx, input, true)),
    deactivate: (input) => db.changeCatalog((tx) => changeActivation(tx, input, false)),
    requestRelease: (input) => db.changeCatalog((tx) => requestRelease(tx, input)),
    releaseRequests: (query) => listRequests(db.queries, query),
    approveRelease: (input) => db.changeCatalog((tx) => approveRelease(tx, input)),
    declineRelease: (input) => db.changeCatalog((tx) => declineRelease(tx, input)),
    ...listHandler(db),
    get: ({ name }) => db.read((tx) => requireEntry(tx, name)),
    log: (query) => readLog(db.queries, query),
  };
}
