import type { Migration } from './migration.js';

export const datasets: Migration = {
  name: '0016_datasets',
  statements: () => [
    `create table cuecard_datasets (
  name text primary key,
  last_revision integer not null
)`,
    `create table cuecard_dataset_revisions (
  name text not null,
  revision integer not null,
  created_at bigint not null,
  created_by text not null,
  note text,
  row_count integer not null,
  added integer not null,
  removed integer not null,
  primary key (name, revision)
)`,
    `create table cuecard_dataset_rows (
  name text not null,
  number integer not null,
  id text not null,
  added_in integer not null,
  removed_in integer,
  from_run integer not null,
  run_id text,
  unit text,
  content text not null,
  primary key (name, number)
)`,
    'create index cuecard_dataset_rows_by_revision on cuecard_dataset_rows (name, added_in, removed_in)',
    'create index cuecard_dataset_rows_by_unit on cuecard_dataset_rows (unit) where unit is not null',
  ],
};
