import type { Insertable, Selectable } from 'kysely';
import { PRODUCTION } from '../../../catalog/index.js';
import type { CheckedInput, Output } from '../../../contract/index.js';
import { messageOf, NotFoundError } from '../../../core/index.js';
import { asText, isObject, parseJson } from '../../../data/index.js';
import type { JsonSchema } from '../../../gate/index.js';
import type { PromptVersion, StoredAgent } from '../../../prompt/index.js';
import { toColumn } from '../../../record/index.js';
import type { Author } from '../db/author.js';
import { type Queries, readPage, selectAmong } from '../db/queries.js';
import { parseColumn, withoutNulls } from '../db/stored-json.js';
import type { AgentDefinitionsTable } from '../db/tables.js';
import { readAgentLabels, writeAgentLabel } from './agent-labels.js';
import { appendLog } from './change-log.js';
import { castToText } from './version-rows.js';

const COLUMNS = [
  'agent_definition_id',
  'agent_name',
  'agent_type',
  'description',
  'domain_id',
  'framework_id',
  'default_prompt_template_id',
  'model',
  'cuecard_output',
  castToText('output_schema_json').as('output_schema_json'),
] as const;

/** An absent side means that there is no such agent. */
export interface AgentChange {
  id: string;
  /** Absent for production's definition. */
  label?: string;
  before?: StoredAgent;
  after?: StoredAgent;
  /** It undoes a release, so a later push does not bring `before` back. */
  rollback?: boolean;
}

export async function listAgents(tx: Queries, query: CheckedInput<'GET /agents'>): Promise<Output<'GET /agents'>> {
  const label = agentLabel(query.label);
  const labelled = tx
    .selectFrom('cuecard_agent_labels')
    .select('agent as id')
    .where('label', '=', label ?? PRODUCTION);
  const all = tx.selectFrom('agent_definitions').select('agent_definition_id as id').union(labelled);
  const { items, next } = await readPage(tx.selectFrom(all.as('agents')).select('id'), ['id', 'asc'], query);
  const ids = items.map(({ id }) => id);
  const served = await readServedAgents(tx, ids, label);
  const page = { items: ids.flatMap((id) => served.get(id) ?? []), next };
  return label === undefined ? page : { ...page, own: (await labelled.orderBy('agent').execute()).map(({ id }) => id) };
}

/** The definitions that a label gives: its own, else production's. */
export async function readServedAgents(
  queries: Queries,
  ids: readonly string[],
  label: string | undefined,
): Promise<Map<string, StoredAgent>> {
  const own = label === undefined ? [] : await readAgentsAt(queries, ids, label);
  return new Map([...(await readAgents(queries, ids)), ...own]);
}

/** The agents with these ids that exist, or all agents. */
export async function readAgents(queries: Queries, ids?: readonly string[]): Promise<Map<string, StoredAgent>> {
  const rows = await selectAmong(queries.selectFrom('agent_definitions').select(COLUMNS), 'agent_definition_id', ids);
  return new Map(rows.map((row) => [row.agent_definition_id, toAgent(row)]));
}

/** The stored agents that a version is for: those that name it as their default, and those that it is bound to. */
export function selectAgentsOf(queries: Queries, { id, name, bind }: PromptVersion) {
  return queries
    .selectFrom('agent_definitions')
    .where((eb) =>
      eb.or([
        eb('default_prompt_template_id', 'in', [name, id]),
        ...(bind?.agentId ? [eb('agent_definition_id', '=', bind.agentId)] : []),
        ...(bind?.agentType && !bind.agentId ? [eb('agent_type', '=', bind.agentType)] : []),
      ]),
    );
}

/** The label to store a definition under. Production's definition is stored with none. */
export function agentLabel(label: string | undefined): string | undefined {
  return label === PRODUCTION ? undefined : label;
}

/** The definitions that a label has of its own, or with no label, production's. */
export async function readAgentsAt(
  queries: Queries,
  ids: readonly string[],
  label: string | undefined,
): Promise<Map<string, StoredAgent>> {
  if (label === undefined) return readAgents(queries, ids);
  const labelled = [...(await readAgentLabels(queries, ids)).values()].filter(({ labels }) =>
    Object.hasOwn(labels, label),
  );
  return new Map(labelled.map(({ id, labels }) => [id, labels[label] as StoredAgent]));
}

/** Writes and logs. An update leaves alone any columns that an application has added to the table. */
export async function changeAgents(tx: Queries, changes: readonly AgentChange[], by: Author): Promise<void> {
  for (const { id, label, before, after } of changes) {
    if (label !== undefined) await writeAgentLabel(tx, { id, label, definition: after });
    else if (!after) await tx.deleteFrom('agent_definitions').where('agent_definition_id', '=', id).execute();
    else if (!before) await tx.insertInto('agent_definitions').values(toRow(after)).execute();
    else await tx.updateTable('agent_definitions').set(toRow(after)).where('agent_definition_id', '=', id).execute();
  }
  await appendLog(
    tx,
    changes.map(({ id, label, ...detail }) => ({
      action: detail.after ? 'save-agent' : 'remove-agent',
      agent: id,
      label,
      detail,
    })),
    by,
  );
}

export function sameAgent(a: StoredAgent | undefined, b: StoredAgent | undefined): boolean {
  return JSON.stringify(a && toRow(a)) === JSON.stringify(b && toRow(b)) && a?.problem?.column === b?.problem?.column;
}

export async function requireAgent(queries: Queries, id: string, label?: string): Promise<StoredAgent> {
  const agent = (await readAgentsAt(queries, [id], label)).get(id);
  if (agent) return agent;
  const where = label === undefined ? '' : ` of its own under ${label}`;
  throw new NotFoundError('agent', `The store has no agent "${id}"${where}. Push its definition first.`);
}

export function toAgent(row: Selectable<AgentDefinitionsTable>): StoredAgent {
  const agent = withoutNulls({
    id: row.agent_definition_id,
    name: row.agent_name || row.agent_definition_id,
    type: row.agent_type || null,
    description: row.description || null,
    domain: row.domain_id || null,
    framework: row.framework_id || null,
    defaultPromptTemplateId: row.default_prompt_template_id || null,
    model: readModel(row.model),
  });
  try {
    return { ...agent, ...withoutNulls({ output: readOutput(row) }) };
  } catch (error) {
    return { ...agent, problem: { column: 'output_schema_json', message: messageOf(error) } };
  }
}

/** The column holds one model's id, or a JSON list of several. */
function readModel(text: string | null): StoredAgent['model'] {
  const list = text?.trimStart().startsWith('[') && parseJson(text);
  const isList = Array.isArray(list) && list.length > 0 && list.every((id) => typeof id === 'string');
  return (isList ? list : text || undefined) as StoredAgent['model'];
}

/** SQL may have changed the public column since Cuecard wrote both. The ordered copy counts only while they agree. */
function readOutput({ output_schema_json, cuecard_output }: Selectable<AgentDefinitionsTable>): JsonSchema | undefined {
  const schema = parseColumn(output_schema_json);
  if (schema === undefined) return undefined;
  if (!isObject(schema)) throw new Error('It must be a JSON Schema, which is an object.');
  const agree = cuecard_output && JSON.stringify(parseColumn(cuecard_output)) === JSON.stringify(schema);
  return agree ? JSON.parse(cuecard_output) : schema;
}

function toRow(agent: StoredAgent): Insertable<AgentDefinitionsTable> {
  const output = toColumn(agent.output);
  return {
    agent_definition_id: agent.id,
    agent_name: agent.name,
    agent_type: agent.type ?? null,
    description: agent.description ?? null,
    domain_id: agent.domain ?? null,
    framework_id: agent.framework ?? null,
    output_schema_json: output,
    default_prompt_template_id: agent.defaultPromptTemplateId ?? null,
    model: agent.model === undefined ? null : asText(agent.model),
    cuecard_output: output,
  };
}
