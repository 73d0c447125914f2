import type { Authorship, StoreHandlers } from '../../../contract/index.js';
import {
  type AgentChange,
  agentLabel,
  changeAgents,
  listAgents,
  readAgentsAt,
  requireAgent,
  sameAgent,
} from '../catalog/agents.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { beginCheck } from '../safety/index.js';

export function agentHandlers(db: Database): StoreHandlers['agents'] {
  return {
    async save({ agent: after, ...options }) {
      const label = agentLabel(options.label);
      await db.changeCatalog(async (tx) => {
        const before = (await readAgentsAt(tx, [after.id], label)).get(after.id);
        if (!sameAgent(before, after)) await changeAgent(tx, { id: after.id, label, before, after }, options);
      });
      return after;
    },

    get: async ({ id, label }) =>
      (await readAgentsAt(db.queries, [id], agentLabel(label))).get(id) ?? requireAgent(db.queries, id),

    list: (paging) => listAgents(db.queries, paging),

    async remove({ id, ...options }) {
      const label = agentLabel(options.label);
      await db.changeCatalog(async (tx) =>
        changeAgent(tx, { id, label, before: await requireAgent(tx, id, label) }, options),
      );
    },
  };
}

async function changeAgent(tx: Queries, change: AgentChange, options: Authorship & { force?: boolean }): Promise<void> {
  const check = await beginCheck(tx, { agents: [change.id] });
  await changeAgents(tx, [change], authorOf(options));
  await check.finish(options);
}
