import { expect, it, vi } from 'vitest';
import { eachSqlStore } from '../../../test/support/stores.js';
import { liveVersion } from '../../catalog/index.js';
import { hashContent } from '../../prompt/index.js';

const insert = (id: string, name: string, version: number, text = `Text ${version}`) =>
  `INSERT INTO prompt_templates (prompt_template_id, name, version, system_prompt) VALUES ('${id}', '${name}', ${version}, '${text}')`;

const SEED = `
  INSERT INTO prompt_templates
    (prompt_template_id, agent_type, domain_id, system_prompt, few_shot_json, variables_json, is_active)
  VALUES ('judge', 'evaluator', 'support', 'Grade {{subject}}.',
    '[{"output": {"verdict": "pass", "because": "ok", "z": 1.0}, "input": "Hi"}]', '{"subject": "the item"}', TRUE)`;

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  async function seeded(...statements: string[]) {
    const url = await freshUrl();
    const store = await open(url);
    const run = (script: string) => execute(url, script);
    for (const statement of statements) await run(statement);
    return { store, prompts: store.prompts, run };
  }

  it('reads a row that names only public columns, with the same bytes on both databases', async () => {
    const { prompts, run } = await seeded(SEED);
    const content = {
      template: 'Grade {{subject}}.',
      examples: [{ input: 'Hi', output: { because: 'ok', verdict: 'pass', z: 1 } }],
      variables: { subject: { default: 'the item' } },
      bind: { agentType: 'evaluator', domain: 'support' },
    };
    const version = liveVersion(await prompts.get('judge'));
    expect(version).toMatchObject({ id: 'judge', version: 1, active: true, draft: false, hash: hashContent(content) });
    expect(JSON.stringify(version.examples)).toBe(JSON.stringify(content.examples));
    expect(Math.abs(Date.parse(version.createdAt) - Date.now())).toBeLessThan(600_000);
    expect(await run('SELECT name FROM prompt_templates')).toEqual([{ name: 'judge' }]);
  });

  it('fills the public columns of the rows that it writes', async () => {
    const { prompts, run } = await seeded();
    await prompts.save({ name: 'a', template: 'Hi', bind: { agentId: 'x' }, examples: [{ input: 'i', output: 'o' }] });
    expect(
      await run(`SELECT prompt_template_id AS id, agent_definition_id AS agent, few_shot_json -> 0 ->> 'output' AS output
        FROM prompt_templates WHERE is_draft AND is_active`),
    ).toEqual([{ id: 'a@1', agent: 'x', output: 'o' }]);
  });

  it('allows identical upserts and activation, and no other change', async () => {
    const upsert = `ON CONFLICT (prompt_template_id) DO UPDATE SET name = excluded.name,
      system_prompt = excluded.system_prompt, few_shot_json = excluded.few_shot_json, updated_at = CURRENT_TIMESTAMP`;
    const edited = SEED.replace('Grade', 'Judge');
    const { prompts, run } = await seeded(SEED);
    const before = await prompts.get('judge');
    await run(`${SEED} ${upsert}`);
    await run(`${edited} ON CONFLICT DO NOTHING`);
    await run(insert('next', 'next', 1));
    await expect(run(`${edited} ${upsert}`)).rejects.toThrow(/immutable/);
    for (const change of [
      "name = 'x'",
      'version = 2',
      'domain_id = NULL',
      'is_draft = TRUE',
      "created_at = '2020-01-01'",
    ]) {
      await expect(run(`UPDATE prompt_templates SET ${change}`)).rejects.toThrow(/immutable/);
    }
    await expect(run(insert('other', 'judge', 1))).rejects.toThrow(/unique/i);
    expect(await prompts.get('judge')).toEqual(before);
  });

  it.runIf(kind === 'sqlite')('holds against OR REPLACE, and reads what only SQLite accepts', async () => {
    const { store, prompts, run } = await seeded(SEED, SEED.replace('INSERT', 'INSERT OR REPLACE'));
    const replacing = (statement: string) => run(statement.replace('INSERT', 'INSERT OR REPLACE'));
    await expect(replacing(SEED.replace('Grade', 'Judge'))).rejects.toThrow(/immutable/);
    await expect(replacing(insert('other', 'judge', 1))).rejects.toThrow(/immutable/);
    const { revision } = await store.catalog.changes();
    await run(`INSERT OR IGNORE INTO prompt_templates (prompt_template_id, name, version, system_prompt, is_active, few_shot_json, created_at)
      VALUES ('j2', 'judge', '2', CAST('Blob' AS BLOB), 'false', '', 1700000000), ('j3', 'judge', 3, 'x', 't', '[oops', 'soon')`);
    expect((await store.catalog.changes(revision)).prompts).toHaveLength(1);
    expect((await prompts.get('judge')).versions.slice(1)).toMatchObject([
      { version: 2, template: 'Blob', active: false, createdAt: '2023-11-14T22:13:20.000Z' },
      { active: true, problem: { column: 'few_shot_json' } },
    ]);
  });

  it.each([
    '2024-03-01 10:00:00+00',
    '2024-03-01T10:00:00Z',
    '2024-03-01T12:00:00.000+02:00',
    '2024-03-01T05:00:00-05',
    '2024-03-01 15:30:00.000000 +0530',
    '2024-03-01 10:00 UTC',
    ...(kind === 'sqlite' ? ['2024-03-01 10:00:00', '2024-03-01T10:00'] : []),
  ])('reads the time %s', async (time) => {
    const { prompts } = await seeded(
      `INSERT INTO prompt_templates (prompt_template_id, system_prompt, created_at) VALUES ('a', 'x', '${time}')`,
    );
    expect((await prompts.get('a')).versions[0].createdAt).toBe('2024-03-01T10:00:00.000Z');
  });

  it('tells a running process of inserts, updates, deletes and truncation', async () => {
    const { store, run } = await seeded(insert('b1', 'b', 1));
    let latest = await store.catalog.changes();
    let { revision } = latest;
    store.catalog.watch(async () => {
      latest = await store.catalog.changes(revision).catch(() => latest);
    });
    async function reaches(statement: string, expected: object) {
      await run(statement);
      await vi.waitFor(() => expect(latest).toMatchObject({ complete: false, ...expected }), { timeout: 3000 });
      revision = latest.revision;
    }
    await reaches(SEED, { prompts: [{ name: 'judge' }] });
    await reaches("UPDATE prompt_templates SET is_active = FALSE WHERE name = 'b'", {
      prompts: [{ versions: [{ active: false }] }],
    });
    await reaches("INSERT INTO agent_definitions (agent_definition_id, agent_name) VALUES ('x', 'X')", {
      agents: [{ id: 'x' }],
    });
    await reaches("UPDATE agent_definitions SET agent_definition_id = 'y'", {
      agents: [{ id: 'y' }],
      removedAgents: ['x'],
    });
    await reaches("DELETE FROM prompt_templates WHERE name = 'b'", { prompts: [{ name: 'b', versions: [] }] });
    await reaches(kind === 'postgres' ? 'TRUNCATE prompt_templates' : 'DELETE FROM prompt_templates', {
      prompts: expect.arrayContaining([{ name: 'judge', versions: [], labels: {} }]),
    });
  });

  it('sees a row that was replaced or deactivated while an earlier reading of it is still held', async () => {
    const { prompts, run } = await seeded(insert('a2', 'a', 2, 'Before'));
    const before = await prompts.get('a');
    await run('CREATE TABLE kept AS SELECT * FROM prompt_templates');
    await run("UPDATE kept SET system_prompt = 'Behind'");
    await run('DELETE FROM prompt_templates');
    await run('INSERT INTO prompt_templates SELECT * FROM kept');
    const after = await prompts.get('a');
    await run('UPDATE prompt_templates SET is_active = FALSE');
    expect([before, after, await prompts.get('a')].map(({ versions }) => versions[0])).toMatchObject([
      { template: 'Before', active: true },
      { template: 'Behind', active: true, hash: hashContent({ template: 'Behind' }) },
      { template: 'Behind', active: false },
    ]);
  });

  it("keeps a caller's edits to a version out of later readings", async () => {
    const { prompts } = await seeded();
    for (const template of ['One', 'Two']) await prompts.save({ name: 'a', template, settings: { temperature: 0 } });
    const [, held] = (await prompts.get('a')).versions;
    const original = structuredClone(held);
    held.template = 'Edited';
    held.settings.temperature = 1;
    expect((await prompts.get('a')).versions[1]).toEqual(original);
  });

  it('never reuses the number of a deleted version', async () => {
    const { prompts, run } = await seeded();
    for (const template of ['One', 'Two']) await prompts.save({ name: 'a', template });
    await run('DELETE FROM prompt_templates WHERE version = 2');
    expect(await prompts.save({ name: 'a', template: 'Three' })).toMatchObject({ version: 3 });
  });

  it('rolls back when the live version has been deleted', async () => {
    const { prompts, run } = await seeded();
    for (const template of ['One', 'Two']) await prompts.save({ name: 'a', template });
    await prompts.promote('a', 2);
    await run('DELETE FROM prompt_templates WHERE version = 2');
    expect(await prompts.rollback('a')).toMatchObject({ version: 1, previous: null });
  });

  it('needs force to add to a seeded name, and keeps the seeded version live', async () => {
    const { prompts } = await seeded(insert('a1', 'a', 1));
    expect(await prompts.save({ name: 'a', template: 'Text 1' })).toMatchObject({ id: 'a1', created: false });
    await expect(prompts.save({ name: 'a', template: 'New' })).rejects.toMatchObject({ code: 'seeded_prompt' });
    await prompts.save({ name: 'a', template: 'New' }, { force: true });
    expect(liveVersion(await prompts.get('a')).id).toBe('a1');
    expect((await prompts.log()).items).toMatchObject([{ action: 'save', forced: true }]);
  });

  it('rolls seeded versions back one by one, and says that the label hides a newer one', async () => {
    const { prompts, run } = await seeded(...[1, 2, 3].map((n) => insert(`a${n}`, 'a', n)));
    expect([(await prompts.rollback('a')).version, (await prompts.rollback('a')).version]).toEqual([2, 1]);
    await run(`DELETE FROM prompt_templates; ${insert('a1', 'a', 1)}; ${insert('a4', 'a', 4)}`);
    expect((await prompts.list()).items).toMatchObject([{ live: 1, hiddenVersion: 4 }]);
  });

  it('returns a seeded prompt to having no label when its release is undone', async () => {
    const { prompts } = await seeded(insert('a1', 'a', 1));
    const { release } = await prompts.push(
      { prompts: [{ name: 'a', template: 'New' }] },
      { label: 'production', force: true },
    );
    await prompts.rollbackRelease(release);
    expect((await prompts.get('a')).labels).toEqual({});
  });

  it('confines a malformed row to itself', async () => {
    const { store, prompts } = await seeded(
      SEED,
      `INSERT INTO prompt_templates (prompt_template_id, system_prompt, variables_json) VALUES ('bad', 'x', '[1]')`,
      `INSERT INTO agent_definitions (agent_definition_id, agent_name, output_schema_json) VALUES ('bad', 'Bad', '[1]')`,
    );
    const changes = await store.catalog.changes();
    expect(changes.prompts.map(({ versions }) => versions[0].problem?.column)).toEqual(['variables_json', undefined]);
    expect(changes.agents).toMatchObject([{ problem: { column: 'output_schema_json' } }]);
    await expect(prompts.promote('bad', 1)).rejects.toThrow(/Row "bad".*variables_json/);
  });

  it("follows SQL's change to an agent's schema, ordering its properties by `required`", async () => {
    const { store, run } = await seeded();
    await store.agents.save({ name: 'a', output: { type: 'object', properties: { old: {} } } });
    await run(`UPDATE agent_definitions SET output_schema_json =
      '{"properties": {"z": {}, "reasoning": {}, "ok": {}, "extra": {}}, "required": ["reasoning", "ok"]}'`);
    expect(Object.keys((await store.agents.get('a')).output.properties)).toEqual(['reasoning', 'ok', 'extra', 'z']);
  });
});
