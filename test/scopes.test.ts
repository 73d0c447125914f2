// Tenants, tags, letter case, and rows that were seeded with no name.
import { describe, expect, it } from 'vitest';
import { agent } from '../src/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { seeded } from './support/random.js';
import { runRecord } from './support/runs.js';
import { eachSqlStore, eachStore } from './support/stores.js';

const grader = agent({ name: 'grader', type: 'evaluator' });

eachStore(({ freshUrl, key, execute }) => {
  async function open() {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { key, model: 'simulated' });
    const save = (name, bind) => cuecard.prompts.save({ name, template: name, bind });
    const nameFor = async (options) => (await cuecard.resolve(grader, options)).name;
    return { url, cuecard, save, nameFor };
  }

  describe('a tenant', () => {
    it('has its own prompt beat all others of its step, and gets the shared one without', async () => {
      const { save, nameFor } = await open();
      await save('shared', { agentType: 'evaluator', domain: 'it', framework: 'soc2' });
      await save('acme', { agentType: 'evaluator', tenant: 'acme' });
      await save('acme-hr', { agentType: 'evaluator', tenant: 'acme', domain: 'hr' });
      const scope = { domain: 'it', framework: 'soc2' };
      expect(await nameFor({ ...scope, tenant: 'acme' })).toBe('acme');
      expect(await nameFor({ domain: 'hr', tenant: 'acme' })).toBe('acme-hr');
      expect(await nameFor({ ...scope, tenant: 'globex' })).toBe('shared');
      expect(await nameFor({ ...scope, context: { tenant: 'acme' } })).toBe('shared');
      await save('own', { agentId: 'grader' });
      expect(await nameFor({ tenant: 'acme' })).toBe('own');
    });

    it('gets its prompt from one INSERT, which cannot then be given to another', async () => {
      const { url, cuecard, nameFor } = await open();
      const insert = 'insert into prompt_templates (prompt_template_id, agent_type, tenant_id, system_prompt)';
      await execute(url, `${insert} values ('rubric', 'evaluator', '42', 'Grade.')`);
      await cuecard.refresh();
      expect([await nameFor({ tenant: 42 }), await nameFor({})]).toEqual(['rubric', 'generic']);
      await expect(execute(url, "update prompt_templates set tenant_id = '43'")).rejects.toThrow(/immutable/);
    });
  });

  it('matches scopes in any letter case', async () => {
    const { cuecard, save, nameFor } = await open();
    await save('audit', { agentType: 'evaluator', tenant: 'Ärzte', domain: 'IT', framework: 'soc2' });
    expect(await nameFor({ tenant: 'äRZTE', domain: 'it', framework: 'SOC2' })).toBe('audit');
    const { candidates } = await cuecard.explain(grader, { tenant: 'äRZTE', domain: 'it', framework: 'ISO' });
    expect(candidates[1].lost).toBe("it is for framework 'soc2', and the call has 'ISO'");
  });

  it('records a tenant and tags, and refuses tags that cannot be stored', async () => {
    const { cuecard } = await open();
    const tags = { feature: 'export', seats: 3, plan: undefined };
    const { id } = await cuecard.run(grader, 'Hi', { tenant: 'Acme', tags });
    tags.feature = 'changed';
    const { items } = await cuecard.runs.list({ tenant: 'ACME', tags: { seats: 3 } });
    expect(items).toMatchObject([{ id, tenant: 'Acme', environment: 'production' }]);
    expect(items[0].tags).toEqual({ feature: 'export', seats: '3' });
    for (const bad of [['export'], { a: {} }, { 'a=b': 'c' }, { a: 'x'.repeat(257) }]) {
      expect((await failureOf(cuecard.run(grader, 'Hi', { tags: bad }))).message).toMatch(/`tags` must be/);
    }
  });

  it('filters runs by any mix of tenant, environment and tags as a scan would, before and after deletions', async () => {
    const { url, cuecard } = await open();
    const random = seeded(14);
    const pick = (...items) => items[Math.floor(random() * items.length)];
    const start = Date.now() - 10_000;
    let runs = Array.from({ length: 300 }, (_, index) =>
      runRecord({
        createdAt: start + index,
        name: pick('a', 'b'),
        unit: pick('u1', 'u2', null),
        environment: pick('production', 'staging'),
        tenant: pick('t1', 't2', null),
        tags: { ...pick({}, { f: 'x' }, { f: 'y' }), ...pick({}, { g: 'x' }) },
        manualReviewRequired: pick(true, false),
      }),
    );
    await cuecard.runs.write({ runs });
    for (let round = 0; round < 60; round++) {
      if (round === 40) {
        await cuecard.runs.erase({ unit: 'u1' });
        runs = runs.filter(({ unit }) => unit !== 'u1');
      }
      const filter = {
        prompt: pick(undefined, 'a'),
        unit: pick(undefined, undefined, undefined, 'u2'),
        review: pick(undefined, undefined, undefined, 'pending'),
        environment: pick(undefined, 'production', 'staging'),
        tenant: pick(undefined, 't1'),
        tags: pick(undefined, { f: 'x' }, { f: 'y', g: 'x' }),
      };
      const { prompt, unit, review, tenant, tags = {}, environment = review && 'production' } = filter;
      const expected = runs.filter(
        (run) =>
          Object.entries({ unit, environment, tenant }).every(([field, value]) => !value || run[field] === value) &&
          Object.entries(tags).every(([name, value]) => run.tags[name] === value) &&
          (!prompt || run.prompt.name === prompt) &&
          (!review || run.manualReviewRequired),
      );
      const found = [];
      for (let cursor: string | null | undefined; cursor !== null; ) {
        const page = await cuecard.runs.list({ ...filter, cursor, limit: 40, content: false });
        found.push(...page.items);
        cursor = page.next;
      }
      expect(found.map(({ id }) => id)).toEqual(expected.map(({ id }) => id).reverse());
    }
    await cuecard.runs.prune({ before: Date.now() });
    expect(await execute(url, 'select * from cuecard_run_terms')).toEqual([]);
  });

  it('counts the calls that got the generic prompt, for each agent', async () => {
    const { cuecard, save } = await open();
    await save('generic', { agentId: 'served' });
    for (const name of ['served', 'lost', 'lost', 'stray']) await cuecard.run(agent({ name }), 'Hi');
    await cuecard.forEnvironment('staging').run(agent({ name: 'stray' }), 'Hi');
    const agents = [
      { id: 'lost', runs: 2 },
      { id: 'stray', runs: 1 },
    ];
    expect(await cuecard.runs.generic()).toEqual({ runs: 3, agents });
    expect((await cuecard.runs.generic({ environment: 'staging' })).runs).toBe(1);
  });
});

eachSqlStore(({ kind, freshUrl, execute }) => {
  const INTO = 'into prompt_templates (prompt_template_id, agent_type, framework_id, version, system_prompt) values';
  const ROWS = "('first', 'evaluator', 'soc2', 1, 'One.'), ('second', 'evaluator', 'SOC2', 2, 'Two.')";

  async function seedRows(rows = ROWS) {
    const url = await freshUrl();
    const cuecard = await openForTest(url, { model: 'simulated' });
    const seed = (script) => execute(url, script).then(() => cuecard.refresh());
    await seed(`insert ${INTO} ${rows}`);
    const prompts = () =>
      [...cuecard.catalog.prompts.values()].map(({ versions }) => versions.map(({ id }) => id)).sort();
    return { cuecard, seed, prompts };
  }

  describe('rows that were seeded with no name', () => {
    it('are versions of one prompt, which any of their ids names', async () => {
      const { cuecard } = await seedRows();
      const call = async () => (await cuecard.run(grader, 'Hi', { framework: 'soc2' })).prompt.version;
      expect(await call()).toBe(2);
      expect(await cuecard.prompts.rollback('second')).toMatchObject({ name: 'first', version: 1, previous: 2 });
      expect(await call()).toBe(1);
      for (const id of ['first', 'second']) {
        expect((await cuecard.runs.stats(id)).versions.map(({ version }) => version)).toEqual([1, 2]);
        expect((await cuecard.runs.list({ prompt: id })).items).toHaveLength(2);
      }
      await cuecard.rollouts.start('second', { version: 2, metric: 'correct' });
      expect(await cuecard.rollouts.status('second')).toMatchObject({ state: 'running', control: 1 });
    });

    it('are each still given by their own id, as a reference or a default', async () => {
      const { cuecard } = await seedRows();
      for (const [id, version] of [
        ['first', 1],
        ['second', 2],
      ]) {
        expect((await cuecard.resolve({ prompt: { id } })).version).toBe(version);
        expect((await cuecard.resolve(agent({ name: 'a', defaultPromptTemplateId: id }))).version).toBe(version);
        expect((await cuecard.resolve({ prompt: { id, version: 1 } })).version).toBe(1);
      }
    });

    it('stay apart with another scope, the same version or no binding', async () => {
      const others = "('twin', 'evaluator', 'soc2', 2, 'x'), ('iso', 'evaluator', 'iso', 3, 'x')";
      const { prompts } = await seedRows(`${ROWS}, ${others}, ('a', null, null, 1, 'x'), ('b', null, null, 2, 'x')`);
      expect(prompts()).toEqual([['a'], ['b'], ['first', 'second'], ['iso'], ['twin']]);
    });

    it('survive a seed that runs again, and the deletion of the first', async () => {
      const { cuecard, seed, prompts } = await seedRows();
      const upsert =
        'on conflict (prompt_template_id) do update set name = excluded.name, system_prompt = excluded.system_prompt';
      await seed(`insert ${INTO} ${ROWS} ${upsert}`);
      await seed(`insert ${INTO} ${ROWS} on conflict do nothing`);
      if (kind === 'sqlite') await seed(`replace ${INTO} ${ROWS}`);
      expect(prompts()).toEqual([['first', 'second']]);
      await expect(seed(`insert ${INTO} ${ROWS.replace('Two', '2')} ${upsert}`)).rejects.toThrow(/immutable/);
      await expect(seed("update prompt_templates set name = 'second' where version = 2")).rejects.toThrow(/immutable/);

      await seed("delete from prompt_templates where prompt_template_id = 'first'");
      await seed(`insert ${INTO} ('third', 'evaluator', 'soc2', 3, 'Three.')`);
      expect(prompts()).toEqual([['second', 'third']]);
      const copy = await openForTest(await freshUrl());
      await copy.restore(await cuecard.export());
      expect((await copy.prompts.rollback('third')).version).toBe(2);
    });
  });
});
