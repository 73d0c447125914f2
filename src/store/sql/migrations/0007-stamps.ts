import { AS_OWNER } from './0001-postgres-triggers.js';
import type { Migration } from './migration.js';

const RANDOM = { sqlite: 'hex(randomblob(16))', postgres: 'md5(random()::text || clock_timestamp()::text)' };

/** Gives a version's row a new random stamp whenever anyone writes it, so that a reader knows what it need not fetch. */
export const stamps: Migration = {
  name: '0007_stamps',
  statements({ dialect }) {
    const restamp = `delete from cuecard_stamps where row_id = new.prompt_template_id;
  insert into cuecard_stamps values (new.prompt_template_id, ${RANDOM[dialect]});`;
    const triggers = {
      sqlite: ['insert', 'update'].map(
        (event) => `create trigger cuecard_stamp_${event} after ${event} on prompt_templates begin\n  ${restamp}\nend`,
      ),
      postgres: [
        `create function cuecard_stamp() returns trigger ${AS_OWNER} as $$\nbegin\n  ${restamp}\n  return null;\nend $$`,
        `create trigger cuecard_stamp after insert or update on prompt_templates
  for each row execute function cuecard_stamp()`,
      ],
    };
    return [
      'create table cuecard_stamps (row_id text primary key, stamp text not null)',
      ...triggers[dialect],
      `insert into cuecard_stamps select prompt_template_id, ${RANDOM[dialect]} from prompt_templates`,
    ];
  },
};
