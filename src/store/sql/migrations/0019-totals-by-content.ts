import type { Migration } from './migration.js';

const HASH = "prompt_hash text not null default ''";
const KEY = 'primary key (prompt_name, environment, span, period, version, prompt_hash, simulated, signal)';

/** Totals say which content they count, since SQL can put other content under a deleted version's number. */
export const totalsByContent: Migration = {
  name: '0019_totals_by_content',
  statements: ({ dialect }) =>
    dialect === 'postgres'
      ? [`alter table cuecard_run_totals add column ${HASH}, drop constraint cuecard_run_totals_pkey, add ${KEY}`]
      : [
          "create temporary table cuecard_old_totals as select *, '' from cuecard_run_totals",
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
  environment text not null default 'production',
  simulated integer not null default 0,
  ${HASH},
  ${KEY}
) without rowid`,
          'insert into cuecard_run_totals select * from cuecard_old_totals',
          'drop table cuecard_old_totals',
        ],
};
