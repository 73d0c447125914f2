import type { Dialect } from '../db/backend.js';
import type { Migration } from './migration.js';

const SHARED = ['messages', 'history', 'variables'];
const COLUMNS = `event_id created_at group_id source agent_id prompt_name prompt_version prompt_hash resolution_step
  session_id unit rollout_id rollout_epoch rollout_arm rollout_unit model simulated input_tokens output_tokens
  total_tokens cache_read_tokens cache_write_tokens reasoning_tokens cost latency_ms outcome repairs retry_count
  confidence confidence_source hallucination_risk specifics manual_review_required review_reasons review_state review
  error_code error_fault error_message setup_hash altered variable_names input messages history variables output
  attempts ungrounded fallbacks environment tenant_id tags`.split(/\s+/);

/**
 * Conversations as shared pieces of JSON text. The table of runs becomes private, and a view that joins the pieces again
 * takes its name, so that SQL reads every column whole. Earlier rows stay as they are.
 */
export const conversations: Migration = {
  name: '0014_conversations',
  statements({ dialect, tables }) {
    const rename = 'alter table observability_events rename to cuecard_runs';
    const added = (tables.get('observability_events') ?? [])
      .filter(({ name }) => !COLUMNS.includes(name))
      .map(({ name }) => `"${name.replaceAll('"', '""')}"`);
    return [
      'create table cuecard_pieces (hash text not null primary key, refs bigint not null, children text, json text)',
      // The pragma leaves an application's own views reading the name that they were written with.
      ...(dialect === 'sqlite'
        ? ['pragma legacy_alter_table = on', rename, 'pragma legacy_alter_table = off']
        : [rename]),
      ...SHARED.map((column) => `alter table cuecard_runs add column cuecard_${column} text`),
      `create view observability_events as ${selectRuns(dialect, [...COLUMNS, ...added])}`,
      ...(dialect === 'postgres' ? [KEEP_READERS] : []),
    ];
  },
};

function selectRuns(dialect: Dialect, columns: readonly string[]): string {
  const selected = columns.map((column) => (SHARED.includes(column) ? whole(dialect, column) : column));
  return `select\n  ${selected.join(',\n  ')}\nfrom cuecard_runs as run`;
}

/**
 * Postgres ties rights to a table, not to its name. Whoever could read the table, or some of its columns, may
 * read as much of the view, under the table's row security.
 */
const KEEP_READERS = `do $$
declare statement text;
begin
  for statement in
    select format('grant select %s on observability_events to %s', columns,
      case grantee when 0 then 'public' else grantee::regrole::text end)
    from (
      select '' as columns, relacl as rights from pg_class where oid = 'cuecard_runs'::regclass
      union all
      select format('(%I)', attname), attacl from pg_attribute
      where attrelid = 'cuecard_runs'::regclass and attnum > 0 and not attisdropped
    ) as granted, aclexplode(rights) where privilege_type = 'SELECT'
    union all
    select 'alter view observability_events set (security_invoker = true)'
    from pg_class where oid = 'cuecard_runs'::regclass and relrowsecurity
  loop
    execute statement;
  end loop;
end $$`;

/** A piece's `path` has two digits for its place at each level, and so sorts it among the others. */
function whole(dialect: Dialect, column: string): string {
  const root = `run.cuecard_${column}`;
  const { children, place, joined, type } = {
    sqlite: {
      children: 'json_each(parent.children) as child',
      place: "printf('%02d', child.key)",
      joined: "group_concat(json, '')",
      type: 'text',
    },
    postgres: {
      children: 'json_array_elements_text(parent.children::json) with ordinality as child (value, key)',
      place: "lpad(child.key::text, 2, '0')",
      joined: "string_agg(json, '' order by path)",
      type: 'json',
    },
  }[dialect];
  const text = column === 'variables' ? joined : `'[' || substr(${joined}, 2) || ']'`;
  return `case when ${root} is null then run.${column} else (
    with recursive tree (path, children, json) as (
      select '', children, json from cuecard_pieces where hash = ${root}
      union all
      select parent.path || ${place}, piece.children, piece.json
      from tree as parent, ${children}, cuecard_pieces as piece where piece.hash = child.value
    )
    select cast(${text} as ${type}) from (select path, json from tree where json is not null order by path limit ${2 ** 31}) as leaves
  ) end as ${column}`;
}
