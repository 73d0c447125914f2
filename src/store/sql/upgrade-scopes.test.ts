// A store of 0.1.0, from before runs had an environment and unnamed rows were versions of one prompt.
import { expect, it } from 'vitest';
import { runIdAt, runRecord } from '../../../test/support/runs.js';
import { eachSqlStore } from '../../../test/support/stores.js';
import { MIGRATIONS } from './migrations/index.js';

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  it("opens with its runs as production's, and its unnamed rows joined with their runs and totals", async () => {
    const url = await freshUrl({ empty: true });
    const released = MIGRATIONS.slice(0, 7).flatMap((migration) => [
      ...migration.statements({ dialect: kind, tables: new Map() }),
      `insert into cuecard_migrations values ('${migration.name}')`,
    ]);
    await execute(url, ['create table cuecard_migrations (name text primary key)', ...released].join(';\n'));
    const id = runIdAt(0);
    await execute(
      url,
      `insert into prompt_templates (prompt_template_id, agent_type, version, system_prompt) values
        ('one', 'judge', 1, 'x'), ('two', 'judge', 2, 'x'), ('unrelated', 'judge', 2, 'x'), ('other', 'writer', 3, 'x');
      insert into cuecard_run_groups values (1, 'live', null, 'two', 2, 'clean', null);
      insert into observability_events (event_id, created_at, group_id, source, prompt_name, prompt_version, simulated,
        latency_ms, outcome, retry_count, manual_review_required)
        values ('${id}', '1970-01-01T00:00:00.000Z', 1, 'live', 'two', 2, false, 5, 'clean', 0, false);
      insert into cuecard_run_totals values ('two', 768, 0, 2, 'runs', 1, 1, 1),
        ('one', 768, 0, 1, 'runs', 4, 4, 4), ('one', 768, 0, 1, 'simulated', 4, 4, 4)`,
    );

    const { prompts, runs } = await open(url, { migrate: true });
    const { items } = await prompts.list();
    expect(items.map(({ name, versions }) => [name, versions])).toEqual([
      ['one', 2],
      ['other', 1],
      ['unrelated', 1],
    ]);
    expect((await runs.list({ prompt: 'two', environment: 'production' })).items).toMatchObject([
      { id, environment: 'production', tenant: null, tags: {}, prompt: { name: 'one', version: 2 } },
    ]);
    expect((await runs.stats('two')).versions).toMatchObject([{ runs: 0, simulated: 4 }, { runs: 1 }]);
    expect((await prompts.rollback('two')).version).toBe(1);

    // As a spool file or a client of that version has it.
    const { environment: _, tenant: _tenant, tags: _tags, ...record } = runRecord();
    await runs.write({ runs: [record] });
    expect(await runs.get(record.id)).toMatchObject({ environment: 'production', tenant: null, tags: {} });
  });
});
