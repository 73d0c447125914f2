import {
  type AgentLabels,
  applyChanges,
  type Catalog,
  emptyCatalog,
  foldScope,
  type PromptEntry,
} from '../../../catalog/index.js';
import { groupBy } from '../../../data/index.js';
import type { Binding, StoredAgent } from '../../../prompt/index.js';
import type { Caller } from '../../../record/index.js';
import { readAgentLabels } from '../catalog/agent-labels.js';
import { readAgents } from '../catalog/agents.js';
import { readEntries } from '../catalog/entries.js';
import { castToText } from '../catalog/version-rows.js';
import { type Queries, selectAmong } from '../db/queries.js';
import { withoutNulls } from '../db/stored-json.js';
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
  const pointing = definitionsIn(others).filter(({ defaultPromptTemplateId: id = '' }) => targets.has(id));
  const direct = new Set([...changedAgents, ...pointing.map(({ id }) => id)]);
  const typed = definitionsIn(others).filter(({ type = '' }) => types.has(type));
  const { callers: candidates, unknown } = await readCallers(tx, {
    target: [...targets],
    agent: [...direct, ...boundIds, ...typed.map(({ id }) => id)],
    agent_type: [...types],
  });

  // Thousands of prompts may be bound to one type, each in its own scope.
  const definitions = groupBy([others, before, after].flatMap(definitionsIn), ({ id }) => id);
  const scopesOf = (caller: Caller): string[] =>
    [{}, ...(definitions.get(caller.agent ?? '') ?? [])].flatMap((row) => scopesServing({ ...row, ...caller }));
  const changedScopes = new Set(bindings.map(scopeKey));
  const callers = candidates.filter(({ caller }) => {
    if (direct.has(caller.agent ?? '') || targets.has(caller.prompt ?? caller.defaultPrompt ?? '')) return true;
    return caller.prompt === undefined && scopesOf(caller).some((scope) => changedScopes.has(scope));
  });

  // What those callers could get instead: whatever they name, and whatever is bound to them.
  const unreferenced = callers.flatMap(({ caller }) => (caller.prompt === undefined ? caller : []));
  const ids = new Set([...boundIds, ...unreferenced.flatMap(({ agent }) => agent ?? [])]);
  const rows = [...ids].flatMap((id) => definitions.get(id) ?? []);
  const scopes = new Set([...unreferenced.flatMap(scopesOf), ...bindings.flatMap(scopesServing)]);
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
    ...(await namesWith(tx, 'agent_definition_id', [...ids], scopes)),
    ...(await namesWith(tx, 'agent_type', [...types, ...[...unreferenced, ...rows].map(({ type }) => type)], scopes)),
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

type BindingScope = Pick<Binding, 'tenant' | 'domain' | 'framework'>;

function scopeKey({ tenant, domain, framework }: BindingScope): string {
  return `${foldScope(tenant)}\0${foldScope(domain)}\0${foldScope(framework)}`;
}

/** The keys of the scopes whose prompts can serve a call in this one: each part is the same, or left open. */
function scopesServing(scope: BindingScope): string[] {
  const orOpen = (part: string | undefined): (string | undefined)[] => (part ? [part, undefined] : [undefined]);
  return orOpen(scope.tenant).flatMap((tenant) =>
    orOpen(scope.domain).flatMap((domain) =>
      orOpen(scope.framework).map((framework) => scopeKey({ tenant, domain, framework })),
    ),
  );
}

/** The prompts that have a version with one of these values, and in one of `scopes` if those are given. */
async function namesWith(
  tx: Queries,
  column: 'prompt_template_id' | 'agent_definition_id' | 'agent_type',
  values: readonly (string | undefined)[],
  scopes?: ReadonlySet<string>,
): Promise<string[]> {
  const select = tx
    .selectFrom('prompt_templates')
    .select(['name', castToText('tenant_id').as('tenant'), 'domain_id as domain', 'framework_id as framework']);
  const given = values.filter((value) => value !== undefined);
  const rows = await selectAmong(select, column, given);
  return rows.filter((row) => scopes?.has(scopeKey(withoutNulls(row))) ?? true).map(({ name }) => name);
}
