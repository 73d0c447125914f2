import { expect, it } from 'vitest';
import { liveVersion } from '../src/catalog/index.js';
import type { Store } from '../src/store/index.js';
import { runRecord } from './support/runs.js';
import { eachStore } from './support/stores.js';

const RELEASE = { label: 'production', prune: true };
const output = { type: 'object', properties: { ok: { type: 'boolean' } } };
const files = (templates: Record<string, string>) => ({
  prompts: Object.entries(templates).map(([name, template]) => ({ name, template, output })),
});
const live = async (store: Store, name = 'grader') => liveVersion(await store.prompts.get(name))?.version;
const held = (version: number | null, reason: RegExp, name = 'grader') => ({
  name,
  version,
  reason: expect.stringMatching(reason),
});

eachStore(({ open }) => {
  /** Version 2 of `grader` is merged, and is on trial. */
  async function withCanary() {
    const store = await open();
    await store.prompts.push(files({ grader: 'One', other: 'One' }), RELEASE);
    const pushed = await store.prompts.push(files({ grader: 'Two', other: 'One' }), { rollout: { share: 0.2 } });
    return { store, pushed };
  }

  it('releases changed prompts as rollouts, and new prompts and partials at once', async () => {
    const store = await open();
    await store.prompts.push(files({ grader: '{{> tone}}', _tone: 'Kind', same: 'Same' }));
    const batch = files({ grader: '{{> tone}}', _tone: 'Terse', same: 'Same', fresh: 'New' });
    const plan = await store.prompts.push(batch, { rollout: true, dryRun: true });
    expect([plan.rollouts, (await store.rollouts.list()).items]).toEqual([[{ name: 'grader', version: 2 }], []]);

    const { labels } = await store.prompts.push(batch, { rollout: { metric: 'correct' } });
    expect(labels.map(({ name }) => name)).toEqual(['_tone', 'fresh']);
    expect(await store.rollouts.status('grader')).toMatchObject({ state: 'running', metric: 'correct' });
    expect(await live(store)).toBe(1);
    await expect(store.prompts.push(batch, { rollout: true, label: 'staging' })).rejects.toThrow(/to production/);
  });

  it('leaves a canary running through an unrelated merge, a further edit and a deleted file', async () => {
    const { store } = await withCanary();
    await store.prompts.save(files({ grader: 'A draft' }).prompts[0]);
    for (const options of [RELEASE, { rollout: true }]) {
      const result = await store.prompts.push(files({ grader: 'Two', other: 'Two' }), options);
      expect(result.held).toMatchObject([held(2, /rollout is running/)]);
    }
    expect(await live(store, 'other')).toBe(2);
    expect((await store.prompts.push(files({ grader: 'Four', other: 'Two' }), RELEASE)).held).toMatchObject([
      held(4, /running/),
    ]);
    expect(await store.prompts.push(files({ other: 'Two' }), RELEASE)).toMatchObject({
      pruned: [],
      held: [held(null, /running/)],
    });
    expect([await live(store), (await store.rollouts.status('grader')).state]).toEqual([1, 'running']);

    await store.prompts.push(files({ grader: 'Two', other: 'Two' }), { ...RELEASE, hold: false });
    expect([await live(store), (await store.prompts.get('grader')).rollout]).toEqual([2, undefined]);
  });

  it.each([RELEASE, { rollout: true }])('says that a canary outlives its reverted file, under %j', async (options) => {
    const { store } = await withCanary();
    const reverted = files({ grader: 'One', other: 'One' });
    expect((await store.prompts.push(reverted, options)).held).toMatchObject([held(1, /still running/)]);
    expect((await store.rollouts.status('grader')).state).toBe('running');
    await store.prompts.push(reverted, { ...options, hold: false });
    expect([await live(store), (await store.rollouts.status('grader')).state]).toEqual([1, 'stopped']);

    // The files know nothing of a rollout that a person started.
    await store.rollouts.start('grader', { version: 2 });
    expect(await store.prompts.push(reverted, { ...options, hold: false })).toMatchObject({ held: [], labels: [] });
    expect((await store.rollouts.status('grader')).state).toBe('running');
  });

  it("holds back a canary's renamed file until the rollout has ended", async () => {
    const store = await open();
    const file = (name, template, scope = {}) => ({ name, template, output, bind: { agentType: 'judge', ...scope } });
    await store.prompts.push({ prompts: [file('grader', 'One')] }, RELEASE);
    await store.prompts.push({ prompts: [file('grader', 'Two')] }, { rollout: true });
    const renamed = { prompts: [file('judge', 'Two'), file('acme', 'Ours', { tenant: 'acme' })] };
    expect(await store.prompts.push(renamed, RELEASE)).toMatchObject({
      labels: [{ name: 'acme' }],
      held: [held(1, /calls of "grader"/, 'judge'), held(null, /running/)],
    });
    await store.prompts.promote('grader', 2);
    expect(await store.prompts.push(renamed, RELEASE)).toMatchObject({ held: [], pruned: ['grader'] });
    expect(await live(store, 'judge')).toBe(1);
  });

  it('holds back what a rollout rolled back, under any number, until the file changes', async () => {
    const { store } = await withCanary();
    const { id } = await store.rollouts.status('grader');
    const runs = Array.from({ length: 1000 }, (_, n) => {
      const version = n % 5 === 0 ? 2 : 1;
      const rollout = { id, epoch: 0, arm: version, unit: `u${n}` };
      return runRecord({ version, outcome: version === 2 ? 'reasked' : 'clean', rollout });
    });
    const { epoch } = (await store.prompts.get('grader')).rollout;
    await store.runs.write({ runs: runs.map((run) => ({ ...run, rollout: { ...run.rollout, epoch } })), feedback: [] });
    // A server may have decided already.
    await store.rollouts.decide();
    expect(await store.rollouts.status('grader')).toMatchObject({ state: 'rolled-back' });

    const merged = files({ grader: 'Two', other: 'One' });
    expect((await store.prompts.push(merged, RELEASE)).held).toMatchObject([held(2, /rolled it back/)]);
    await store.prompts.save(files({ grader: 'A draft' }).prompts[0]);
    expect(await store.prompts.push(merged, { rollout: true })).toMatchObject({
      rollouts: [],
      held: [held(4, /version 2/)],
    });
    await store.prompts.push(files({ grader: 'Mended', other: 'One' }), RELEASE);
    expect(await live(store)).toBe(5);
  });

  it('holds back what a person rolled back, even deactivated or with a newer partial, until they promote it', async () => {
    const store = await open();
    const merge = (grader: string, _tone = 'Kind') => store.prompts.push(files({ grader, _tone }), RELEASE);
    await merge('One {{> tone}}');
    await merge('Two {{> tone}}');
    await store.prompts.rollback('grader');
    await store.prompts.deactivate('grader', 2);
    expect((await merge('Two {{> tone}}')).held).toMatchObject([held(2, /rolled version 2 back/)]);
    expect((await merge('Two {{> tone}}', 'Terse')).held).toMatchObject([held(3, /version 2/)]);

    await store.prompts.activate('grader', 2);
    await store.prompts.promote('grader', 2);
    await merge('Three {{> tone}}');
    expect((await merge('Two {{> tone}}')).held).toEqual([]);
  });

  it('holds back whatever would release a held partial, until its file is mended', async () => {
    const store = await open();
    const good = { grader: 'One {{> footer}}', _footer: 'Bye {{> tone}}', _tone: 'Kind', other: 'One' };
    await store.prompts.push(files(good), RELEASE);
    await store.prompts.rollbackRelease((await store.prompts.push(files({ ...good, _tone: 'Rude' }), RELEASE)).release);

    const edited = { ...good, grader: 'Two {{> footer}}', other: 'Two', fresh: 'New {{> tone}}' };
    // With no label, a push releases only new prompts.
    expect(await store.prompts.push(files({ ...edited, _tone: 'Rude' }))).toMatchObject({
      labels: [],
      held: [held(1, /includes _tone@2.*rolled version 2 back/, 'fresh')],
    });
    for (const options of [RELEASE, { rollout: true }]) {
      const result = await store.prompts.push(files({ ...edited, _tone: 'Rude' }), options);
      expect(result.held.map(({ name }) => name)).toEqual(['grader', '_footer', '_tone', 'fresh']);
    }
    expect([await live(store), await live(store, 'fresh'), await live(store, 'other')]).toEqual([1, undefined, 2]);

    const mended = await store.prompts.push(files(edited), RELEASE);
    expect(mended).toMatchObject({ held: [], labels: [{ name: 'grader' }, { name: 'fresh' }] });
  });

  it('holds back all of a release that was undone, its agents too', async () => {
    const store = await open();
    await store.prompts.push({ ...files({ grader: 'One' }), agents: [{ name: 'judge', description: 'One' }] });
    const batch = { ...files({ grader: 'Two', fresh: 'New' }), agents: [{ name: 'judge', description: 'Two' }] };
    await store.prompts.rollbackRelease((await store.prompts.push(batch, RELEASE)).release);
    const again = await store.prompts.push(batch, RELEASE);
    expect([again.release, again.held.map(({ name }) => name)]).toEqual([null, ['judge', 'grader', 'fresh']]);
  });

  it('stops the rollouts of a release that is undone', async () => {
    const { store, pushed } = await withCanary();
    await store.prompts.rollbackRelease(pushed.release);
    expect([await live(store), (await store.rollouts.status('grader')).state]).toEqual([1, 'stopped']);
  });
});
