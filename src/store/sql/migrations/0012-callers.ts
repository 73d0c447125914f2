import type { Migration } from './migration.js';

const HOURS_NOW = {
  sqlite: "cast(strftime('%s', 'now') as integer) / 3600",
  postgres: 'extract(epoch from now())::bigint / 3600',
};

/** The kinds of call that the safety check resolves. Each prompt's recent runs become one row of unknown callers. */
export const callers: Migration = {
  name: '0012_callers',
  statements: ({ dialect }) => [
    `create table cuecard_callers (
  id text primary key,
  environment text not null,
  target text not null,
  agent text,
  agent_type text,
  caller text,
  runs bigint not null,
  last_seen bigint not null
)`,
    ...['target', 'agent', 'agent_type'].map(
      (column) => `create index cuecard_callers_${column} on cuecard_callers (${column})`,
    ),
    `insert into cuecard_callers (id, environment, target, runs, last_seen)
  select '@' || prompt_name, 'production', prompt_name, sum(n), (cast(max(period) as bigint) + 1) * 3600000
  from cuecard_run_totals
  where span = 1 and signal = 'runs' and version > 0 and period >= ${HOURS_NOW[dialect]} - 14 * 24
  group by prompt_name`,
  ],
};
