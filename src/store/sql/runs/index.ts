export { bulkInsert } from './bulk-insert.js';
export { listRuns, recentVariableNames } from './read-runs.js';
export { readStats } from './read-stats.js';
export { firstIdAt, isRunId } from './run-id.js';
export { createRunStore } from './sql-run-store.js';
export { storableName } from './storable.js';
export type { RolloutTable, RunTables } from './tables.js';
export { lockTotals } from './totals-lock.js';
export { readTallies, settleUnits } from './unit-cells.js';
