import { clustered, columnTypes, type Migration } from './migration.js';

export const rollouts: Migration = {
  name: '0003_rollouts',
  statements: ({ dialect }) => [
    `create table cuecard_rollouts (
  position ${columnTypes(dialect).serial},
  id text not null unique,
  name text not null,
  state text not null,
  plan text not null,
  epochs text not null,
  alarm boolean not null,
  checked_revision bigint not null,
  charted bigint not null,
  ended_at bigint,
  reason text,
  winner integer,
  evidence text,
  history text not null
)`,
    'create index cuecard_rollouts_by_name on cuecard_rollouts (name, position)',
    "create unique index cuecard_running_rollouts on cuecard_rollouts (name) where state = 'running'",
    `create table cuecard_rollout_units (
  rollout_id text not null,
  unit text not null,
  version integer not null,
  epoch integer not null,
  first_seen bigint not null,
  waiting integer not null,
  scores text not null,
  primary key (rollout_id, unit)
)${clustered(dialect)}`,
    'create index cuecard_waiting_units on cuecard_rollout_units (rollout_id, first_seen) where waiting = 1',
    `create table cuecard_rollout_cells (
  rollout_id text not null,
  settled integer not null,
  version integer not null,
  epoch integer not null,
  metric text not null,
  n bigint not null,
  sum double precision not null,
  sum_sq double precision not null,
  primary key (rollout_id, settled, version, epoch, metric)
)${clustered(dialect)}`,
    `create table cuecard_webhooks (
  endpoint text not null primary key,
  id text not null,
  delivered bigint not null,
  claimed bigint not null,
  attempts integer not null,
  busy_until bigint not null,
  lease text
)`,
  ],
};
