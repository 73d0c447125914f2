/** Seeding roles need no rights on Cuecard's own tables, and may have another search path. */
export const AS_OWNER = 'language plpgsql security definer set search_path from current';

const WATCHED = [
  { table: 'prompt_templates', kind: 'prompt', key: 'name', version: 'version' },
  { table: 'agent_definitions', kind: 'agent', key: 'agent_definition_id' },
  { table: 'cuecard_labels', kind: 'prompt', key: 'name' },
  { table: 'cuecard_active_rollouts', kind: 'prompt', key: 'name' },
];

/** Fills in names, keeps versions immutable, and records and announces every change. */
export function postgresTriggers(content: readonly string[]): string[] {
  const fixed = (row: string): string =>
    `jsonb_build_array(${[...content, 'name', 'created_at'].map((column) => `${row}.${column}`).join(', ')})`;
  return [
    `create function cuecard_guard_version() returns trigger language plpgsql as $$
begin
  new.name := coalesce(new.name, new.prompt_template_id);
  if tg_op = 'UPDATE' and ${fixed('new')} <> ${fixed('old')} then
    raise exception 'Prompt versions are immutable: only is_active and updated_at of % may change. Insert a new version.',
      old.prompt_template_id using errcode = 'integrity_constraint_violation';
  end if;
  return new;
end $$`,
    `create trigger cuecard_guard_version before insert or update on prompt_templates
  for each row execute function cuecard_guard_version()`,
    // The revision is locked before any row is, so writers cannot deadlock, and it rises once in a transaction.
    `create function cuecard_advance() returns trigger ${AS_OWNER} as $$
declare
  this_transaction text := txid_current() || ' ' || now();
begin
  update cuecard_revision set revision = revision + 1, advanced_by = this_transaction
    where advanced_by is distinct from this_transaction;
  if tg_op = 'TRUNCATE' then
    update cuecard_changes set revision = (select revision from cuecard_revision) where kind = tg_argv[0];
  end if;
  notify cuecard;
  return null;
end $$`,
    `create function cuecard_mark(text, text, bigint) returns void language plpgsql as $$
begin
  insert into cuecard_changes as known select $1, $2, revision, $3 from cuecard_revision where $2 is not null
    on conflict (kind, name) do update
    set revision = excluded.revision, highest_version = greatest(known.highest_version, $3)
    where known.revision <> excluded.revision or known.highest_version < $3;
end $$`,
    ...WATCHED.flatMap(({ table, kind, key, version }) => {
      const mark = `cuecard_mark_${table.replace('cuecard_', '')}`;
      return [
        `create function ${mark}() returns trigger ${AS_OWNER} as $$
begin
  if tg_op <> 'INSERT' then perform cuecard_mark('${kind}', old.${key}, 0); end if;
  if tg_op <> 'DELETE' then perform cuecard_mark('${kind}', new.${key}, ${version ? `new.${version}` : 0}); end if;
  return null;
end $$`,
        `create trigger cuecard_advance before insert or update or delete or truncate on ${table}
  for each statement execute function cuecard_advance('${kind}')`,
        `create trigger cuecard_mark after insert or update or delete on ${table}
  for each row execute function ${mark}()`,
      ];
    }),
  ];
}
