import { expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachStore } from '../../test/support/stores.js';
import { lintPrompts } from '../files/index.js';

const HOUR = 3_600_000;

eachStore(({ open }) => {
  it("gives a tenant the figures of a store that had only that tenant's runs", async () => {
    const [mixed, alone] = [await open(), await open()];
    const outcomes = ['clean', 'reasked', 'failed'] as const;
    const runs = Array.from({ length: 60 }, (_, at) =>
      runRecord({
        name: 'grader',
        version: 1 + (at % 2),
        createdAt: Date.now() - at * 2 * HOUR,
        outcome: outcomes[at % 3],
        latencyMs: 100 + at,
        tenant: at % 5 < 3 ? 'Acme' : 'globex',
        environment: at % 7 === 6 ? 'staging' : 'production',
      }),
    );
    for (const [store, own] of [
      [mixed, runs],
      [alone, runs.filter(({ tenant }) => tenant === 'Acme')],
    ] as const) {
      const feedback = own.map(({ id, createdAt, latencyMs }) => ({
        runId: id,
        metric: 'ok',
        value: latencyMs % 2,
        createdAt,
      }));
      await store.runs.write({ runs: own, feedback });
      await store.runs.review(runs[0].id, { verdict: 'approved' });
    }
    const figures = ({ runs }: typeof mixed, scope: object) =>
      Promise.all([
        runs.stats('grader', scope),
        runs.stats('grader', { ...scope, since: Date.now() - 50 * HOUR }),
        runs.series('grader', scope),
        runs.series('grader', { ...scope, timeZone: 'Asia/Tokyo' }),
        runs.health(['grader'], scope),
      ]);
    for (const environment of ['production', 'staging']) {
      const expected = await figures(alone, { environment });
      expect(expected[0].versions).toHaveLength(2);
      expect(await figures(mixed, { environment, tenant: 'acme' })).toEqual(expected);
    }
  });

  it("lists and checks an environment's agents", async () => {
    const { agents, prompts, runs, catalog } = await open();
    await prompts.save({ name: 'rubric', template: 'Grade.', bind: { agentId: 'a', tenant: 'Acme' } });
    for (const name of ['a', 'c']) await agents.save({ name });
    await agents.save({ name: 'b', defaultPromptTemplateId: 'gone' }, { label: 'staging', force: true });
    await agents.save({ name: 'c', type: 'judge' }, { label: 'staging' });

    expect((await agents.list()).items.map(({ id }) => id)).toEqual(['a', 'c']);
    const first = await agents.list({ label: 'staging', limit: 2 });
    expect(first).toMatchObject({ items: [{ id: 'a' }, { id: 'b' }], own: ['b', 'c'] });
    const rest = await agents.list({ label: 'staging', cursor: first.next });
    expect(rest).toMatchObject({ items: [{ id: 'c', type: 'judge' }], next: null });
    expect(await runs.scopes()).toEqual({ environments: ['production', 'staging'], tenants: ['acme'] });

    const stored = await catalog.changes();
    expect(await lintPrompts({ ...stored, entries: stored.prompts })).toMatchObject([
      { rule: 'dangling-default', agent: 'b', message: expect.stringMatching(/^In staging: /) },
    ]);
  });

  it('refuses to change an agent that is not as it was seen, and previews a change', async () => {
    const { agents } = await open();
    const output = { type: 'object', properties: { verdict: { type: 'string' } }, required: ['verdict'] };
    const seen = await agents.save({ name: 'a', output }, { expected: false });
    const conflict = { code: 'conflict' };
    await expect(agents.save({ name: 'a' }, { expected: false })).rejects.toMatchObject(conflict);
    const risky = { name: 'a', output: { type: 'object', properties: { score: { type: 'number' } } } };
    expect((await agents.previewChange('a', { agent: risky })).risks).not.toEqual([]);
    await agents.save({ ...seen, type: 'judge' }, { expected: seen, label: 'staging' });
    await agents.save({ ...seen, type: 'critic' }, { expected: seen });
    await expect(agents.save(seen, { expected: seen })).rejects.toMatchObject(conflict);
    await expect(agents.remove('a', { expected: seen })).rejects.toMatchObject(conflict);
    expect((await agents.get('a')).type).toBe('critic');
  });
});
