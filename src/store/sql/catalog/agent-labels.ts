// An agent's definitions under labels other than `production`, whose own is the row of `agent_definitions`.
import type { AgentLabels } from '../../../catalog/index.js';
import type { StoredAgent } from '../../../prompt/index.js';
import { type Queries, selectAmong } from '../db/queries.js';

/** Of the agents with these ids, or of all, those that differ by label. */
export async function readAgentLabels(queries: Queries, ids?: readonly string[]): Promise<Map<string, AgentLabels>> {
  const found = new Map<string, AgentLabels>();
  const select = queries.selectFrom('cuecard_agent_labels').selectAll().orderBy('label');
  for (const { agent: id, label, definition } of await selectAmong(select, 'agent', ids)) {
    found.set(id, { id, labels: { ...found.get(id)?.labels, [label]: JSON.parse(definition) } });
  }
  return found;
}

/** With no definition, the label gives production's again. */
export async function writeAgentLabel(
  tx: Queries,
  { id, label, definition }: { id: string; label: string; definition: StoredAgent | undefined },
): Promise<void> {
  await tx.deleteFrom('cuecard_agent_labels').where('agent', '=', id).where('label', '=', label).execute();
  if (!definition) return;
  await tx
    .insertInto('cuecard_agent_labels')
    .values({ agent: id, label, definition: JSON.stringify(definition) })
    .execute();
}
