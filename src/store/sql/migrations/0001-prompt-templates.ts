import { postgresTriggers } from './0001-postgres-triggers.js';
import { sqliteTriggers } from './0001-sqlite-triggers.js';
import { columnTypes, type Migration, publicTable } from './migration.js';

/** With the name and `created_at`, the columns of a version that may never change. */
const CONTENT = [
  'prompt_template_id',
  'version',
  'agent_type',
  'agent_definition_id',
  'domain_id',
  'framework_id',
  'system_prompt',
  'few_shot_json',
  'variables_json',
  'is_draft',
  'cuecard_content',
];

export const promptTemplates: Migration = {
  name: '0001_prompt_templates',
  statements(schema) {
    const { serial, json, timestamp, now } = columnTypes(schema.dialect);
    return [
      ...publicTable(schema, {
        name: 'prompt_templates',
        columns: {
          prompt_template_id: 'text not null primary key',
          agent_type: 'text',
          agent_definition_id: 'text',
          domain_id: 'text',
          framework_id: 'text',
          system_prompt: 'text not null',
          few_shot_json: json,
          variables_json: json,
          version: 'integer not null default 1 check (version = cast(version as integer))',
          is_active: 'boolean not null default true',
          created_at: `${timestamp} not null default ${now}`,
          updated_at: `${timestamp} not null default ${now}`,
        },
        added: { name: 'text', is_draft: 'boolean not null default false', cuecard_content: 'text' },
      }),
      'update prompt_templates set name = prompt_template_id where name is null',
      'create unique index cuecard_prompt_versions on prompt_templates (name, version)',
      ...publicTable(schema, {
        name: 'agent_definitions',
        columns: { agent_definition_id: 'text not null primary key', agent_name: 'text' },
        added: {
          agent_type: 'text',
          description: 'text',
          domain_id: 'text',
          framework_id: 'text',
          output_schema_json: json,
          default_prompt_template_id: 'text',
          model: 'text',
          cuecard_output: 'text',
        },
      }),
      'create table cuecard_revision (id integer primary key, revision bigint not null, advanced_by text)',
      'insert into cuecard_revision (id, revision) values (1, 1)',
      `create table cuecard_changes (
  kind text not null,
  name text not null,
  revision bigint not null,
  highest_version bigint not null,
  primary key (kind, name)
)`,
      'create index cuecard_changes_by_revision on cuecard_changes (revision)',
      "insert into cuecard_changes select 'prompt', name, 1, max(version) from prompt_templates group by name",
      "insert into cuecard_changes select distinct 'agent', agent_definition_id, 1, 0 from agent_definitions",
      `create table cuecard_labels (
  name text not null,
  label text not null,
  version integer not null,
  history text not null default '[]',
  primary key (name, label)
)`,
      'create table cuecard_active_rollouts (name text not null primary key, rollout text not null)',
      'create table cuecard_sources (name text not null primary key, source text not null)',
      `create table cuecard_log (
  id ${serial},
  at ${timestamp} not null,
  actor text not null,
  action text not null,
  name text,
  agent text,
  label text,
  version integer,
  previous integer,
  note text,
  release_id text,
  forced boolean not null,
  detail text
)`,
      'create index cuecard_log_by_name on cuecard_log (name, id)',
      'create index cuecard_log_by_agent on cuecard_log (agent, id) where agent is not null',
      'create index cuecard_log_by_release on cuecard_log (release_id, id) where release_id is not null',
      `create table cuecard_release_requests (
  id ${serial},
  name text not null,
  version integer not null,
  state text not null,
  requested_at ${timestamp} not null,
  requested_by text not null,
  note text,
  decided_at ${timestamp},
  decided_by text,
  decision_note text
)`,
      'create index cuecard_release_requests_by_name on cuecard_release_requests (name, state)',
      ...(schema.dialect === 'postgres' ? postgresTriggers(CONTENT) : sqliteTriggers(CONTENT)),
    ];
  },
};
