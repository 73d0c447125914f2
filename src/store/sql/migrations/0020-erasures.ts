import type { Migration } from './migration.js';

export const erasures: Migration = {
  name: '0020_erasures',
  statements: () => [
    `create table cuecard_erasures (
  unit_hash text primary key,
  erased_at bigint not null
)`,
    'create index cuecard_erasures_by_time on cuecard_erasures (erased_at)',
  ],
};
