import { AS_OWNER } from './0001-postgres-triggers.js';
import { clustered, type Migration } from './migration.js';

const RANDOM = { sqlite: 'lower(hex(randomblob(16)))', postgres: 'md5(random()::text || clock_timestamp()::text)' };
/** A reader that is further behind than this reads everything again. */
const STAMPS_KEPT = 10_000;

/** What a serial number cannot say after a restore or a deletion: which store, which history and which content. */
export const identity: Migration = {
  name: '0013_identity',
  statements: ({ dialect }) => [
    'create table cuecard_identity (id text not null primary key)',
    `insert into cuecard_identity values (${RANDOM[dialect]})`,

    `create table cuecard_revision_stamps (revision bigint not null primary key, stamp text not null)${clustered(dialect)}`,
    `insert into cuecard_revision_stamps select revision, ${RANDOM[dialect]} from cuecard_revision`,

    'alter table cuecard_labels add column hash text',

    `create table cuecard_deleted_versions (
  name text not null,
  version bigint not null,
  created_at text,
  primary key (name, version)
)`,
    `insert into cuecard_deleted_versions (name, version) select name, version from (
  select name, version from cuecard_log where action in ('save', 'promote')
  union select name, version from cuecard_labels
  union select name, highest_version from cuecard_changes where kind = 'prompt' and highest_version > 0
) as given
where name is not null and version is not null
  and not exists (select 1 from prompt_templates as kept where kept.name = given.name and kept.version = given.version)`,
    ...TRIGGERS[dialect],
  ],
};

function stampRevision(random: string): string {
  return `delete from cuecard_revision_stamps where revision = new.revision;
  delete from cuecard_revision_stamps where revision = new.revision - ${STAMPS_KEPT};
  insert into cuecard_revision_stamps values (new.revision, ${random});`;
}

const TRIGGERS = {
  sqlite: [
    `create trigger cuecard_stamp_revision after update on cuecard_revision begin\n  ${stampRevision(RANDOM.sqlite)}\nend`,
    `create trigger cuecard_note_deleted after delete on prompt_templates begin
  delete from cuecard_deleted_versions where name = old.name and version = old.version;
  insert into cuecard_deleted_versions select old.name, old.version, old.created_at where old.version is not null;
end`,
  ],
  postgres: [
    `create function cuecard_stamp_revision() returns trigger ${AS_OWNER} as $$
begin
  ${stampRevision(RANDOM.postgres)}
  return null;
end $$`,
    `create trigger cuecard_stamp_revision after update on cuecard_revision
  for each row execute function cuecard_stamp_revision()`,
    `create function cuecard_note_deleted() returns trigger ${AS_OWNER} as $$
begin
  if tg_op = 'TRUNCATE' then
${noteDeleted('prompt_templates')}
  else
${noteDeleted('gone')}
  end if;
  return null;
end $$`,
    `create trigger cuecard_note_deleted after delete on prompt_templates referencing old table as gone
  for each statement execute function cuecard_note_deleted()`,
    `create trigger cuecard_note_truncated before truncate on prompt_templates
  for each statement execute function cuecard_note_deleted()`,
  ],
};

/** As JSON, a time is in ISO 8601 whatever the session's `DateStyle`. */
function noteDeleted(rows: string): string {
  return `    insert into cuecard_deleted_versions select name, version, to_json(created_at) #>> '{}' from ${rows}
      where version is not null on conflict (name, version) do update set created_at = excluded.created_at;`;
}
