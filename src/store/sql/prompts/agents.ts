import type { Authorship, SafetyReport, StoreHandlers } from '../../../contract/index.js';
import { ConflictError, InputError } from '../../../core/index.js';
import type { StoredAgent } from '../../../prompt/index.js';
import {
  type AgentChange,
  agentLabel,
  changeAgents,
  listAgents,
  readAgentsAt,
  readServedAgents,
  requireAgent,
  sameAgent,
} from '../catalog/agents.js';
import { authorOf } from '../db/author.js';
import type { Database } from '../db/database.js';
import type { Queries } from '../db/queries.js';
import { beginCheck } from '../safety/index.js';

export function agentHandlers(db: Database): StoreHandlers['agents'] {
  return {
    async save({ agent: after, expected, ...options }) {
      const label = agentLabel(options.label);
      await db.changeCatalog(async (tx) => {
        await expectAgent(tx, { id: after.id, label, expected });
        const before = (await readAgentsAt(tx, [after.id], label)).get(after.id);
        if (!sameAgent(before, after)) await changeAgent(tx, { id: after.id, label, before, after }, options);
      });
      return after;
    },

    previewChange({ id, agent: after, ...options }) {
      if (after && after.id !== id) throw new InputError(`The agent's id is "${after.id}", and not "${id}".`);
      const label = agentLabel(options.label);
      async function preview(tx: Queries): Promise<SafetyReport> {
        const before = after ? (await readAgentsAt(tx, [id], label)).get(id) : await requireAgent(tx, id, label);
        const check = await beginCheck(tx, { agents: [id] });
        await changeAgents(tx, [{ id, label, before, after }], authorOf({}));
        return check.report();
      }
      return db.changeCatalog(preview, { dryRun: true });
    },

    get: async ({ id, label }) =>
      (await readAgentsAt(db.queries, [id], agentLabel(label))).get(id) ?? requireAgent(db.queries, id),

    list: (query) => db.read((tx) => listAgents(tx, query)),

    async remove({ id, expected, ...options }) {
      const label = agentLabel(options.label);
      await db.changeCatalog(async (tx) => {
        await expectAgent(tx, { id, label, expected });
        await changeAgent(tx, { id, label, before: await requireAgent(tx, id, label) }, options);
      });
    },
  };
}

/** Refuses a change whose author was looking at another definition than the one that the label now gives. */
async function expectAgent(
  tx: Queries,
  { id, label, expected }: { id: string; label?: string; expected?: StoredAgent | false },
): Promise<void> {
  if (expected === undefined) return;
  const served = (await readServedAgents(tx, [id], label)).get(id);
  if (sameAgent(served, expected || undefined)) return;
  const change = expected
    ? `Someone else has ${served ? 'changed' : 'removed'} the agent`
    : 'There is already an agent';
  throw new ConflictError(`${change} "${id}", so nothing was changed. Look at it, then try again.`);
}

async function changeAgent(tx: Queries, change: AgentChange, options: Authorship & { force?: boolean }): Promise<void> {
  const check = await beginCheck(tx, { agents: [change.id] });
  await changeAgents(tx, [change], authorOf(options));
  await check.finish(options);
}
