import type { StoredAgent } from '../api/index.js';
import { asText } from '../wording/index.js';

export const AGENT_FIELDS = {
  name: 'Name',
  id: 'Id',
  description: 'Description',
  type: 'Type',
  domain: 'Domain',
  framework: 'Framework',
  defaultPromptTemplateId: 'Default prompt',
  model: 'Model',
  output: 'Output schema',
} as const;

export type AgentField = keyof typeof AGENT_FIELDS;
/** An agent as it is typed. */
export type AgentForm = Record<AgentField, string>;

const KEYS = Object.keys(AGENT_FIELDS) as AgentField[];

export function agentForm(agent: StoredAgent | undefined): AgentForm {
  const textOf = (key: AgentField): string =>
    key === 'model' ? [agent?.model ?? []].flat().join(', ') : asText(agent?.[key] ?? '');
  return Object.fromEntries(KEYS.map((key) => [key, textOf(key)])) as AgentForm;
}

export function changedFields(from: AgentForm, to: AgentForm): AgentField[] {
  return KEYS.filter((key) => from[key].trim() !== to[key].trim());
}

/** `seen` with the fields that were edited. All else stays as it is, whether or not the form shows it. Throws on bad JSON. */
export function editedAgent(seen: StoredAgent | undefined, form: AgentForm): StoredAgent {
  const edits = changedFields(agentForm(seen), form).map((key) => [key, readField(key, form[key].trim())]);
  return { id: form.name.trim(), ...seen, problem: undefined, ...Object.fromEntries(edits) };
}

function readField(key: AgentField, text: string): unknown {
  if (!text) return undefined;
  if (key === 'output') return JSON.parse(text);
  const models = key === 'model' ? text.split(',').flatMap((id) => id.trim() || []) : [];
  return models.length > 1 ? models : (models[0] ?? text);
}

/** Their form, with each field that I edited as I have it. */
export function combined(base: AgentForm, { mine, theirs }: Record<'mine' | 'theirs', AgentForm>): AgentForm {
  return { ...theirs, ...Object.fromEntries(changedFields(base, mine).map((key) => [key, mine[key]])) };
}
