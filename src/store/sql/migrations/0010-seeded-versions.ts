import { AS_OWNER } from './0001-postgres-triggers.js';
import type { Migration } from './migration.js';

/** With the name and `created_at`, the columns of a version that may never change. */
const CONTENT = [
  ...['prompt_template_id', 'version', 'agent_type', 'agent_definition_id', 'tenant_id', 'domain_id', 'framework_id'],
  ...['system_prompt', 'few_shot_json', 'variables_json', 'is_draft', 'cuecard_content'],
];

/**
 * A prompt's tenant, and rows seeded with no name as versions of one prompt. Such a row takes the name of the unnamed
 * rows with its binding and scope, unless they have its version already; the first of them is named for its id.
 * `cuecard_unnamed` marks these rows.
 */
export const seededVersions: Migration = {
  name: '0010_seeded_versions',
  statements({ dialect, tables }) {
    const hasTenant = tables.get('prompt_templates')?.some(({ name }) => name === 'tenant_id');
    const addColumn = `alter table prompt_templates add column${dialect === 'postgres' ? ' if not exists' : ''}`;
    const { before, after } = dialect === 'postgres' ? postgresTriggers() : sqliteTriggers();
    return [
      ...(hasTenant ? [] : [`${addColumn} tenant_id text`]),
      `${addColumn} cuecard_unnamed boolean`,
      ...before,
      ...joinStoredRows(),
      `create index cuecard_unnamed_by_binding on prompt_templates ((${bindingOf('')})) where cuecard_unnamed`,
      ...after,
    ];
  },
};

/** A row's binding and scope as one text. `row` is a prefix such as `new.`. */
function bindingOf(row: string): string {
  const part = (column: string): string => `coalesce(cast(${row}${column} as text), '')`;
  const scopes = ['tenant_id', 'domain_id', 'framework_id'].map((column) => `lower(${part(column)})`);
  return [part('agent_type'), part('agent_definition_id'), ...scopes].join(" || '\t' || ");
}

function isBound(row: string): string {
  return `coalesce(${row}agent_type, '') || coalesce(${row}agent_definition_id, '') <> ''`;
}

/** The prompt that the `new` row, which has no name, is a version of. */
const SIBLINGS_NAME = `(select min(sibling.name) from prompt_templates as sibling
    where sibling.cuecard_unnamed and ${bindingOf('sibling.')} = ${bindingOf('new.')} and ${isBound('new.')}
      and not exists (select 1 from prompt_templates as same where same.name = sibling.name and same.version = new.version))`;

/** Joins the unnamed rows that are stored already, and moves their runs along. A row that has a label keeps its name. */
function joinStoredRows(): string[] {
  const rename = (table: string, column: string, where = `${column} in (select id from cuecard_renamed)`): string =>
    `update ${table} set ${column} = (select name from cuecard_renamed where id = ${table}.${column}) where ${where}`;
  const groups = 'select group_id from cuecard_run_groups where prompt_name in (select id from cuecard_renamed)';
  return [
    `update prompt_templates set cuecard_unnamed = true
  where name = prompt_template_id and cuecard_content is null and ${isBound('')}
    and name not in (select name from prompt_templates where name <> prompt_template_id)
    and name not in (select name from cuecard_labels) and name not in (select name from cuecard_rollouts)`,
    'create temporary table cuecard_renamed (id text primary key, name text)',
    `insert into cuecard_renamed select id, name from (
  select id, first_value(id) over (partition by binding, place order by version) as name from (
    select prompt_template_id as id, version, ${bindingOf('')} as binding,
      row_number() over (partition by ${bindingOf('')}, version order by created_at, prompt_template_id) as place
    from prompt_templates where cuecard_unnamed
  ) as placed
) as joined where id <> name`,
    rename('observability_events', 'prompt_name', `group_id in (${groups})`),
    rename('cuecard_run_groups', 'prompt_name'),
    // Totals of an earlier row with the same id and another version stay where they are, so that no two keys collide.
    rename(
      'cuecard_run_totals',
      'prompt_name',
      `prompt_name in (select id from cuecard_renamed)
    and version = (select version from prompt_templates where prompt_template_id = prompt_name)
    and not exists (select 1 from cuecard_run_totals as taken, cuecard_renamed as renamed
      where renamed.id = cuecard_run_totals.prompt_name and taken.prompt_name = renamed.name and taken.version = cuecard_run_totals.version)`,
    ),
    rename('prompt_templates', 'name'),
    "update cuecard_changes set highest_version = 0 where kind = 'prompt' and name in (select id from cuecard_renamed)",
    'drop table cuecard_renamed',
  ];
}

/** The statements that lift the guard on versions, and those that put the new one in its place. */
type Triggers = Record<'before' | 'after', string[]>;

function postgresTriggers(): Triggers {
  const fixed = (row: string): string =>
    `jsonb_build_array(${[...CONTENT, 'name', 'created_at'].map((column) => `${row}.${column}`).join(', ')})`;
  return {
    before: ['drop trigger cuecard_guard_version on prompt_templates'],
    after: [
      `create or replace function cuecard_guard_version() returns trigger ${AS_OWNER} as $$
begin
  if new.name is null then
    new.cuecard_unnamed := case when ${isBound('new.')} then true end;
    new.name := coalesce(
      (select name from prompt_templates where prompt_template_id = new.prompt_template_id and cuecard_unnamed),
      ${SIBLINGS_NAME},
      new.prompt_template_id);
  end if;
  if tg_op = 'UPDATE' and ${fixed('new')} <> ${fixed('old')} then
    raise exception 'Prompt versions are immutable: only is_active and updated_at of % may change. Insert a new version.',
      old.prompt_template_id using errcode = 'integrity_constraint_violation';
  end if;
  return new;
end $$`,
      `create trigger cuecard_guard_version before insert or update on prompt_templates
  for each row execute function cuecard_guard_version()`,
    ],
  };
}

/** SQLite cannot change a row on its way in, so a name is filled in afterwards. */
function sqliteTriggers(): Triggers {
  const refuse =
    "select raise(abort, 'Prompt versions are immutable: only is_active and updated_at may change. Insert a new version.')";
  const fingerprint = (row: string): string => CONTENT.map((column) => `quote(${row}.${column})`).join(" || ',' || ");
  /** Whether `new` has another name than a stored row. One with no name has whichever was filled in. */
  const isRenamed = (stored: string): string =>
    `${stored}.name <> coalesce(new.name, case when ${stored}.cuecard_unnamed then ${stored}.name end, new.prompt_template_id)`;
  const itself = 'where prompt_template_id = new.prompt_template_id';
  const replaced = ['name_inserted', 'name_updated', 'guard_update', 'note_displaced', 'guard_replace'];
  return {
    before: [...replaced.map((name) => `drop trigger cuecard_${name}`), 'drop table cuecard_displaced'],
    after: [
      // REPLACE fires no update or delete trigger. So note the rows in an insert's way, and compare if it goes through.
      'create table cuecard_displaced (fingerprint text, name text, cuecard_unnamed boolean)',
      `create trigger cuecard_note_displaced before insert on prompt_templates begin
  delete from cuecard_displaced;
  insert into cuecard_displaced select ${fingerprint('kept')}, kept.name, kept.cuecard_unnamed from prompt_templates as kept
    where kept.prompt_template_id = new.prompt_template_id
      or (kept.name = coalesce(new.name, new.prompt_template_id) and kept.version = new.version);
end`,
      `create trigger cuecard_guard_replace after insert on prompt_templates begin
  ${refuse} from cuecard_displaced as kept where fingerprint <> ${fingerprint('new')} or ${isRenamed('kept')};
end`,
      `create trigger cuecard_guard_update before update on prompt_templates
when new.created_at is not old.created_at or ${fingerprint('new')} <> ${fingerprint('old')} or ${isRenamed('old')} begin
  ${refuse};
end`,
      `create trigger cuecard_name_inserted after insert on prompt_templates when new.name is null begin
  update prompt_templates set cuecard_unnamed = case when ${isBound('new.')} then 1 end,
    name = coalesce((select name from cuecard_displaced), ${SIBLINGS_NAME}, prompt_template_id) ${itself};
end`,
      `create trigger cuecard_name_updated after update on prompt_templates when new.name is null begin
  update prompt_templates set name = old.name ${itself};
end`,
    ],
  };
}
