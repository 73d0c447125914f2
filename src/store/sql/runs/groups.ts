import { remember } from '../../../data/index.js';
import type { Queries } from '../query-builder.js';
import { bulkInsert } from './bulk-insert.js';
import type { PreparedRun } from './run-row.js';
import { digest } from './storable.js';
import type { GroupRow } from './tables.js';

/*
 * Runs that agree on source, agent, prompt, version, outcome and rollout form a group. One index, on group and id, then
 * serves every mix of those filters, where an index for each would slow every write and still serve no mix. A group's
 * id is a hash, so that processes agree on it without asking.
 */

/** Sets each run's `group_id`, and returns the groups. */
export function assignGroups(runs: readonly PreparedRun[]): GroupRow[] {
  const groups = new Map<string, GroupRow>();
  let group: GroupRow | undefined;
  for (const { row } of runs) {
    if (!group || !sameGroup(group, row)) {
      const { source, agent_id, prompt_name, prompt_version, outcome, rollout_id } = row;
      const key = JSON.stringify([source, agent_id, prompt_name, prompt_version, outcome, rollout_id]);
      group = remember(groups, key, () => {
        const group_id = Number.parseInt(digest(key).slice(0, 13), 16);
        return { group_id, source, agent_id, prompt_name, prompt_version, outcome, rollout_id };
      });
    }
    row.group_id = group.group_id;
  }
  return [...groups.values()];
}

function sameGroup(a: GroupRow, b: GroupRow): boolean {
  return (
    a.outcome === b.outcome &&
    a.prompt_version === b.prompt_version &&
    a.prompt_name === b.prompt_name &&
    a.agent_id === b.agent_id &&
    a.rollout_id === b.rollout_id &&
    a.source === b.source
  );
}

export const saveGroups = bulkInsert((tx: Queries, rows: GroupRow[]) =>
  tx
    .insertInto('cuecard_run_groups')
    .values(rows)
    .onConflict((conflict) => conflict.doNothing()),
);
