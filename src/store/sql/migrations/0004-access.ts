import { columnTypes, type Migration } from './migration.js';

export const access: Migration = {
  name: '0004_access',
  statements({ dialect }) {
    const { serial, timestamp } = columnTypes(dialect);
    return [
      `create table cuecard_keys (
  position ${serial},
  id text not null unique,
  name text not null,
  role text not null,
  hash text not null unique,
  hint text not null,
  created_at ${timestamp} not null,
  created_by text not null,
  revoked_at ${timestamp},
  revoked_by text
)`,
      'create unique index cuecard_keys_name on cuecard_keys (name) where revoked_at is null',
      `create table cuecard_passes (
  hash text primary key,
  kind text not null,
  key_id text not null references cuecard_keys (id),
  expires_at bigint not null
)`,
      `create table cuecard_processes (
  id text primary key,
  key_name text not null,
  host text not null,
  pid integer not null,
  revision bigint not null,
  started_at bigint not null,
  seen_at bigint not null
)`,
    ];
  },
};
