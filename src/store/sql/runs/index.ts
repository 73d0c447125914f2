export { listRuns, recentVariableNames } from './read-runs.js';
export { readStats } from './read-stats.js';
export { createRunStore } from './sql-run-store.js';
export type { RolloutTable, RunTables } from './tables.js';
export { readTallies, settleUnits } from './unit-cells.js';
