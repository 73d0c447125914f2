import { clustered, columnTypes, type Migration, publicTable } from './migration.js';

/** Every index is paid for by every run that enters it, so all but the first leave the usual run out. */
const INDEXES = {
  group: '(group_id, event_id)',
  unit: '(unit, event_id) where unit is not null',
  session: '(session_id, event_id) where session_id is not null',
  review: '(review_state, event_id) where review_state is not null',
  group_review: '(review_state, group_id, event_id) where review_state is not null',
};

export const runs: Migration = {
  name: '0002_runs',
  statements(schema) {
    const { dialect } = schema;
    // Ids are compared byte by byte, and `json`, unlike `jsonb`, keeps an output's keys in order.
    const [id, json] = dialect === 'postgres' ? ['text collate "C"', 'json'] : ['text', 'text'];
    const all = (type: string, ...names: string[]): Record<string, string> =>
      Object.fromEntries(names.map((name) => [name, type]));
    return [
      ...publicTable(schema, {
        name: 'observability_events',
        columns: {
          event_id: `${id} not null primary key`,
          created_at: `${columnTypes(dialect).timestamp} not null`,
          group_id: 'bigint not null',
          source: 'text not null',
          ...all('text', 'agent_id', 'prompt_name'),
          prompt_version: 'integer',
          ...all('text', 'prompt_hash', 'resolution_step', 'session_id', 'unit', 'rollout_id'),
          ...all('integer', 'rollout_epoch', 'rollout_arm'),
          ...all('text', 'rollout_unit', 'model'),
          simulated: 'boolean not null',
          ...all('integer', 'input_tokens', 'output_tokens', 'total_tokens'),
          ...all('integer', 'cache_read_tokens', 'cache_write_tokens', 'reasoning_tokens'),
          cost: 'double precision',
          latency_ms: 'double precision not null',
          outcome: 'text not null',
          repairs: json,
          retry_count: 'integer not null',
          confidence: 'double precision',
          confidence_source: 'text',
          ...all('integer', 'hallucination_risk', 'specifics'),
          manual_review_required: 'boolean not null',
          review_reasons: json,
          review_state: 'text',
          review: json,
          ...all('text', 'error_code', 'error_fault', 'error_message', 'setup_hash'),
          ...all(json, 'altered', 'variable_names', 'input', 'messages', 'history', 'variables'),
          ...all(json, 'output', 'attempts', 'ungrounded'),
        },
        added: {},
      }),
      ...Object.entries(INDEXES).map(([by, on]) => `create index cuecard_runs_by_${by} on observability_events ${on}`),
      `create table cuecard_run_groups (
  group_id bigint not null primary key,
  source text not null,
  agent_id text,
  prompt_name text,
  prompt_version integer,
  outcome text not null,
  rollout_id text
)${clustered(dialect)}`,
      'create index cuecard_run_groups_by_prompt on cuecard_run_groups (prompt_name)',
      'create index cuecard_run_groups_by_agent on cuecard_run_groups (agent_id)',
      'create table cuecard_run_setups (hash text not null primary key, runs bigint not null, setup text not null)',
      `create table cuecard_run_totals (
  prompt_name text not null,
  span integer not null,
  period integer not null,
  version integer not null,
  signal text not null,
  n bigint not null,
  sum double precision not null,
  sum_sq double precision not null,
  primary key (prompt_name, span, period, version, signal)
)${clustered(dialect)}`,
      `create table cuecard_feedback (
  run_id ${id} not null,
  metric text not null,
  value double precision not null,
  created_at bigint not null,
  early integer not null,
  primary key (run_id, metric)
)${clustered(dialect)}`,
      'create index cuecard_early_feedback on cuecard_feedback (run_id) where early = 1',
    ];
  },
};
