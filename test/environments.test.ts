// What staging and a simulated model do must not reach production.
import { describe, expect, it } from 'vitest';
import { agent } from '../src/index.js';
import { startServer } from '../src/server/index.js';
import { closing } from './support/closing.js';
import { failureOf, openForTest } from './support/engines.js';
import { runRecord } from './support/runs.js';
import { eachSqlStore } from './support/stores.js';

const GRADER = { prompt: { id: 'grader' } };

eachSqlStore(({ freshUrl }) => {
  /** Version 1 is live, and version 2 is saved. */
  async function setUp() {
    const url = await freshUrl();
    const production = await openForTest(url, { model: 'simulated' });
    for (const template of ['One.', 'Two.']) {
      await production.prompts.save({ name: 'grader', template, model: 'simulated', bind: { agentType: 'evaluator' } });
    }
    return { url, production };
  }

  const startRollout = (cuecard) =>
    cuecard.rollouts.start('grader', { version: 2, share: 0.5, metric: 'correct', feedbackWindow: 0, guardrails: [] });

  it('does not count the runs and feedback of an engine on another label', async () => {
    const { url, production } = await setUp();
    await startRollout(production);
    const staging = await openForTest(url, { label: 'staging', review: { sample: 1 } });
    for (let user = 0; user < 300; user++) {
      const { id, prompt } = await staging.run(GRADER, 'Hi', { unit: `user-${user}` });
      await staging.feedback(id, { correct: prompt.version === 2 });
    }
    await staging.flush();
    expect(await production.rollouts.status('grader')).toMatchObject({ state: 'running', units: 0 });
    expect((await production.runs.stats('grader')).versions).toEqual([]);
    expect(await production.runs.health(['grader'])).toMatchObject([{ runs: 0 }]);
    expect((await production.runs.list({ review: 'pending' })).items).toEqual([]);

    const { versions } = await production.runs.stats('grader', { environment: 'staging' });
    expect(versions.map(({ feedback }) => feedback.correct.estimate)).toEqual([0, 1]);
    expect((await production.runs.list({ review: 'pending', environment: 'staging' })).items).toHaveLength(100);
  });

  it('changes nothing that production resolves with a push to staging, and can undo that push', async () => {
    const { url, production } = await setUp();
    const staging = await openForTest(url, { label: 'staging' });
    const judge = { name: 'judge', type: 'evaluator', model: 'simulated/old' };
    await production.agents.save(judge);
    const seenBy = async (cuecard) => {
      await cuecard.refresh();
      const { prompt, model } = await cuecard.render('judge', 'Hi');
      const added = await cuecard.resolve('added').then(
        () => true,
        () => false,
      );
      return [prompt.name, model, added];
    };
    const [before, after] = [
      ['grader', 'simulated/old', false],
      ['own', 'simulated/new', true],
    ];
    const batch = {
      prompts: [{ name: 'own', template: 'New.', bind: { agentId: 'judge' } }],
      agents: [{ ...judge, model: 'simulated/new' }, { name: 'added' }],
    };

    const { release, agents } = await production.prompts.push(batch, { label: 'staging' });
    expect(agents.map(({ change }) => change)).toEqual(['updated', 'created']);
    expect([await seenBy(production), await seenBy(staging)]).toEqual([before, after]);
    expect((await production.agents.get('judge', { label: 'staging' })).model).toBe('simulated/new');
    expect((await production.prompts.push(batch, { label: 'staging' })).release).toBeNull();
    const copy = await openForTest(await freshUrl());
    await copy.restore(await production.export());
    expect([await seenBy(copy), await seenBy(copy.forEnvironment('staging'))]).toEqual([before, after]);

    // Production's files do not have the prompt yet.
    await production.prompts.push(
      { prompts: [{ name: 'other', template: 'x' }] },
      { label: 'production', prune: true },
    );
    expect(await seenBy(staging)).toEqual(after);
    await production.prompts.rollbackRelease(release);
    expect([await seenBy(production), await seenBy(staging)]).toEqual([before, before]);
    await production.prompts.push(batch, { label: 'production' });
    expect(await seenBy(production)).toEqual(after);
  });

  describe('simulated runs', () => {
    const runs = (count, { id, ...fields }) =>
      Array.from({ length: count }, (_, index) => {
        const rollout = id && { id, epoch: 0, arm: 1, unit: `${fields.simulated}-${index}` };
        return runRecord({ ...fields, rollout: rollout ?? null });
      });

    it('are the statistics until there is a real run, and then only counted', async () => {
      const { production } = await setUp();
      const versions = async () => (await production.runs.stats('grader')).versions;
      const failed = runs(1, { model: null, outcome: 'failed', latencyMs: 1 });
      await production.runs.write({ runs: [...runs(3, { simulated: true, latencyMs: 1 }), ...failed] });
      expect(await versions()).toMatchObject([{ runs: 4, simulated: 3 }]);
      await production.runs.write({ runs: runs(2, { version: 2, latencyMs: 900 }) });
      expect(await versions()).toMatchObject([
        { runs: 1, simulated: 3 },
        { runs: 2, latencyMs: { estimate: 900 } },
      ]);
    });

    it("are a rollout's evidence only until its first real run", async () => {
      const { production } = await setUp();
      const { id } = await startRollout(production);
      const unitsAfter = async (batch) => {
        await production.runs.write({ runs: batch });
        return (await production.rollouts.status('grader')).units;
      };
      expect(await unitsAfter(runs(5, { id, simulated: true }))).toBe(5);
      expect(await unitsAfter(runs(2, { id, simulated: false }))).toBe(2);
      expect(await unitsAfter(runs(9, { id, simulated: true }))).toBe(2);
    });
  });

  describe('a key that was made with an environment', () => {
    async function serve(role = 'app') {
      const { url, production } = await setUp();
      await production.prompts.promote('grader', 2, { label: 'staging' });
      await production.agents.save({ name: 'judge', type: 'evaluator' });
      const { secret: key } = await production.keys.create({ name: 'preview', role, environment: 'staging' });
      const server = await closing(startServer({ url, port: 0, logLevel: 'silent' }));
      const post = async (path, body, headers = {}) => {
        const response = await fetch(server.url + path, {
          method: 'POST',
          headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...headers },
          body: JSON.stringify(body),
        });
        return response.status;
      };
      return { production, server, key, post };
    }

    it('is resolved and recorded by it, through the API, the gateway and a connected engine', async () => {
      const { production, server, key, post } = await serve();
      const scope = { tenant: 'acme', tags: { feature: 'export' } };
      expect(await post('/api/run', { agent: 'judge', input: 'Hi', ...scope })).toBe(200);
      const chat = { model: 'agent/judge', messages: [{ role: 'user', content: 'Hi' }] };
      const headers = { 'x-cuecard-tenant': 'acme', 'x-cuecard-tags': 'plan=pro, feature=export' };
      expect(await post('/v1/chat/completions', chat, headers)).toBe(200);
      for (const label of [undefined, 'production']) {
        const client = await openForTest(server.url, { key, label });
        await client.run(agent({ name: 'judge' }), 'Hi', scope);
        await client.close();
      }
      await server.close();
      const { items } = await production.runs.list(scope);
      expect(items.map(({ environment, prompt }) => [environment, prompt.version])).toEqual(
        Array(4).fill(['staging', 2]),
      );
    });

    it('cannot record, score or review as production', async () => {
      const { production, server, post } = await serve('editor');
      const [real, late] = [runRecord(), runRecord()];
      const score = (run, value) => ({ runId: run.id, metric: 'correct', value, createdAt: Date.now() });
      await production.runs.write({ runs: [real], feedback: [score(real, 1)] });

      const batch = { runs: [runRecord()], feedback: [score(real, 0), score(late, 0)] };
      expect(await post('/api/runs', { batch })).toBe(200);
      expect(await post('/api/feedback', { runId: real.id, metrics: { correct: 0 } })).toBeLessThan(300);
      expect(await post('/api/runs/review', { id: real.id, verdict: 'approved' })).toBe(403);
      await server.close();
      await production.runs.write({ runs: [late] });

      const { versions } = await production.runs.stats('grader');
      expect(versions).toMatchObject([{ runs: 2, feedback: { correct: { n: 1, estimate: 1 } }, approved: { n: 0 } }]);
      expect((await production.runs.get(late.id)).feedback).toEqual({});
      const admin = production.keys.create({ name: 'root', role: 'admin', environment: 'staging' });
      expect((await failureOf(admin)).message).toMatch(/An admin changes production/);
    });
  });
});
