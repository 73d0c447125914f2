import type { ColumnType, Generated } from 'kysely';
import type { LogAction, ReleaseRequest } from '../prompt-store.js';
import type { AccessTables } from './access/tables.js';
import type { EvalTables } from './evals/tables.js';
import type { RunTables } from './runs/tables.js';
import type { UpstreamIdTables } from './upstream-ids/tables.js';

/** Written as a boolean. SQLite gives back a number. */
export type Flag = ColumnType<boolean | number, boolean, boolean>;

/** JSON and timestamps are text on both databases. */
export interface Tables extends AccessTables, EvalTables, RunTables, UpstreamIdTables {
  prompt_templates: PromptTemplatesTable;
  agent_definitions: AgentDefinitionsTable;
  cuecard_migrations: { name: string; applied_at: Generated<string> };
  /** One row. Its lock is held from a change until its commit, so revisions become visible in order. */
  cuecard_revision: { revision: number };
  /** Kept by triggers. `highest_version` outlives a deleted row, so that its number is never used again. */
  cuecard_changes: { kind: 'prompt' | 'agent'; name: string; revision: number; highest_version: number };
  /** Kept by triggers. A version's row gets a new random stamp whenever it is written. */
  cuecard_stamps: { row_id: string; stamp: string };
  /** `history` is a JSON array of the versions that the label gave before, oldest first. */
  cuecard_labels: { name: string; label: string; version: number; history: string };
  cuecard_active_rollouts: { name: string; rollout: string };
  /** Which set of files last pushed a prompt, and so may prune it. */
  cuecard_sources: { name: string; source: string };
  cuecard_log: LogTable;
  cuecard_webhooks: WebhooksTable;
  cuecard_release_requests: ReleaseRequestsTable;
}

export interface PromptTemplatesTable {
  prompt_template_id: string;
  name: string;
  agent_type: string | null;
  agent_definition_id: string | null;
  domain_id: string | null;
  framework_id: string | null;
  system_prompt: string;
  few_shot_json: string | null;
  variables_json: string | null;
  version: number;
  is_active: Flag;
  is_draft: Flag;
  created_at: string;
  updated_at: string;
  /** All of a version but its template, as JSON text that keeps its key order. Null on a seeded row. */
  cuecard_content: string | null;
}

export interface AgentDefinitionsTable {
  agent_definition_id: string;
  agent_name: string | null;
  agent_type: string | null;
  description: string | null;
  domain_id: string | null;
  framework_id: string | null;
  output_schema_json: string | null;
  default_prompt_template_id: string | null;
  model: string | null;
  /** The output schema as text that keeps its key order. */
  cuecard_output: string | null;
}

export interface LogTable {
  id: Generated<number>;
  at: string;
  actor: string;
  action: LogAction;
  name: string | null;
  agent: string | null;
  label: string | null;
  version: number | null;
  previous: number | null;
  note: string | null;
  release_id: string | null;
  forced: Flag;
  detail: string | null;
}

export interface ReleaseRequestsTable {
  id: Generated<number>;
  name: string;
  version: number;
  state: ReleaseRequest['state'];
  requested_at: string;
  requested_by: string;
  note: string | null;
  decided_at: string | null;
  decided_by: string | null;
  decision_note: string | null;
}

/** How far each endpoint has come through the log. */
export interface WebhooksTable {
  endpoint: string;
  /** Random, to keep the ids of two stores' messages apart. */
  id: string;
  delivered: number;
  /** The log entry being sent, and how often it has been tried. */
  claimed: number;
  attempts: number;
  busy_until: number;
  lease: string | null;
}
