import {
  type AgentLabels,
  applyChanges,
  type Catalog,
  emptyCatalog,
  type PromptEntry,
} from '../../../catalog/index.js';
import type { StoredAgent } from '../../../prompt/index.js';
import { readAgentLabels } from '../catalog/agent-labels.js';
import { readAgents } from '../catalog/agents.js';
import { readEntries } from '../catalog/entries.js';
import { chunks, type Queries } from '../db/queries.js';
import { type RecordedCaller, readCallers, type UnknownCalls } from '../runs/index.js';

/** The prompts and agents that a change touches, as they are on one side of it. */
export interface Snapshot {
  prompts: readonly PromptEntry[];
  agents: readonly StoredAgent[];
  agentLabels: readonly AgentLabels[];
}

interface Affected {
  callers: RecordedCaller[];
  /** By the prompt's name. */
  unknown: Map<string, UnknownCalls>;
  /** As much of the catalog as those callers can reach, with the snapshot in it. */
  catalogOf(snapshot: Snapshot): Catalog;
}

/** Reads only the callers that a change can reach, so that its cost does not grow with the rest of the store. */
export async function readAffected(tx: Queries, before: Snapshot, after: Snapshot): Promise<Affected> {
  const changedNames = new Set([...before.prompts, ...after.prompts].map(({ name }) => name));
  const changedAgents = new Set([before, after].flatMap(definitionsIn).map(({ id }) => id));
  const isOther = ({ id }: { id: string }): boolean => !changedAgents.has(id);
  const others = {
    agents: [...(await readAgents(tx)).values()].filter(isOther),
    agentLabels: [...(await readAgentLabels(tx)).values()].filter(isOther),
  };

  const bindings = after.prompts.flatMap(({ versions }) => versions.flatMap(({ bind }) => bind ?? []));
  const types = new Set(bindings.flatMap(({ agentId, agentType }) => (agentId ? [] : (agentType ?? []))));
  const boundIds = bindings.flatMap(({ agentId }) => agentId ?? []);
  const targets = new Set([...changedNames, ...switchedRows(before, after)]);
  const reached = definitionsIn(others).filter(
    ({ type = '', defaultPromptTemplateId = '' }) => types.has(type) || targets.has(defaultPromptTemplateId),
  );
  const { callers, unknown } = await readCallers(tx, {
    target: [...targets],
    agent: [...changedAgents, ...boundIds, ...reached.map(({ id }) => id)],
    agent_type: [...types],
  });

  // What those callers could get instead: whatever they name, and whatever is bound to them.
  const unreferenced = callers.flatMap(({ caller }) => (caller.prompt === undefined ? caller : []));
  const ids = new Set([...boundIds, ...unreferenced.flatMap(({ agent }) => agent ?? [])]);
  const rows = [others, before, after].flatMap(definitionsIn).filter(({ id }) => ids.has(id));
  const named = [
    ...callers.map(({ caller }) => caller.prompt),
    ...unreferenced.map(({ defaultPrompt }) => defaultPrompt),
    ...rows.map(({ defaultPromptTemplateId }) => defaultPromptTemplateId),
  ];
  const names = [
    ...named,
    ...(await namesWith(
      tx,
      'prompt_template_id',
      named.filter((name = '') => !changedNames.has(name)),
    )),
    ...(await namesWith(tx, 'agent_definition_id', [...ids])),
    ...(await namesWith(tx, 'agent_type', [...types, ...[...unreferenced, ...rows].map(({ type }) => type)])),
  ].filter((name) => name !== undefined && !changedNames.has(name)) as string[];
  const otherPrompts = [...(await readEntries(tx, names)).values()];

  // A newly bound prompt may take the calls of one whose callers are unknown.
  if (bindings.length > 0) {
    const rivals = await readCallers(tx, { target: otherPrompts.map(({ name }) => name), agent: [], agent_type: [] });
    for (const [name, calls] of rivals.unknown) unknown.set(name, calls);
  }

  const catalogOf = ({ prompts, agents, agentLabels }: Snapshot): Catalog =>
    applyChanges(emptyCatalog(), {
      revision: 0,
      complete: true,
      prompts: [...otherPrompts, ...prompts],
      agents: [...others.agents, ...agents],
      agentLabels: [...others.agentLabels, ...agentLabels],
      removedAgents: [],
    });
  return { callers, unknown, catalogOf };
}

function definitionsIn({ agents, agentLabels }: Omit<Snapshot, 'prompts'>): StoredAgent[] {
  return [...agents, ...agentLabels.flatMap(({ labels }) => Object.values(labels))];
}

/** A caller may name a row by its id. These are the rows for which that could now give something else. */
function switchedRows(before: Snapshot, after: Snapshot): string[] {
  const was = new Map(
    before.prompts.flatMap(({ versions }) => versions.map(({ id, active }) => [id, active] as const)),
  );
  return after.prompts.flatMap(({ versions }) =>
    versions.flatMap(({ id, active, unnamed }) => (unnamed || was.get(id) === !active ? id : [])),
  );
}

async function namesWith(
  tx: Queries,
  column: 'prompt_template_id' | 'agent_definition_id' | 'agent_type',
  values: readonly (string | undefined)[],
): Promise<string[]> {
  const names: string[] = [];
  const select = tx.selectFrom('prompt_templates').select('name').distinct();
  for (const chunk of chunks([...new Set(values)].filter((value) => value !== undefined))) {
    for (const { name } of await select.where(column, 'in', chunk).execute()) names.push(name);
  }
  return names;
}
