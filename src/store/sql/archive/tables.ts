import { sql } from 'kysely';
import { PRODUCTION } from '../../../catalog/index.js';
import type { Queries } from '../db/queries.js';
import type { Tables } from '../db/tables.js';

export type Value = string | number | boolean;
/** An empty column is an absent key. */
export type ArchivedRow = Record<string, Value>;

export interface ArchivedTable {
  name: keyof Tables;
  /** Its name in an export, if that is another. */
  publicName?: string;
  /** What a row is, for messages. */
  noun: string;
  /** What makes a row the same row in two stores. */
  key: readonly string[];
  /** A column that the database numbers. It gives the order, and is numbered afresh in a table that has rows. */
  serial?: string;
  /** Only for a table to which an application may have added columns of its own. */
  columns?: readonly string[];
  /** The values of columns that an export from before they existed lacks. */
  defaults?: ArchivedRow;
  /** Columns that mean nothing in another store. They are restored as 0. */
  local?: readonly string[];
  /** Columns that may differ between two rows that are the same. */
  loose?: readonly string[];
  /** Columns that a later event of the table's history may change. `all`: it may also remove the row. */
  state?: 'all' | readonly string[];
  /** Which record of events explains the table. Those of `runs` are exported on request. */
  history: 'log' | 'datasets' | 'runs';
  /** The table is part of that record itself. */
  events?: true;
}

const BINDING = ['agent_type', 'agent_definition_id', 'domain_id', 'framework_id'];

/** In the order of an archive. Each history's events come before the state that follows from them. */
export const ARCHIVED: readonly ArchivedTable[] = [
  {
    name: 'cuecard_log',
    noun: 'log entry',
    key: ['name', 'agent', 'at', 'action', 'label', 'version', 'previous', 'actor', 'note', 'detail'],
    serial: 'id',
    history: 'log',
    events: true,
  },
  {
    name: 'prompt_templates',
    noun: 'version',
    key: ['name', 'version'],
    columns: [
      ...[
        'prompt_template_id',
        'name',
        'version',
        ...BINDING,
        'tenant_id',
        'system_prompt',
        'few_shot_json',
        'variables_json',
      ],
      ...['is_active', 'is_draft', 'created_at', 'updated_at', 'cuecard_content', 'cuecard_unnamed'],
    ],
    state: ['is_active'],
    history: 'log',
  },
  {
    name: 'cuecard_changes',
    noun: "deleted version's number",
    key: ['kind', 'name'],
    local: ['revision'],
    history: 'log',
  },
  {
    name: 'cuecard_deleted_versions',
    noun: 'deleted version',
    key: ['name', 'version'],
    loose: ['created_at'],
    history: 'log',
  },
  {
    name: 'agent_definitions',
    noun: 'agent',
    key: ['agent_definition_id'],
    columns: [
      ...BINDING,
      ...['agent_name', 'description', 'output_schema_json', 'default_prompt_template_id', 'model', 'cuecard_output'],
    ],
    state: 'all',
    history: 'log',
  },
  { name: 'cuecard_agent_labels', noun: 'agent', key: ['agent', 'label'], state: 'all', history: 'log' },
  {
    name: 'cuecard_labels',
    noun: 'label',
    key: ['name', 'label'],
    loose: ['history', 'hash'],
    state: 'all',
    history: 'log',
  },
  { name: 'cuecard_sources', noun: 'source of the prompt', key: ['name'], loose: ['source'], history: 'log' },
  {
    name: 'cuecard_release_requests',
    noun: 'release request',
    key: ['name', 'version', 'requested_at'],
    serial: 'id',
    state: 'all',
    history: 'log',
  },
  { name: 'cuecard_active_rollouts', noun: 'running rollout of', key: ['name'], state: 'all', history: 'log' },
  {
    name: 'cuecard_rollouts',
    noun: 'rollout',
    key: ['id'],
    serial: 'position',
    local: ['checked_revision'],
    loose: ['charted', 'history', 'checked_at', 'leap_at', 'last_awaited_run'],
    state: 'all',
    history: 'log',
  },
  {
    name: 'cuecard_queues',
    noun: 'scorer',
    key: ['prompt_name', 'kind', 'name'],
    local: ['outages', 'paused_until'],
    loose: ['problem'],
    state: 'all',
    history: 'log',
  },
  { name: 'cuecard_datasets', noun: 'dataset', key: ['name'], loose: ['last_revision'], history: 'datasets' },
  {
    name: 'cuecard_dataset_revisions',
    noun: "dataset's revision",
    key: ['name', 'revision'],
    history: 'datasets',
    events: true,
  },
  {
    name: 'cuecard_dataset_rows',
    noun: "dataset's row",
    key: ['name', 'number'],
    state: ['removed_in'],
    history: 'datasets',
  },
  {
    name: 'cuecard_runs',
    publicName: 'observability_events',
    noun: 'run',
    key: ['event_id'],
    defaults: { environment: PRODUCTION },
    loose: ['review', 'review_state', 'review_reasons'],
    history: 'runs',
    events: true,
  },
  {
    name: 'cuecard_feedback',
    noun: 'feedback',
    key: ['run_id', 'metric'],
    loose: ['early'],
    state: ['value', 'created_at', 'comment', 'scorer'],
    history: 'runs',
    events: true,
  },
  {
    name: 'cuecard_run_groups',
    noun: 'group of runs',
    key: ['group_id'],
    defaults: { environment: PRODUCTION },
    history: 'runs',
  },
  { name: 'cuecard_run_terms', noun: "run's tag", key: ['term', 'event_id'], history: 'runs' },
  { name: 'cuecard_pieces', noun: 'piece of a conversation', key: ['hash'], loose: ['refs'], history: 'runs' },
  { name: 'cuecard_run_setups', noun: "runs' setup", key: ['hash'], loose: ['runs'], history: 'runs' },
  {
    name: 'cuecard_run_totals',
    noun: 'statistic',
    key: ['prompt_name', 'environment', 'span', 'period', 'version', 'prompt_hash', 'simulated', 'signal'],
    defaults: { environment: PRODUCTION, simulated: 0, prompt_hash: '' },
    state: 'all',
    history: 'runs',
  },
  {
    name: 'cuecard_costs',
    noun: 'total of costs',
    key: ['span', 'period', 'prompt_name', 'source', 'version', 'model', 'agent_id', 'environment'],
    loose: ['cost'],
    state: 'all',
    history: 'runs',
  },
  {
    name: 'cuecard_tag_costs',
    noun: "total of a tag's costs",
    key: ['name', 'span', 'period', 'value', 'prompt_name', 'source'],
    loose: ['cost'],
    state: 'all',
    history: 'runs',
  },
  {
    name: 'cuecard_rollout_units',
    noun: 'rollout unit',
    key: ['rollout_id', 'unit', 'epoch'],
    defaults: { returned: 0 },
    state: 'all',
    history: 'runs',
  },
  {
    name: 'cuecard_rollout_cells',
    noun: 'rollout statistic',
    key: ['rollout_id', 'settled', 'version', 'epoch', 'returned', 'metric'],
    defaults: { returned: 0 },
    state: 'all',
    history: 'runs',
  },
  { name: 'cuecard_simulated_rollouts', noun: 'simulated rollout', key: ['rollout_id'], state: 'all', history: 'runs' },
  { name: 'cuecard_shadow_pairs', noun: 'pair of answers', key: ['rollout_id', 'id'], state: 'all', history: 'runs' },
  { name: 'cuecard_pruned_runs', noun: 'pruned run', key: ['event_id'], state: 'all', history: 'runs' },
  { name: 'cuecard_callers', noun: 'caller', key: ['id'], loose: ['runs', 'last_seen'], history: 'runs' },
  {
    name: 'cuecard_jobs',
    noun: 'job',
    key: ['run_id', 'queue_id'],
    local: ['due_at', 'attempts', 'lease'],
    state: 'all',
    history: 'runs',
  },
  {
    name: 'cuecard_job_totals',
    noun: 'count of jobs',
    key: ['day', 'queue_id', 'signal'],
    state: 'all',
    history: 'runs',
  },
  { name: 'cuecard_evals', noun: 'eval', key: ['id'], history: 'runs' },
  { name: 'cuecard_eval_prompts', noun: "eval's prompt", key: ['name', 'eval_id'], history: 'runs' },
  { name: 'cuecard_eval_rows', noun: "eval's row", key: ['eval_id', 'number'], history: 'runs' },
];

/** Every other table, and why it is in no archive. */
export const LEFT_OUT: Readonly<Record<string, string>> = {
  cuecard_keys: 'credentials',
  cuecard_passes: 'credentials',
  cuecard_upstream_ids: 'owned by keys',
  cuecard_eval_answers: 'a cache',
  cuecard_erasures: "this store's own late runs",
  cuecard_processes: "this store's own readers",
  cuecard_webhooks: "this store's own deliveries",
  cuecard_revision: "this store's own counter",
  cuecard_revision_stamps: "this store's own counter",
  cuecard_identity: 'every store has its own',
  cuecard_migrations: 'every store migrates itself',
  cuecard_stamps: 'a trigger makes them anew',
  cuecard_displaced: "a trigger's scratch space",
};

/** The archived columns of a table, in order of name, with their types in this database. */
export async function readColumns(tx: Queries, table: ArchivedTable): Promise<Map<string, string>> {
  type Column = { name: string; type: string };
  const query =
    tx.dialect === 'sqlite'
      ? sql<Column>`select name, lower(type) as type from pragma_table_info(${table.name})`
      : sql<Column>`select attname as name, atttypid::regtype::text as type from pg_attribute
          where attrelid = ${table.name}::regclass and attnum > 0 and not attisdropped`;
  const { rows } = await query.execute(tx);
  return new Map(
    rows
      .filter(({ name }) => (table.columns?.includes(name) ?? true) && !table.local?.includes(name))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ name, type }) => [name, type]),
  );
}

/** A row in the form that both databases share. */
export function toArchived(stored: Record<string, unknown>, columns: ReadonlyMap<string, string>): ArchivedRow {
  const row: ArchivedRow = {};
  for (const [column, type] of columns) {
    const value = stored[column];
    if (value == null) continue;
    if (type === 'boolean' && (value === 0 || value === 1)) row[column] = value === 1;
    else row[column] = value instanceof Uint8Array ? String(value) : (value as Value);
  }
  return row;
}
