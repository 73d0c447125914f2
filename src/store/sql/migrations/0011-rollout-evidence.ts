import { clustered, type Migration } from './migration.js';

const RETURNED = 'returned integer not null default 0';
const UNIT_KEY = 'primary key (rollout_id, unit, epoch)';
const CELL_KEY = 'primary key (rollout_id, settled, version, epoch, returned, metric)';

/** A unit has a row for each epoch that it calls in, a rollout remembers the time, and pruned runs can still be scored. */
export const rolloutEvidence: Migration = {
  name: '0011_rollout_evidence',
  statements: ({ dialect }) => [
    'alter table cuecard_rollouts add column checked_at bigint',
    'alter table cuecard_rollouts add column leap_at bigint',
    ...WIDEN_KEYS[dialect],
    `create table cuecard_pruned_runs (
  event_id text${dialect === 'postgres' ? ' collate "C"' : ''} not null primary key,
  rollout_id text not null,
  rollout_unit text not null,
  run text not null
)${clustered(dialect)}`,
    'create index cuecard_pruned_runs_by_unit on cuecard_pruned_runs (rollout_id, rollout_unit)',
  ],
};

/** SQLite cannot change a key, so the table is made again. */
function rebuild(table: string, columns: string): string[] {
  return [
    `create temporary table ${table}_old as select * from ${table}`,
    `drop table ${table}`,
    `create table ${table} (\n  rollout_id text not null,${columns}\n) without rowid`,
    `insert into ${table} select *, 0 from ${table}_old`,
    `drop table ${table}_old`,
  ];
}

const WIDEN_KEYS = {
  postgres: [
    `alter table cuecard_rollout_units add column ${RETURNED}, drop constraint cuecard_rollout_units_pkey, add ${UNIT_KEY}`,
    `alter table cuecard_rollout_cells add column ${RETURNED}, drop constraint cuecard_rollout_cells_pkey, add ${CELL_KEY}`,
  ],
  sqlite: [
    ...rebuild(
      'cuecard_rollout_units',
      `
  unit text not null,
  version integer not null,
  epoch integer not null,
  first_seen bigint not null,
  waiting integer not null,
  scores text not null,
  ${RETURNED},
  ${UNIT_KEY}`,
    ),
    'create index cuecard_waiting_units on cuecard_rollout_units (rollout_id, first_seen) where waiting = 1',
    ...rebuild(
      'cuecard_rollout_cells',
      `
  settled integer not null,
  version integer not null,
  epoch integer not null,
  metric text not null,
  n bigint not null,
  sum double precision not null,
  sum_sq double precision not null,
  ${RETURNED},
  ${CELL_KEY}`,
    ),
  ],
};
