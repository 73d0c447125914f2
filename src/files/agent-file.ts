import { isRecord } from '../data/index.js';
import {
  FieldError,
  type FieldPath,
  fromPicoschema,
  PromptFileError,
  readYaml,
  type StoredAgent,
  toStoredAgent,
  writeYaml,
} from '../prompt/index.js';
import type { Place } from './problem.js';

export interface AgentInFile {
  agent: StoredAgent;
  path: string;
  place(field?: keyof StoredAgent): Place;
}

/** A definition may also use the column names of `agent_definitions`. */
const FIELD_OF_COLUMN = new Map([
  ['agent_definition_id', 'id'],
  ['agent_name', 'name'],
  ['agent_type', 'type'],
  ['domain_id', 'domain'],
  ['framework_id', 'framework'],
  ['output_schema_json', 'output'],
  ['default_prompt_template_id', 'defaultPromptTemplateId'],
]);

const AGENT_KEYS = new Set([...FIELD_OF_COLUMN.keys(), ...FIELD_OF_COLUMN.values(), 'description', 'model']);

interface AgentFile {
  agents: AgentInFile[];
  errors: PromptFileError[];
  /** True when nothing in the file even resembles an agent, as in a CI workflow or a data set. */
  isForeign: boolean;
}

/** Each YAML document is one agent, a list of them, or a list under the key `agents`. */
export async function parseAgentFile(text: string, path: string): Promise<AgentFile> {
  const agents: AgentInFile[] = [];
  const errors: PromptFileError[] = [];
  let isForeign = true;
  for (const { value, locate } of await readYaml(text, path)) {
    for (const [at, definition] of definitionsIn(value)) {
      if (resemblesAgent(definition)) isForeign = false;
      try {
        const agent = readAgent(definition);
        agents.push({ agent, path, place: (field = 'id') => ({ path, agent: agent.id, ...locate([...at, field]) }) });
      } catch (cause) {
        if (!(cause instanceof FieldError)) throw cause;
        const reason = `Not a valid agent definition: ${cause.message}`;
        errors.push(new PromptFileError(reason, { path, ...locate([...at, ...cause.path]), cause }));
      }
    }
  }
  return { agents, errors, isForeign };
}

/** Half of the keys are enough, so that a misspelt one is an error and does not hide the file. */
function resemblesAgent(definition: unknown): boolean {
  const keys = isRecord(definition) ? Object.keys(definition) : [];
  const known = keys.filter((key) => AGENT_KEYS.has(key) || key === 'agents');
  return known.length > 0 && known.length * 2 >= keys.length;
}

function definitionsIn(value: unknown): [FieldPath, unknown][] {
  if (Array.isArray(value)) return value.map((item, index) => [[index], item]);
  if (isRecord(value) && Object.keys(value).join() === 'agents' && Array.isArray(value.agents)) {
    return value.agents.map((item, index) => [['agents', index], item]);
  }
  return value === null ? [] : [[[], value]];
}

function readAgent(definition: unknown): StoredAgent {
  if (!isRecord(definition)) return toStoredAgent(definition);
  const fields = new Map<string, unknown>();
  for (const [key, value] of Object.entries(definition)) {
    const field = FIELD_OF_COLUMN.get(key) ?? key;
    if (fields.has(field)) throw new FieldError([key], `sets "${field}" a second time.`);
    fields.set(field, field === 'output' && value != null ? readOutput(value) : value);
  }
  return toStoredAgent(Object.fromEntries(fields));
}

/** A schema, alone or under `schema` or `jsonSchema` as in a prompt file. */
function readOutput(output: unknown): unknown {
  const isWrapped = isRecord(output) && /^(format,)?(schema|jsonSchema)(,format)?$/.test(Object.keys(output).join());
  if (!isWrapped) return fromPicoschema(output, ['output']);
  return output.jsonSchema ?? fromPicoschema(output.schema, ['output', 'schema']);
}

export function printAgentFile(agents: readonly StoredAgent[]): Promise<string> {
  return writeYaml(
    agents.map(({ output, ...agent }) => {
      if (!output) return agent;
      return { ...agent, output: output.type === 'object' ? output : { jsonSchema: output } };
    }),
  );
}
