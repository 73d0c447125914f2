const REFUSE =
  "select raise(abort, 'Prompt versions are immutable: only is_active and updated_at may change. Insert a new version.')";

const nameOf = (row: string): string => `coalesce(${row}.name, ${row}.prompt_template_id)`;

const WATCHED = [
  { table: 'prompt_templates', kind: 'prompt', key: nameOf, version: 'version' },
  { table: 'agent_definitions', kind: 'agent', key: (row: string) => `${row}.agent_definition_id` },
  { table: 'cuecard_labels', kind: 'prompt', key: (row: string) => `${row}.name` },
  { table: 'cuecard_active_rollouts', kind: 'prompt', key: (row: string) => `${row}.name` },
];

const ROWS = { insert: ['new'], update: ['old', 'new'], delete: ['old'] };

/**
 * Fills in names, keeps versions immutable, and records every change. Any program may fire these, so they use only
 * what every SQLite has; and none relies on a conflict clause, which the outer statement's `OR IGNORE` would replace.
 */
export function sqliteTriggers(content: readonly string[]): string[] {
  const fingerprint = (row: string): string =>
    [nameOf(row), ...content.map((column) => `${row}.${column}`)].map((value) => `quote(${value})`).join(" || ',' || ");
  const fillName = `when new.name is null begin
  update prompt_templates set name = prompt_template_id where prompt_template_id = new.prompt_template_id;
end`;
  return [
    `create unique index cuecard_unnamed_versions on prompt_templates (coalesce(name, prompt_template_id), version)`,
    `create trigger cuecard_name_inserted after insert on prompt_templates ${fillName}`,
    `create trigger cuecard_name_updated after update on prompt_templates ${fillName}`,
    `create trigger cuecard_guard_update before update on prompt_templates
when new.created_at is not old.created_at or ${fingerprint('new')} <> ${fingerprint('old')} begin
  ${REFUSE};
end`,
    // REPLACE fires no update or delete trigger. So note the rows in an insert's way, and compare if it goes through.
    'create table cuecard_displaced (fingerprint text)',
    `create trigger cuecard_note_displaced before insert on prompt_templates begin
  delete from cuecard_displaced;
  insert into cuecard_displaced select ${fingerprint('kept')} from prompt_templates as kept
    where kept.prompt_template_id = new.prompt_template_id or (kept.name = ${nameOf('new')} and kept.version = new.version);
end`,
    `create trigger cuecard_guard_replace after insert on prompt_templates begin
  ${REFUSE} from cuecard_displaced where fingerprint <> ${fingerprint('new')};
end`,
    ...WATCHED.flatMap(({ table, kind, key, version }) =>
      Object.entries(ROWS).map(
        ([
          event,
          rows,
        ]) => `create trigger cuecard_mark_${table.replace('cuecard_', '')}_${event} after ${event} on ${table} begin
  update cuecard_revision set revision = revision + 1;
${rows.map((row) => mark(kind, key(row), version ? `cast(${row}.${version} as integer)` : '0')).join('\n')}
end`,
      ),
    ),
  ];
}

function mark(kind: string, name: string, version: string): string {
  const known = `kind = '${kind}' and name = ${name}`;
  return `  insert into cuecard_changes select '${kind}', ${name}, 0, 0 where not exists (select 1 from cuecard_changes where ${known});
  update cuecard_changes set revision = (select revision from cuecard_revision), highest_version = max(highest_version, ${version})
    where ${known};`;
}
