import type { StoreHandlers } from '../../../contract/index.js';
import type { Database } from '../db/database.js';
import { eraseUnit, pruneRuns } from './delete-runs.js';
import { readCosts } from './read-costs.js';
import { getRun, listRuns, reviewRun, searchRuns } from './read-runs.js';
import { readSession } from './read-session.js';
import { readGenericCalls, readHealth, readSeries, readStats } from './read-stats.js';
import { readScopes } from './scopes.js';
import { writeBatch } from './write-batch.js';

export { calledAtLatest, type RecordedCaller, readCallers, type UnknownCalls } from './callers.js';
export { recountPieces } from './conversations.js';
export { saveWorkerCosts } from './cost-totals.js';
export { prepareFeedback } from './feedback.js';
export { findRunIds } from './find-runs.js';
export { listRuns, readRuns, recentVariableNames } from './read-runs.js';
export { readStats } from './read-stats.js';
export { changeUnits, readArrivals, readTallies, recountUnits, settleUnits } from './rollout-units.js';
export { lockTotals } from './totals.js';
export { recordFeedback } from './write-batch.js';

export function runHandlers(db: Database): StoreHandlers['runs'] {
  return {
    write: ({ batch }) => writeBatch(db, batch),
    get: ({ id }) => db.read((tx) => getRun(tx, id)),
    list: ({ search, ...query }) =>
      search ? searchRuns(db, { ...query, search }) : db.read((tx) => listRuns(tx, query)),
    session: (query) => db.read((tx) => readSession(tx, query)),
    costs: (query) => db.read((tx) => readCosts(tx, query)),
    review: (review) => db.write((tx) => reviewRun(tx, review)),
    prune: ({ before }) => pruneRuns(db, before),
    erase: ({ unit }) => eraseUnit(db, unit),
    stats: (query) => readStats(db.queries, query),
    series: (query) => readSeries(db.queries, query),
    generic: (query) => readGenericCalls(db.queries, query),
    health: (query) => readHealth(db.queries, query),
    scopes: () => db.read(readScopes),
  };
}
