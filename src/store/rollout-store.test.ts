import { describe, expect, it } from 'vitest';
import { runRecord } from '../../test/support/runs.js';
import { eachSqlStore, eachStore } from '../../test/support/stores.js';
import { assign } from '../rollout/index.js';

const HOUR = 3_600_000;
const output = { type: 'object', properties: { verdict: { type: 'string' } } };
const EVEN = { version: 2, share: 0.5, guardrails: [] };

async function withVersions(store, content = { output }) {
  for (const template of ['One', 'Two', 'Three']) await store.prompts.save({ name: 'grader', template, ...content });
  return store;
}

const entryOf = async (store) => (await store.catalog.changes()).prompts.find(({ name }) => name === 'grader');
const actions = async (store) => (await store.prompts.log({ name: 'grader' })).items.map(({ action }) => action);
const write = (store, runs, feedback = []) => store.runs.write({ runs, feedback });
const score = (run, value, createdAt = Date.now()) => ({ runId: run.id, metric: 'correct', value, createdAt });

function runOf(rollout, unit, overrides = {}, version = assign(rollout, unit)) {
  const assigned = { id: rollout.id, epoch: rollout.epoch, arm: version, unit };
  return runRecord({ version, unit, rollout: assigned, ...overrides });
}

/** One run each for `units` units. `failing` lists the versions of which every second run fails. */
async function traffic(store, { units = 600, failing = [], createdAt }) {
  const { rollout } = await entryOf(store);
  return Array.from({ length: units }, (_, index) => {
    const unit = `user-${rollout.epoch}-${index}`;
    const fails = failing.includes(assign(rollout, unit)) && index % 2 === 0;
    return runOf(rollout, unit, { outcome: fails ? 'failed' : 'clean', createdAt });
  });
}

eachStore(({ kind, open, freshUrl }) => {
  /** A server also decides by itself, and if it comes first a caller is told of no decision. */
  const told = (...decisions) => {
    const all = decisions.map((decision) => expect.objectContaining(decision));
    return kind === 'remote' ? expect.toBeOneOf([all, []]) : all;
  };

  describe('starting and steering', () => {
    it('puts each split in the catalog, and takes it out at the stop', async () => {
      const store = await withVersions(await open());
      const { revision } = await store.catalog.changes();
      const started = await store.rollouts.start('grader', { version: 2 });
      expect(started).toMatchObject({ state: 'running', control: 1, metric: 'valid', share: 0.1, history: [] });
      expect((await store.catalog.changes(revision)).prompts[0].rollout).toMatchObject({ id: started.id, epoch: 0 });

      expect((await store.rollouts.share('grader', 0.5)).share).toBe(0.5);
      await store.rollouts.share('grader', 0.5);
      expect((await entryOf(store)).rollout).toMatchObject({ epoch: 1, arms: [{ version: 2, share: 0.5 }] });

      expect((await store.rollouts.stop('grader')).state).toBe('stopped');
      expect((await entryOf(store)).rollout).toBeUndefined();
      expect((await actions(store)).slice(0, 3)).toEqual(['rollout-stop', 'rollout-share', 'rollout-start']);
      await expect(store.rollouts.stop('grader')).rejects.toMatchObject({ code: 'rollout_not_found' });

      const next = await store.rollouts.start('grader', { version: 3 });
      expect((await store.rollouts.status('grader')).id).toBe(next.id);
      expect((await store.rollouts.status('grader', { id: started.id })).state).toBe('stopped');
      const page = await store.rollouts.list({ limit: 1 });
      expect(page.items).toMatchObject([{ id: next.id }]);
      expect(await store.rollouts.list({ cursor: page.next })).toMatchObject({
        items: [{ id: started.id }],
        next: null,
      });
    });

    it('refuses a second rollout, an unusable challenger, and deactivating a running one', async () => {
      const store = await withVersions(await open());
      await store.prompts.deactivate('grader', 3);
      await expect(store.rollouts.status('grader')).rejects.toMatchObject({ code: 'rollout_not_found' });
      await expect(store.rollouts.start('grader', { version: 3 })).rejects.toThrow(/inactive/);
      await expect(store.rollouts.start('grader', { version: 9 })).rejects.toThrow(/no version 9/);
      await store.rollouts.start('grader', { version: 2 });
      await expect(store.rollouts.start('grader', { version: 2 })).rejects.toMatchObject({ code: 'rollout_running' });
      await expect(store.prompts.deactivate('grader', 2)).rejects.toMatchObject({ code: 'version_in_use' });
    });

    it('refuses a challenger that needs a variable which some recent call did not send', async () => {
      const store = await withVersions(await open());
      await store.prompts.save({ name: 'grader', template: '{{tone}}', output });
      await store.prompts.save({ name: 'grader', template: '{{subject}}', output });
      await write(store, [
        runRecord({ variableNames: ['subject', 'tone'] }),
        runRecord({ variableNames: ['subject'], outcome: 'repaired' }),
        runRecord({ variableNames: [], outcome: 'failed' }),
      ]);
      await store.rollouts.start('grader', { version: 5 });
      await store.rollouts.stop('grader');
      await expect(store.rollouts.start('grader', { version: 4 })).rejects.toMatchObject({ code: 'unsafe_promotion' });
      await store.rollouts.start('grader', { version: 4, force: true });
      expect((await store.prompts.log({ name: 'grader' })).items[0]).toMatchObject({ forced: true });
    });

    it('takes a challenger in any spelling of a version', async () => {
      const store = await withVersions(await open());
      const { arms } = await store.rollouts.start('grader', { versions: ['v2', 'latest', '3'] });
      expect(arms.map(({ version }) => version)).toEqual([1, 2, 3]);
    });

    it.each([
      [undefined, 'unsafe_promotion'],
      [{ agentType: 'writer', domain: 'support' }, 'unsafe_promotion'],
      [{ agentType: 'evaluator', domain: 'support', framework: 'tone' }, 'unsafe_promotion'],
      [{ agentType: 'evaluator' }, 'running'],
    ])('checks that a challenger bound to %j would keep the agents that it is tried on', async (bind, result) => {
      const store = await withVersions(await open(), { output, bind: { agentType: 'evaluator', domain: 'support' } });
      await store.prompts.save({ name: 'grader', template: 'Four', output, bind });
      const { state, code } = await store.rollouts.start('grader', { version: 4 }).catch((error) => error);
      expect(state ?? code).toBe(result);
    });

    it('needs a metric named until runs show that an agent brings a schema', async () => {
      const store = await withVersions(await open(), {});
      await expect(store.rollouts.start('grader', { version: 2 })).rejects.toThrow(/no output schema/);
      await write(store, [runRecord({ content: { variables: {}, setup: { output } } })]);
      expect((await store.rollouts.start('grader', { version: 2 })).metric).toBe('valid');
    });

    it('ends when someone promotes by hand', async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', EVEN);
      await store.prompts.promote('grader', 3);
      expect(await store.rollouts.status('grader')).toMatchObject({ state: 'stopped', winner: null });
    });
  });

  describe('aggregates', () => {
    const challenger = async (store) => (await store.rollouts.status('grader')).arms[1];

    it('counts a unit once, by the mean of its live runs in one epoch', async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', EVEN);
      const { rollout } = await entryOf(store);
      const failed = { outcome: 'failed' };
      const first = [runOf(rollout, 'a', {}, 2), runOf(rollout, 'b', {}, 2)];
      await write(store, first);
      await write(store, [...first, ...[1, 2, 3].map(() => runOf(rollout, 'a', failed, 2))]);
      await store.rollouts.share('grader', 0.6);
      await write(store, [
        runOf(rollout, 'b', { ...failed, source: 'eval' }, 2),
        runOf(rollout, 'b', { ...failed, error: { code: 'aborted', fault: 'caller', message: '' } }, 2),
      ]);
      expect(await challenger(store)).toMatchObject({ units: 2, metrics: [{ n: 2, mean: (0.25 + 1) / 2 }] });

      await store.runs.erase({ unit: 'a' });
      expect(await challenger(store)).toMatchObject({ units: 1, metrics: [{ n: 1, mean: 1 }] });

      await write(store, [runOf({ ...rollout, epoch: 1 }, 'b', failed, 2)]);
      expect(await challenger(store)).toMatchObject({ units: 1, metrics: [{ n: 1, mean: 0 }] });
    });

    it('credits feedback that comes early, late or again, and takes none for zero', async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', { ...EVEN, metric: 'correct', feedbackWindow: 0 });
      const { rollout } = await entryOf(store);
      const [early, late, silent] = ['a', 'a', 'b'].map((unit) => runOf(rollout, unit, {}, 2));
      await write(store, [], [score(early, 1)]);
      await write(store, [early, late, silent]);
      await write(store, [], [score(late, 1)]);
      await write(store, [], [score(late, 0.5)]);
      expect(await challenger(store)).toMatchObject({ units: 2, metrics: [{ n: 1, mean: 0.75 }] });
    });

    it.each([
      ['promotes on feedback that came inside a closed window', { age: 2 * HOUR, delay: 1 }, 'promoted'],
      ['waits while the window is open', { age: HOUR / 2, delay: 1 }, 'running'],
      ['does not promote on feedback that came after the window', { age: 2 * HOUR, delay: HOUR + 1 }, 'running'],
    ])('%s', async (_, { age, delay }, state) => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', { ...EVEN, metric: 'correct', feedbackWindow: HOUR });
      const createdAt = Date.now() - age;
      const runs = await traffic(store, { createdAt });
      const scores = runs.map((run) => score(run, run.rollout.arm - 1, createdAt + delay));
      await write(store, runs, scores.slice(0, 100));
      await store.rollouts.status('grader');
      await write(store, [], scores);
      await store.rollouts.decide();
      expect((await store.rollouts.status('grader')).state).toBe(state);
    });
  });

  describe('decisions', () => {
    it('promotes once among several processes, and later data changes nothing', async () => {
      const url = await freshUrl();
      const store = await withVersions(await open(url));
      const { id } = await store.rollouts.start('grader', EVEN);
      const stragglers = await traffic(store, { units: 900, failing: [2] });
      await write(store, await traffic(store, { failing: [1] }));
      expect(await store.rollouts.decide(['another'])).toEqual([]);

      const stores = [store, await open(url), await open(url)];
      const decisions = await Promise.all(stores.map((each) => each.rollouts.decide()));
      expect(decisions.flat()).toEqual(told({ id, name: 'grader', state: 'promoted' }));
      expect((await entryOf(store)).labels.production).toBe(2);
      const { items } = await store.prompts.log({ name: 'grader', limit: 3 });
      expect(items).toMatchObject([
        { action: 'promote', version: 2, previous: 1, actor: 'cuecard' },
        { action: 'rollout-decision', detail: { state: 'promoted', evidence: { arms: [{}, { version: 2 }] } } },
        { action: 'rollout-start' },
      ]);

      const status = await store.rollouts.status('grader');
      await write(store, stragglers);
      expect(await store.rollouts.status('grader')).toEqual(status);
      expect(status).toMatchObject({ winner: 2, units: 600 });
      expect(await store.prompts.rollback('grader')).toMatchObject({ version: 1 });
    });

    it('drops one harmful challenger, and ends with the last', async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', { versions: [2, 3], share: 0.6, guardrails: [] });
      await write(store, await traffic(store, { failing: [3] }));
      expect(await store.rollouts.decide()).toEqual(told({ state: 'running' }));
      expect((await entryOf(store)).rollout).toMatchObject({ epoch: 1, arms: [{ version: 2 }] });

      await write(store, await traffic(store, { failing: [2] }));
      expect(await store.rollouts.decide()).toEqual(told({ state: 'rolled-back' }));
      expect(await store.rollouts.status('grader')).toMatchObject({ state: 'rolled-back' });
      expect(await entryOf(store)).toMatchObject({ labels: { production: 1 } });
      expect((await actions(store)).slice(0, 2)).toEqual(['rollout-decision', 'rollout-drop']);
    });

    it('only recommends when automatic decisions are off, and charts its way there', async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', { ...EVEN, auto: false });
      const runs = await traffic(store, { failing: [1] });
      for (const end of [200, 201, 400, 600]) {
        await write(store, runs.slice(0, end));
        expect(await store.rollouts.decide()).toEqual([]);
      }
      const { state, recommended, history } = await store.rollouts.status('grader');
      expect([state, recommended]).toEqual(['running', 'promote']);
      expect(history.map(({ units }) => units)).toEqual([200, 400, 600]);
      expect(history.at(-1).arms[0].low).toBeGreaterThan(0);
    });

    it.each([
      [10, 'running', /Fallback models served 9\d% of version 2's runs, too many/],
      [1.1, 'promoted', /Fallback models served 1?\d% of version 2's runs\./],
    ])('promotes only if the challenger mostly ran on its own model (%d)', async (every, state, summary) => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', EVEN);
      const runs = await traffic(store, { failing: [1] });
      const challengers = runs.filter((run) => run.rollout.arm === 2);
      for (const run of challengers.slice(challengers.length / every - 1)) run.fallbacks = ['test/down'];
      await write(store, runs);
      await store.rollouts.decide();
      expect(await store.rollouts.status('grader')).toMatchObject({ state, summary: expect.stringMatching(summary) });
    });

    it("raises the alarm once when an arm's records go missing", async () => {
      const store = await withVersions(await open());
      await store.rollouts.start('grader', EVEN);
      const runs = await traffic(store, {});
      await write(
        store,
        runs.filter((run, index) => run.rollout.arm === 1 || index % 5 === 0),
      );
      await store.rollouts.decide();
      await write(store, runs);
      await store.rollouts.decide();
      expect((await store.rollouts.status('grader')).alarm).toBe(true);
      expect((await actions(store)).slice(0, 2)).toEqual(['rollout-alarm', 'rollout-start']);
    });
  });
});

eachSqlStore(({ open, freshUrl, execute }) => {
  const seed = (version, draft = false) => `insert into prompt_templates
    (prompt_template_id, name, version, system_prompt, is_draft) values ('g${version}', 'grader', ${version}, 'Hi', ${draft});`;

  it.each([
    ['seeds a version that takes over', seed(4), 'stopped'],
    ['deletes the prompt', 'delete from prompt_templates', 'stopped'],
    ['deactivates the control', 'update prompt_templates set is_active = false where version = 1', 'stopped'],
    ['deactivates every challenger', 'update prompt_templates set is_active = false where version > 1', 'stopped'],
    ['deactivates one challenger', 'update prompt_templates set is_active = false where version = 2', 'running'],
  ])('follows plain SQL that %s', async (_, statement, state) => {
    const url = await freshUrl();
    const store = await open(url);
    await execute(url, seed(1) + seed(2, true) + seed(3, true));
    await store.rollouts.start('grader', { versions: [2, 3], metric: 'correct' });
    await execute(url, statement);
    expect(await store.rollouts.decide()).toMatchObject([{ state }]);
    expect(await store.rollouts.decide()).toEqual([]);
    const arms = (await entryOf(store))?.rollout?.arms.map(({ version }) => version);
    expect(arms).toEqual(state === 'running' ? [3] : undefined);
  });

  it('prunes the units of a rollout only once it has ended', async () => {
    const url = await freshUrl();
    const store = await withVersions(await open(url));
    await store.rollouts.start('grader', EVEN);
    await write(store, await traffic(store, { units: 3 }));
    const prune = async () => {
      await store.runs.prune({ before: Date.now() + HOUR });
      return execute(url, 'select unit from cuecard_rollout_units');
    };
    expect(await prune()).toHaveLength(3);
    await store.rollouts.stop('grader');
    expect(await prune()).toEqual([]);
    expect((await store.rollouts.status('grader')).units).toBe(3);
  });
});
