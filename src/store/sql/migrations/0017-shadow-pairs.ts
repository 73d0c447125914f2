import type { Migration } from './migration.js';

/** A shadow's pairs of answers that wait for a person's choice. */
export const shadowPairs: Migration = {
  name: '0017_shadow_pairs',
  statements: () => [
    `create table cuecard_shadow_pairs (
  rollout_id text not null,
  id text not null,
  run_id text not null,
  answers text not null,
  challenger_first integer not null,
  primary key (rollout_id, id)
)`,
    'create index cuecard_shadow_pairs_run on cuecard_shadow_pairs (run_id)',
  ],
};
