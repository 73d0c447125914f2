// Rollouts under default settings, on traffic that could lead to a wrong verdict. The users are simulated.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { assign } from '../src/rollout/index.js';
import { seeded } from './support/random.js';
import { runRecord } from './support/runs.js';
import { eachSqlStore } from './support/stores.js';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const output = { type: 'object', properties: { verdict: { type: 'string' } } };
const ABORTED = { outcome: 'failed', error: { code: 'aborted', fault: 'caller', message: '' } };

vi.setConfig({ testTimeout: 60_000 });

eachSqlStore(({ open, freshUrl, execute }) => {
  /** A store with two versions, and a clock that the test moves. */
  async function setUp(contents = [{ template: 'One' }, { template: 'Two' }]) {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const url = await freshUrl();
    const store = await open(url);
    for (const content of contents) await store.prompts.save({ name: 'grader', output, ...content });
    const random = seeded('verdicts');
    let visitors = 0;

    /** One call by each user. `call(version)` gives the run's fields, and `correct` if it gets feedback. */
    async function traffic(users, call, { returning = false } = {}) {
      const { rollout } = (await store.catalog.changes()).prompts[0];
      const scored = Array.from({ length: users }, (_, index) => {
        const unit = `user-${returning ? index : visitors++}`;
        // A fixed id in place of the rollout's random one makes the test repeatable.
        const version = rollout ? assign({ ...rollout, id: 'fixed' }, unit) : 1;
        const { correct, ...fields } = call(version);
        const assigned = rollout ? { id: rollout.id, epoch: rollout.epoch, arm: version, unit } : null;
        return { run: runRecord({ version, unit, rollout: assigned, cost: 0.01, ...fields }), correct };
      });
      await store.runs.write({ runs: scored.map(({ run }) => run), feedback: [] });
      return () => {
        const feedback = scored.filter(({ correct }) => correct !== undefined);
        const records = feedback.map(({ run, correct }) => ({
          runId: run.id,
          metric: 'correct',
          value: correct,
          createdAt: Date.now(),
        }));
        return store.runs.write({ runs: [], feedback: records });
      };
    }
    /** Moves the clock, applies what is due and reads the status. */
    async function statusAfter(time = 0) {
      vi.setSystemTime(Date.now() + time);
      await store.rollouts.decide();
      return store.rollouts.status('grader');
    }
    return {
      ...{ url, store, traffic, statusAfter },
      chance: (rate) => Number(random() < rate),
      start: (options) => store.rollouts.start('grader', { version: 2, share: 0.5, ...options }),
      scoredTraffic: async (...args) => (await traffic(...args))(),
    };
  }

  it('rolls back a version whose callers give up during its re-ask', async () => {
    const { start, traffic, statusAfter, chance } = await setUp();
    await start();
    await traffic(1000, (version) => {
      if (version === 1) return { outcome: chance(0.2) ? 'reasked' : 'clean' };
      return chance(0.12) ? { ...ABORTED, retryCount: 1 } : {};
    });
    const { state, summary, arms } = await statusAfter();
    expect(state).toBe('rolled-back');
    expect(summary).toMatch(/worse than version 1 on aborted/);
    const mean = (metric) => arms[1].metrics.find((it) => it.metric === metric).mean;
    expect(mean('valid')).toBeCloseTo(1 - mean('aborted'));
    expect(mean('failure')).toBe(0);
  });

  describe('a cheap model', () => {
    const cheap = (correct) => (version) => ({ cost: version === 1 ? 0.01 : 0.001, correct: correct(version) });

    it.each(['before', 'after'])('is rolled back if it is wrong, when feedback began %s the start', async (when) => {
      const { start, scoredTraffic, traffic, statusAfter, chance } = await setUp();
      const call = cheap((version) => chance(version === 1 ? 0.97 : 0.75));
      if (when === 'before') await scoredTraffic(20, call);
      expect((await start({ metric: 'cost' })).guardrails.includes('correct')).toBe(when === 'before');
      const score = await traffic(800, call);
      expect((await statusAfter(HOUR)).state).toBe('running');
      await score();
      expect(await statusAfter()).toMatchObject({
        state: 'rolled-back',
        summary: expect.stringContaining('on correct'),
      });
    });

    it('is promoted once feedback shows it safe', async () => {
      const { start, scoredTraffic, statusAfter, chance } = await setUp();
      await start({ metric: 'cost' });
      await scoredTraffic(
        2000,
        cheap(() => chance(0.99)),
      );
      expect(await statusAfter()).toMatchObject({
        state: 'running',
        waiting: { for: 'feedback', until: Date.now() + DAY },
      });
      expect((await statusAfter(25 * HOUR)).state).toBe('promoted');
    });

    it('is only recommended when nothing measures quality, and a release by hand is its promotion', async () => {
      const { store, start, traffic, statusAfter } = await setUp();
      const { id } = await start({ metric: 'cost' });
      await traffic(
        600,
        cheap(() => undefined),
      );
      expect(await statusAfter(2 * DAY)).toMatchObject({
        ...{ state: 'running', recommended: 'promote', waiting: { for: 'person' } },
        summary: expect.stringContaining('No feedback shows that its answers are as good'),
      });
      await store.prompts.promote('grader', 2, { actor: 'ops' });
      expect(await statusAfter()).toMatchObject({
        state: 'promoted',
        winner: 2,
        summary: expect.stringMatching(/better.*ops promoted/),
      });
      const decision = (await store.prompts.log({ name: 'grader' })).items.find(
        ({ action }) => action === 'rollout-decision',
      );
      expect(decision).toMatchObject({
        actor: 'ops',
        detail: { rollout: id, evidence: { arms: [{}, { version: 2 }] } },
      });
    });

    it('is promoted on its price alone when that was asked for', async () => {
      const { start, traffic, statusAfter } = await setUp();
      await start({ metric: 'cost', auto: true });
      await traffic(
        600,
        cheap(() => undefined),
      );
      expect((await statusAfter()).state).toBe('promoted');
    });

    it('is called as good and cheaper, with the way to release it', async () => {
      const { start, scoredTraffic, statusAfter, chance } = await setUp();
      await start({ metric: 'correct' });
      await scoredTraffic(
        2400,
        cheap(() => chance(0.995)),
      );
      const { state, summary } = await statusAfter(25 * HOUR);
      expect(state).toBe('no-difference');
      expect(summary).toMatch(/as good on correct, and 90% cheaper. To release on that, promote it/);
    });
  });

  describe('a challenger that changes only the model', () => {
    const models = ['openai/large', 'openai/small'].map((model) => ({
      template: 'One',
      model,
      bind: { agentType: 'evaluator' },
    }));

    it('is refused when its stored agent names a model', async () => {
      const { store, start } = await setUp(models);
      await store.agents.save({ id: 'reply-grader', name: 'Grader', type: 'evaluator', model: 'openai/large' });
      await expect(start()).rejects.toThrow(/only the model.*name their own/);
    });

    it.each(['openai/large', undefined])(
      'starts if its text changes too, and warns of an agent on %s',
      async (model) => {
        const { store, start } = await setUp([models[0], { ...models[1], template: 'Two' }]);
        await store.agents.save({ id: 'reply-grader', name: 'Grader', type: 'evaluator', model });
        const { summary } = await start();
        expect(/names openai\/small.*does not compare models/.test(summary)).toBe(model !== undefined);
      },
    );

    it('is refused when recent calls brought their own', async () => {
      const { start, traffic } = await setUp(models);
      await traffic(5, () => ({ model: 'openai/other' }));
      await expect(start()).rejects.toThrow(/only the model.*name their own/);
    });

    it.each([
      ['stopped', () => 'openai/large'],
      ['running', (version) => models[version - 1].model],
    ])('is %s by the model that its runs turn out to use', async (state, modelOf) => {
      const { start, traffic, statusAfter } = await setUp(models);
      await start();
      await traffic(60, (version) => ({ model: modelOf(version) }));
      const status = await statusAfter();
      expect([status.state, status.summary.includes('name their own')]).toEqual([state, state === 'stopped']);
    });
  });

  it.each([
    ['complaints', 0, [0.04, 0.2], 'rolled-back'],
    ['complaints', 0, [0.2, 0.04], 'promoted'],
    ['praise', 1, [0.2, 0.04], 'rolled-back'],
  ])('counts %s (%i) that come at the rates %j', async (kind, value, rates, state) => {
    const { start, scoredTraffic, statusAfter, chance } = await setUp();
    await start({ metric: 'correct' });
    await scoredTraffic(1000, (version) => (chance(rates[version - 1]) ? { correct: value } : {}));
    const status = await statusAfter(25 * HOUR);
    expect([status.state, status.arms[1].metrics[0].kind]).toEqual([state, kind]);
  });

  describe('a version that is valid more often', () => {
    /** `feedback(version, n)` is for the version's nth call, so that rare events come at exact rates. */
    async function statusWith(feedback) {
      const { start, scoredTraffic, statusAfter } = await setUp();
      await start();
      const calls = { 1: 0, 2: 0 };
      await scoredTraffic(1000, (version) => {
        const n = calls[version]++;
        return { outcome: version === 1 && n % 5 === 1 ? 'reasked' : 'clean', correct: feedback(version, n) };
      });
      return statusAfter(25 * HOUR);
    }
    const thumbs = (upOfFive) => (version, n) => (n % 50 ? undefined : Number((n / 50) % 5 < upOfFive[version - 1]));

    it.each([
      ['promoted', 'rare thumbs are alike', thumbs([4, 4])],
      ['running', 'rare thumbs are worse', thumbs([4, 2])],
      ['running', 'it alone gets a few complaints', (version, n) => (version === 2 && n % 100 === 0 ? 0 : undefined)],
      ['rolled-back', "a client's validator rejects all its answers", (version) => (version === 2 ? 0 : undefined)],
    ])('is %s when %s', async (state, _, feedback) => {
      const status = await statusWith(feedback);
      expect(status.state).toBe(state);
      if (state === 'running') expect(status.summary).toMatch(/Not yet shown safe: correct/);
    });
  });

  it('promotes on the same 200 users after a raise, and promises no new ones meanwhile', async () => {
    const { store, start, scoredTraffic, statusAfter, chance } = await setUp();
    let status = await start({ metric: 'correct', share: 0.1 });
    for (let day = 0; day < 14 && status.state === 'running'; day++) {
      if (day === 2) {
        expect(status).toMatchObject({
          unitsNeeded: null,
          waiting: { for: 'runs', until: status.startedAt + 28 * DAY },
        });
        expect(status.summary).toContain('bring the share nearer to 50%');
        await store.rollouts.share('grader', 0.5);
      }
      await scoredTraffic(200, (version) => ({ correct: chance(version === 1 ? 0.7 : 0.9) }), { returning: true });
      status = await statusAfter(DAY);
    }
    expect(status).toMatchObject({ state: 'promoted', units: 200, alarm: false });
  });

  it('sees within the first day that the same users are returning', async () => {
    const { start, traffic, statusAfter, chance } = await setUp();
    await start();
    const call = (version) => ({ outcome: chance(version === 1 ? 0.7 : 0.75) ? 'clean' : 'reasked' });
    await traffic(200, call, { returning: true });
    expect((await statusAfter(HOUR)).waiting.for).toBe('units');
    await traffic(200, call, { returning: true });
    expect(await statusAfter()).toMatchObject({ unitsNeeded: null, waiting: { for: 'runs' } });
  });

  it('promises no more units than its traffic brings in time', async () => {
    const { start, traffic, statusAfter, chance } = await setUp();
    await start({ maxDays: 2 });
    await traffic(200, (version) => ({ outcome: chance(version === 1 ? 0.7 : 0.75) ? 'clean' : 'reasked' }));
    expect(await statusAfter(DAY)).toMatchObject({
      unitsNeeded: null,
      summary: expect.stringMatching(/about 200 more units will come in time, too few/),
    });
  });

  it.each([1, 2])('does not promote when SQL has replaced the text of version %i', async (version) => {
    const { url, store, start, traffic, statusAfter } = await setUp();
    await start();
    await traffic(600, (arm) => ({ outcome: arm === 1 ? 'reasked' : 'clean' }));
    await execute(
      url,
      `delete from prompt_templates where version = ${version};
      insert into prompt_templates (prompt_template_id, name, version, system_prompt, is_draft)
      values ('other', 'grader', ${version}, 'Never ran', ${version === 2});`,
    );
    expect((await statusAfter()).state).toBe('stopped');
    expect((await store.catalog.changes()).prompts[0].labels.production).not.toBe(2);
  });

  it('says when feedback comes too late, and what to set', async () => {
    const { start, traffic, statusAfter, chance } = await setUp();
    await start({ metric: 'correct' });
    const score = await traffic(600, (version) => ({ correct: chance(version === 1 ? 0.6 : 0.9) }));
    await statusAfter(30 * HOUR);
    await score();
    expect(await statusAfter()).toMatchObject({
      ...{ state: 'running', unitsNeeded: null, waiting: { for: 'person' } },
      summary: expect.stringMatching(/comes too late.*--feedback-window 38h/),
    });
  });

  it('counts feedback on runs that were pruned, once, and forgets them with their unit', async () => {
    const { url, store, start, traffic, statusAfter } = await setUp();
    await start({ metric: 'correct', auto: false });
    const score = await traffic(40, (version) => ({ correct: version / 2 }));
    await statusAfter(HOUR);
    expect(await store.runs.prune({ before: Date.now() })).toEqual({ runs: 40 });
    await score();
    await store.runs.prune({ before: Date.now() });
    await score();
    const { arms } = await statusAfter();
    expect(arms.map(({ metrics: [{ n, mean }] }) => [n, mean])).toEqual([
      [arms[0].units, 0.5],
      [arms[1].units, 1],
    ]);
    expect((await store.runs.stats('grader')).versions[1].feedback.correct.n).toBe(arms[1].units);

    const kept = async () => [
      (await execute(url, 'select 1 from cuecard_pruned_runs')).length,
      (await execute(url, 'select 1 from cuecard_feedback')).length,
    ];
    await store.runs.erase({ unit: 'user-0' });
    expect(await kept()).toEqual([39, 39]);
    await store.rollouts.stop('grader');
    await store.runs.prune({ before: Date.now() });
    expect(await kept()).toEqual([0, 0]);
  });

  it('is not ended by a clock that leaps for a moment, but is by time that has really passed', async () => {
    const { start, scoredTraffic, statusAfter, chance } = await setUp();
    await start({ metric: 'correct' });
    await scoredTraffic(600, (version) => ({ correct: chance(version === 1 ? 0.6 : 0.9) }));
    for (const leap of [40 * DAY, 1000, -40 * DAY, 40 * DAY + HOUR, -40 * DAY])
      expect((await statusAfter(leap)).state).toBe('running');
    expect((await statusAfter(40 * DAY)).state).toBe('running');
    expect((await statusAfter(HOUR)).state).toBe('promoted');
  });

  it('refuses to stop or steer a rollout that has been replaced', async () => {
    const { store, start } = await setUp();
    const { id } = await start();
    await store.rollouts.stop('grader', { id });
    await start();
    await expect(store.rollouts.stop('grader', { id })).rejects.toMatchObject({ code: 'conflict' });
    await expect(store.rollouts.share('grader', 0.2, { id })).rejects.toMatchObject({ code: 'conflict' });
    expect(await store.rollouts.status('grader')).toMatchObject({ state: 'running', share: 0.5 });
  });

  it('records a stop that it recommended as a rollback', async () => {
    const { store, start, traffic } = await setUp();
    await start({ auto: false });
    await traffic(200, (version) => ({ outcome: version === 1 ? 'clean' : 'failed' }));
    expect((await store.rollouts.stop('grader')).state).toBe('rolled-back');
  });

  it('goes on with a rollout whose plan and sums are as 0.1.0 kept them', async () => {
    const { url, start, scoredTraffic, statusAfter, chance } = await setUp();
    await start({ metric: 'correct', guardrails: ['failure'] });
    const [{ plan }] = await execute(url, 'select plan from cuecard_rollouts');
    const { hashes, guardsAllFeedback, needsFeedback, modelChanges, ...old } = JSON.parse(plan);
    const prompt = (version) => ({ name: 'grader', version, hash: hashes[version], reason: 'type' });
    const call = (version) => ({ prompt: prompt(version), ...(chance(version === 1 ? 0.04 : 0.2) && { correct: 0 }) });
    await scoredTraffic(1000, call, { returning: true });
    await execute(
      url,
      `update cuecard_rollouts set plan = '${JSON.stringify(old)}';
      delete from cuecard_rollout_cells where metric not in ('', 'correct', 'failure');`,
    );
    await scoredTraffic(10, call, { returning: true });
    expect(await statusAfter()).toMatchObject({ state: 'rolled-back', units: 1000 });
  });
});
