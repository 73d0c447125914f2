export { createEvalStore } from './sql-eval-store.js';
export type { EvalTables } from './tables.js';
export { withEvalCopies } from './with-eval-copies.js';
