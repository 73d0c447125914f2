import type { Dialect } from '../db/backend.js';
import { clustered, type Migration } from './migration.js';

const AMOUNTS = `runs bigint not null,
  unpriced bigint not null,
  simulated bigint not null,
  cost double precision not null,
  input_tokens bigint not null,
  output_tokens bigint not null`;

/** Totals of cost: by what was called, and by each tenant and tag. */
export const costs: Migration = {
  name: '0018_costs',
  statements: ({ dialect }) => [
    `create table cuecard_costs (
  span integer not null,
  period integer not null,
  prompt_name text not null,
  source text not null,
  version integer not null,
  model text not null,
  agent_id text not null,
  environment text not null,
  ${AMOUNTS},
  primary key (span, period, prompt_name, source, version, model, agent_id, environment)
)${clustered(dialect)}`,
    `create table cuecard_tag_costs (
  name text not null,
  span integer not null,
  period integer not null,
  value text not null,
  prompt_name text not null,
  source text not null,
  ${AMOUNTS},
  primary key (name, span, period, value, prompt_name, source)
)${clustered(dialect)}`,
    'create index cuecard_tag_costs_kept on cuecard_tag_costs (period, name, value) where span = 768',
    ...countStoredRuns(dialect),
  ],
};

/** Totals the stored runs of each prompt, source and longest period that has no totals yet. */
export function countStoredRuns(dialect: Dialect): string[] {
  const { hour, tags } = {
    sqlite: { hour: 'unixepoch(created_at) / 3600', tags: 'json_each(tags)' },
    postgres: {
      hour: 'floor(extract(epoch from created_at::timestamptz) / 3600)::integer',
      tags: 'json_each_text(tags)',
    },
  }[dialect];
  const run = `${hour} as at_hour, coalesce(prompt_name, '') as prompt, source`;
  const amounts = `count(*) as runs, count(*) - count(cost) as unpriced,
      sum(case when simulated then 1 else 0 end) as simulated, coalesce(sum(cost), 0) as cost,
      coalesce(sum(input_tokens), 0) as input_tokens, coalesce(sum(output_tokens), 0) as output_tokens`;

  const insert = (table: string, columns: string, hourly: string): string => `insert into ${table}
  (span, period, prompt_name, source, ${columns}, runs, unpriced, simulated, cost, input_tokens, output_tokens)
select span, at_hour / span * span, prompt, source, ${columns},
  sum(runs), sum(unpriced), sum(simulated), sum(cost), sum(input_tokens), sum(output_tokens)
from (
    ${hourly}
  ) as hourly
  cross join (select 1 as span union all select 24 union all select 768) as spans
where not exists (
  select 1 from cuecard_costs as kept
  where kept.span = 768 and kept.period = at_hour / 768 * 768 and kept.prompt_name = prompt and kept.source = hourly.source
)
group by span, at_hour / span * span, prompt, source, ${columns}`;

  return [
    insert(
      'cuecard_tag_costs',
      'name, value',
      `select ${run}, 'tenant' as name, tenant_id as value, ${amounts}
    from cuecard_runs where tenant_id <> '' group by 1, 2, 3, 4, 5
    union all
    select ${run}, 'tag:' || tag.key, tag.value, ${amounts}
    from cuecard_runs, ${tags} as tag where tags is not null group by 1, 2, 3, 4, 5`,
    ),
    insert(
      'cuecard_costs',
      'version, model, agent_id, environment',
      `select ${run}, coalesce(prompt_version, 0) as version, coalesce(model, '') as model,
      coalesce(agent_id, '') as agent_id, environment, ${amounts}
    from cuecard_runs group by 1, 2, 3, 4, 5, 6, 7`,
    ),
  ];
}
