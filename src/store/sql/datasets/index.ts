import type { StoreHandlers } from '../../../contract/index.js';
import type { Database } from '../db/database.js';
import { describeRevision, listDatasets, listRevisions, listRows, requireRevision } from './read.js';
import { addRows, removeDataset, removeRows, revertRevision } from './write.js';

export { eraseDatasetRows } from './write.js';

export function datasetHandlers(db: Database): StoreHandlers['datasets'] {
  return {
    list: (query) => db.read((tx) => listDatasets(tx, query)),
    get: ({ name }) => db.read(async (tx) => describeRevision(tx, await requireRevision(tx, name))),
    revisions: (query) => db.read((tx) => listRevisions(tx, query)),
    rows: (query) => db.read((tx) => listRows(tx, query)),
    addRows: (input) => db.write((tx) => addRows(tx, input)),
    removeRows: (input) => db.write((tx) => removeRows(tx, input)),
    revert: (input) => db.write((tx) => revertRevision(tx, input)),
    remove: (input) => db.write((tx) => removeDataset(tx, input)),
  };
}
