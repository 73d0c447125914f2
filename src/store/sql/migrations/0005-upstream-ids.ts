import type { Migration } from './migration.js';
import { clustered } from './migration.js';

export const upstreamIds: Migration = {
  name: '0005_upstream_ids',
  statements: ({ dialect }) => [
    `create table cuecard_upstream_ids (
  id text primary key,
  key_id text not null,
  turns text not null,
  expires_at bigint not null
)${clustered(dialect)}`,
    'create index cuecard_upstream_ids_expiry on cuecard_upstream_ids (expires_at)',
  ],
};
