import { clustered, type Migration } from './migration.js';

/** Queues of work on live runs, their jobs and what became of those, and feedback's comment and author. */
export const work: Migration = {
  name: '0015_work',
  statements: ({ dialect }) => [
    `create table cuecard_queues (
  id text primary key,
  kind text not null,
  prompt_name text not null,
  name text not null,
  sample double precision not null,
  settings text not null,
  outages integer not null,
  paused_until bigint not null,
  problem text
)`,
    'create index cuecard_queues_prompt on cuecard_queues (prompt_name)',
    `create table cuecard_jobs (
  run_id text not null,
  queue_id text not null,
  rollout_id text,
  due_at bigint not null,
  attempts integer not null,
  lease bigint not null,
  primary key (run_id, queue_id)
)${clustered(dialect)}`,
    'create index cuecard_jobs_due on cuecard_jobs (queue_id, due_at, run_id)',
    'create index cuecard_jobs_rollout on cuecard_jobs (rollout_id, queue_id, run_id) where rollout_id is not null',
    `create table cuecard_job_totals (
  day integer not null,
  queue_id text not null,
  signal text not null,
  total double precision not null,
  primary key (day, queue_id, signal)
)${clustered(dialect)}`,
    'alter table cuecard_feedback add column comment text',
    'alter table cuecard_feedback add column scorer text',
    'alter table cuecard_rollouts add column last_awaited_run text',
  ],
};
