import type { RunStore } from '../../run-store.js';
import type { Database } from '../database.js';
import { firstIdAt, storableName } from '../runs/index.js';

/** Makes erasing and pruning runs reach the copies that evals hold of them. */
export function withEvalCopies(runs: RunStore, db: Database): RunStore {
  return {
    ...runs,

    async erase(options) {
      const erased = await runs.erase(options);
      const unit = storableName(options.unit);
      await db.write(async (tx) => {
        await tx.deleteFrom('cuecard_eval_rows').where('unit', '=', unit).execute();
        await tx.deleteFrom('cuecard_eval_answers').where('unit', '=', unit).execute();
      });
      return erased;
    },

    async prune(options) {
      const pruned = await runs.prune(options);
      const firstKept = firstIdAt(options.before);
      await db.write(async (tx) => {
        const rows = tx.deleteFrom('cuecard_eval_rows');
        await rows.where('run_id', '<', firstKept).execute();
        // Left by a process that died between its rows and its report.
        const saved = tx.selectFrom('cuecard_evals').select('id');
        await rows.where('eval_id', '<', firstKept).where('eval_id', 'not in', saved).execute();
        await tx.deleteFrom('cuecard_eval_answers').where('kept_at', '<', Math.ceil(options.before)).execute();
      });
      return pruned;
    },
  };
}
