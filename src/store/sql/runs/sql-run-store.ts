import type { RunStore } from '../../run-store.js';
import type { Database } from '../database.js';
import { eraseUnit, pruneRuns } from './delete-runs.js';
import { getRun, listRuns } from './read-runs.js';
import { readHealth, readSeries, readStats } from './read-stats.js';
import { reviewRun } from './review.js';
import { writeBatch } from './write-batch.js';

export function createRunStore(db: Database): RunStore {
  return {
    write: (batch) => writeBatch(db, batch),
    get: (id) => db.read((tx) => getRun(tx, id)),
    list: (query = {}) => db.read((tx) => listRuns(tx, query)),
    review: (id, review) => db.write((tx) => reviewRun(tx, id, review)),
    prune: (options) => pruneRuns(db, options),
    erase: (options) => eraseUnit(db, options),
    stats: (name, range) => readStats(db.queries, name, range),
    series: (name, query) => readSeries(db.queries, name, query),
    health: (names) => readHealth(db.queries, names),
  };
}
