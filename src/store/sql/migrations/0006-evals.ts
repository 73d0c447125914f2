import type { Migration } from './migration.js';

export const evals: Migration = {
  name: '0006_evals',
  statements: () => [
    `create table cuecard_evals (
  id text primary key,
  report text not null
)`,
    `create table cuecard_eval_prompts (
  name text not null,
  eval_id text not null,
  primary key (name, eval_id)
)`,
    `create table cuecard_eval_rows (
  eval_id text not null,
  number integer not null,
  flipped integer not null,
  run_id text,
  unit text,
  content text not null,
  primary key (eval_id, number)
)`,
    'create index cuecard_flipped_eval_rows on cuecard_eval_rows (eval_id, number) where flipped = 1',
    'create index cuecard_replayed_eval_rows on cuecard_eval_rows (run_id) where run_id is not null',
    'create index cuecard_eval_rows_by_unit on cuecard_eval_rows (unit) where unit is not null',
    `create table cuecard_eval_answers (
  key text primary key,
  unit text,
  kept_at bigint not null,
  answer text not null
)`,
    'create index cuecard_eval_answers_by_age on cuecard_eval_answers (kept_at)',
  ],
};
