import { expect, it } from 'vitest';
import { eachSqlStore } from '../../../test/support/stores.js';
import { migrationSql } from '../index.js';
import { pendingScript } from './migrate.js';
import { MIGRATIONS } from './migrations/index.js';

const EXISTING = `
  CREATE TABLE prompt_templates (
    prompt_template_id TEXT PRIMARY KEY, agent_type VARCHAR(50), agent_definition_id TEXT, domain_id TEXT, framework_id TEXT,
    system_prompt TEXT NOT NULL, few_shot_json JSONB, variables_json JSON, version INT NOT NULL DEFAULT 1,
    is_active BOOLEAN NOT NULL DEFAULT TRUE, created_at TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP,
    updated_at TIMESTAMPTZ NOT NULL DEFAULT CURRENT_TIMESTAMP, owner TEXT
  );
  INSERT INTO prompt_templates (prompt_template_id, system_prompt, version, variables_json) VALUES ('old', 'Hi', 4, '{"a": 1}');
  CREATE TABLE agent_definitions (agent_definition_id TEXT PRIMARY KEY, agent_name TEXT NOT NULL, agent_type TEXT);
  INSERT INTO agent_definitions VALUES ('judge', 'Judge', 'evaluator')`;

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  const tables = async (url: string) => {
    const rows = await execute(
      url,
      kind === 'postgres'
        ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public'"
        : "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
    );
    return rows.map(({ name }) => name).sort();
  };

  it('lets many open an empty store at once, and prefixes every table that is not public', async () => {
    const url = await freshUrl({ empty: true });
    await Promise.all(Array.from({ length: 6 }, () => open(url)));
    expect(await execute(url, 'SELECT name FROM cuecard_migrations ORDER BY name')).toEqual(
      MIGRATIONS.map(({ name }) => ({ name })),
    );
    expect((await tables(url)).filter((name) => !name.startsWith('cuecard_'))).toEqual([
      'agent_definitions',
      'prompt_templates',
    ]);
  });

  it('adopts existing tables with their rows', async () => {
    const url = await freshUrl({ empty: true });
    await execute(url, EXISTING);
    const store = await open(url);
    expect(await store.catalog.changes()).toMatchObject({
      prompts: [{ name: 'old', versions: [{ version: 4, draft: false, variables: { a: { default: 1 } } }] }],
      agents: [{ id: 'judge', type: 'evaluator' }],
    });
    expect(await store.prompts.save({ name: 'old', template: 'New' }, { force: true })).toMatchObject({ version: 5 });
    await store.prompts.deactivate('old', 4);
    await expect(execute(url, "UPDATE prompt_templates SET system_prompt = 'x'")).rejects.toThrow(/immutable/);
  });

  it.each([
    ['CREATE TABLE prompt_templates (id TEXT)', /prompt_templates.*no column system_prompt/],
    [
      'CREATE TABLE agent_definitions (agent_definition_id TEXT, agent_name TEXT, org TEXT NOT NULL)',
      /org is NOT NULL/,
    ],
    ['CREATE TABLE observability_events (payload TEXT)', /observability_events cannot be adopted/],
  ])('leaves everything alone when it cannot adopt: %s', async (table, message) => {
    const url = await freshUrl({ empty: true });
    await execute(url, table);
    await expect(open(url)).rejects.toThrow(message);
    expect(await tables(url)).toHaveLength(1);
  });

  it('prints a script that does what migrating does, without running it', async () => {
    const url = await freshUrl({ empty: true });
    await execute(url, EXISTING);
    const script = await migrationSql(url);
    expect(await tables(url)).toHaveLength(2);
    await execute(url, script);
    expect(await migrationSql(url)).toBe('');
    expect((await (await open(url)).prompts.get('old')).versions).toHaveLength(1);

    const empty = await freshUrl({ empty: true });
    expect(await migrationSql(empty)).toBe(await migrationSql(kind));
  });

  it('upgrades SQLite on opening, and Postgres only when asked', async () => {
    const url = await freshUrl({ empty: true });
    const first = "values ('0001_prompt_templates');";
    await execute(url, `${(await pendingScript(kind)).split(first)[0]}${first} commit;`);
    if (kind === 'postgres') await expect(open(url)).rejects.toMatchObject({ code: 'store_outdated' });
    await open(url, { migrate: kind === 'postgres' });
    expect(await migrationSql(url)).toBe('');
  });

  it('refuses a store that is newer than the program', async () => {
    const url = await freshUrl({ empty: true });
    await open(url);
    await execute(url, "INSERT INTO cuecard_migrations (name) VALUES ('9999_future')");
    await expect(open(url, { migrate: true })).rejects.toMatchObject({ code: 'store_too_new' });
  });
});
