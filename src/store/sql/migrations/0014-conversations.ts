import type { Dialect } from '../db/backend.js';
import type { Migration } from './migration.js';

/** Conversations as shared pieces of JSON text, and a view that joins them again. Earlier rows stay as they are. */
export const conversations: Migration = {
  name: '0014_conversations',
  statements: ({ dialect }) => [
    'create table cuecard_pieces (hash text not null primary key, refs bigint not null, children text, json text)',
    'alter table observability_events add column cuecard_messages text',
    'alter table observability_events add column cuecard_history text',
    `create view observability_conversations as select event_id,
  ${whole(dialect, 'messages')},
  ${whole(dialect, 'history')}
from observability_events as run`,
  ],
};

/** A piece's `path` has two digits for its place at each level, and so sorts it among the others. */
function whole(dialect: Dialect, column: string): string {
  const root = `run.cuecard_${column}`;
  const { children, place, joined } = {
    sqlite: {
      children: 'json_each(parent.children) as child',
      place: "printf('%02d', child.key)",
      joined: "'[' || substr(group_concat(json, ''), 2) || ']'",
    },
    postgres: {
      children: 'json_array_elements_text(parent.children::json) with ordinality as child (value, key)',
      place: "lpad(child.key::text, 2, '0')",
      joined: "('[' || substr(string_agg(json, '' order by path), 2) || ']')::json",
    },
  }[dialect];
  return `case when ${root} is null then run.${column} else (
    with recursive tree (path, children, json) as (
      select '', children, json from cuecard_pieces where hash = ${root}
      union all
      select parent.path || ${place}, piece.children, piece.json
      from tree as parent, ${children}, cuecard_pieces as piece where piece.hash = child.value
    )
    select ${joined} from (select path, json from tree where json is not null order by path limit ${2 ** 31}) as leaves
  ) end as ${column}`;
}
