import { AS_OWNER } from './0001-postgres-triggers.js';
import { clustered, type Migration } from './migration.js';

const ENVIRONMENT = "environment text not null default 'production'";

/** A run's environment, tenant and tags, a key's environment, and agents that differ by label. */
export const scopes: Migration = {
  name: '0009_scopes',
  statements({ dialect }) {
    const [id, json] = dialect === 'postgres' ? ['text collate "C"', 'json'] : ['text', 'text'];
    return [
      `alter table observability_events add column ${ENVIRONMENT}`,
      'alter table observability_events add column tenant_id text',
      `alter table observability_events add column tags ${json}`,
      `alter table cuecard_run_groups add column ${ENVIRONMENT}`,
      'alter table cuecard_feedback add column environment text',
      'alter table cuecard_keys add column environment text',
      `create table cuecard_run_terms (
  term bigint not null,
  event_id ${id} not null,
  group_id bigint not null,
  primary key (term, event_id)
)${clustered(dialect)}`,
      'create index cuecard_run_terms_by_group on cuecard_run_terms (term, group_id, event_id)',
      'create table cuecard_simulated_rollouts (rollout_id text not null primary key)',
      ...splitTotals(dialect),
      `create table cuecard_agent_labels (
  agent text not null,
  label text not null,
  definition text not null,
  primary key (agent, label)
)`,
      ...ANNOUNCE_AGENT_LABELS[dialect],
    ];
  },
};

/** Totals gain two parts of their key. Earlier sums cannot be taken apart, so a version is simulated only if all its runs were. */
function splitTotals(dialect: 'sqlite' | 'postgres'): string[] {
  return [
    'create temporary table cuecard_old_totals as select * from cuecard_run_totals',
    'delete from cuecard_run_totals',
    // Postgres keeps the table itself, since the totals lock and users' grants belong to it.
    ...(dialect === 'postgres'
      ? [
          `alter table cuecard_run_totals add column ${ENVIRONMENT}, add column simulated integer not null default 0,
  drop constraint cuecard_run_totals_pkey,
  add primary key (prompt_name, environment, span, period, version, simulated, signal)`,
        ]
      : [
          'drop table cuecard_run_totals',
          `create table cuecard_run_totals (
  prompt_name text not null,
  span integer not null,
  period integer not null,
  version integer not null,
  signal text not null,
  n bigint not null,
  sum double precision not null,
  sum_sq double precision not null,
  ${ENVIRONMENT},
  simulated integer not null default 0,
  primary key (prompt_name, environment, span, period, version, simulated, signal)
) without rowid`,
        ]),
    `insert into cuecard_run_totals
  select *, 'production', case when sum(case signal when 'simulated' then n when 'runs' then -n end)
    over (partition by prompt_name, version) = 0 then 1 else 0 end
  from cuecard_old_totals`,
    'drop table cuecard_old_totals',
  ];
}

const ANNOUNCE_AGENT_LABELS = {
  sqlite: Object.entries({ insert: 'new', update: 'new', delete: 'old' }).map(
    ([event, row]) => `create trigger cuecard_mark_agent_labels_${event} after ${event} on cuecard_agent_labels begin
  update cuecard_revision set revision = revision + 1;
  delete from cuecard_changes where kind = 'agent' and name = ${row}.agent;
  insert into cuecard_changes select 'agent', ${row}.agent, revision, 0 from cuecard_revision;
end`,
  ),
  postgres: [
    `create function cuecard_mark_agent_labels() returns trigger ${AS_OWNER} as $$
begin
  perform cuecard_mark('agent', coalesce(new.agent, old.agent), 0);
  return null;
end $$`,
    `create trigger cuecard_advance before insert or update or delete or truncate on cuecard_agent_labels
  for each statement execute function cuecard_advance('agent')`,
    `create trigger cuecard_mark after insert or update or delete on cuecard_agent_labels
  for each row execute function cuecard_mark_agent_labels()`,
  ],
};
