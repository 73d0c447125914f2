import { expect, it, vi } from 'vitest';
import { eventually } from '../../test/support/eventually.js';
import { eachStore } from '../../test/support/stores.js';
import { liveVersion } from '../catalog/index.js';
import type { Store } from './index.js';

const live = async (store: Store, name = 'grader') => liveVersion(await store.prompts.get(name))?.version;

async function saveVersions(store: Store, count: number, name = 'grader') {
  for (let n = 1; n <= count; n++) await store.prompts.save({ name, template: `Text ${n}` });
}

eachStore(({ kind, open, freshUrl }) => {
  /** A server signs every change with the key's name, whoever the caller says it is. */
  const signed = (actor) => (kind === 'remote' ? 'admin' : actor);

  it('opens empty', async () => {
    const { catalog } = await open();
    expect(await catalog.changes()).toMatchObject({ complete: true, prompts: [], agents: [] });
  });

  it('reads back every field with its key order, and saving that again makes no version', async () => {
    const { prompts } = await open();
    const output = { type: 'object', properties: { reasoning: { type: 'string' }, ok: { type: 'boolean' } } };
    const { created, ...saved } = await prompts.save(
      {
        name: 'grader',
        template: '{{role "system"}}Grade {{subject}} 🙂\r\n{{history}}',
        examples: [{ input: { zebra: 1, a: '\\u0000' }, output: { reasoning: 'Fine.', ok: true } }],
        variables: { subject: 'the reply' },
        output,
        model: 'openai/gpt-5.6',
        settings: { temperature: 0 },
        bind: { agentType: 'evaluator', domain: 'support' },
      },
      { actor: 'ci', note: 'First rubric' },
    );
    const [read] = (await prompts.get('grader')).versions;
    expect(created).toBe(true);
    expect(read).toStrictEqual(saved);
    expect(read).toMatchObject({
      id: 'grader@1',
      active: true,
      draft: true,
      createdBy: signed('ci'),
      note: 'First rubric',
    });
    expect(JSON.stringify(read.output)).toBe(JSON.stringify(output));
    expect(Object.keys(read.examples[0].input)).toEqual(['zebra', 'a']);
    expect(await prompts.save({ ...saved, created })).toMatchObject({ version: 1, created: false });
    expect(await prompts.save(read)).toMatchObject({ version: 1, created: false });
  });

  it('keeps a template of 1 MB', async () => {
    const { prompts } = await open();
    const template = 'é'.repeat(500_000);
    await prompts.save({ name: 'long', template });
    expect((await prompts.get('long')).versions[0].template).toBe(template);
  });

  it('releases only a first version, and only for a saver who may', async () => {
    const store = await open();
    await saveVersions(store, 2);
    await store.prompts.save({ name: 'draft', template: 'Hi' }, { release: false });
    await store.prompts.save({ name: 'draft', template: 'Hello' });
    expect([await live(store), await live(store, 'draft')]).toEqual([1, undefined]);
  });

  it('gives concurrent saves distinct numbers', async () => {
    const url = await freshUrl();
    const stores = await Promise.all([open(url), open(url), open(url)]);
    const saves = Array.from({ length: 30 }, (_, n) => stores[n % 3].prompts.save({ name: 'p', template: `T${n}` }));
    const numbers = (await Promise.all(saves)).map(({ version }) => version);
    expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: 30 }, (_, n) => n + 1));
  });

  it('lets one of two editors win when both expect the same version', async () => {
    const store = await open();
    await store.prompts.save({ name: 'grader', template: 'A' }, { expectedVersion: 0 });
    const results = await Promise.allSettled(
      ['B', 'C'].map((template) => store.prompts.save({ name: 'grader', template }, { expectedVersion: 1 })),
    );
    expect(results.map((result) => result.reason?.code).sort()).toEqual(['conflict', undefined]);
    await expect(store.prompts.promote('grader', 2, { expectedVersion: 2 })).rejects.toMatchObject({
      code: 'conflict',
    });
    await store.prompts.promote('grader', 2, { expectedVersion: 1 });
    await expect(store.prompts.rollback('grader', { expectedVersion: 1 })).rejects.toMatchObject({ code: 'conflict' });
  });

  it.each(['team/a b', 'a%2Fb', '评分 ü', 'it\'s "x"; --', '__proto__', '50%_?#'])(
    'round-trips the name %s',
    async (name) => {
      const store = await open();
      await saveVersions(store, 2, name);
      await store.prompts.promote(name, 'v2', { label: '__proto__' });
      await store.prompts.promote(name, 'latest');
      await store.prompts.rollback(name);
      expect(Object.entries((await store.prompts.get(name)).labels)).toEqual([
        ['__proto__', 2],
        ['production', 1],
      ]);
      expect((await store.prompts.list({ search: name })).items).toMatchObject([{ name, live: 1 }]);
      expect((await store.prompts.log({ name })).items).toHaveLength(6);
    },
  );

  it('rolls back through what was live, further each time, skipping inactive versions', async () => {
    const store = await open();
    await saveVersions(store, 5);
    for (const version of [4, 2, 3, 5]) await store.prompts.promote('grader', version);
    await store.prompts.deactivate('grader', 2);
    const steps = [];
    for (let n = 0; n < 4; n++) {
      const preview = await store.prompts.previewRollback('grader');
      const move = await store.prompts.rollback('grader');
      expect(preview).toEqual({ ...move, endsRollout: false });
      steps.push(move.version);
    }
    expect(steps).toEqual([3, 4, 1, null]);
    await expect(store.prompts.rollback('grader')).rejects.toMatchObject({ code: 'label_not_found' });

    for (const version of [1, 3]) await store.prompts.promote('grader', version);
    await store.prompts.deactivate('grader', 1);
    await expect(store.prompts.rollback('grader')).rejects.toMatchObject({ code: 'nothing_to_roll_back' });
  });

  it('never leaves a label on an inactive version, even in a race', async () => {
    const url = await freshUrl();
    const [a, b] = [await open(url), await open(url)];
    await saveVersions(a, 8);
    await expect(a.prompts.deactivate('grader', 1)).rejects.toMatchObject({ code: 'version_in_use' });
    for (let version = 2; version <= 8; version++) {
      const race = await Promise.allSettled([
        a.prompts.promote('grader', version),
        b.prompts.deactivate('grader', version),
      ]);
      expect(race.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
      expect(liveVersion(await a.prompts.get('grader')).active).toBe(true);
    }
  });

  it('refuses an unsafe promotion, logs a forced one, and never blocks a rollback', async () => {
    const { prompts } = await open();
    await prompts.save({ name: 'grader', template: 'Grade {{old}}.' });
    await prompts.save({ name: 'grader', template: 'Grade {{rubric}}.' });
    expect(await prompts.previewPromotion('grader', 2)).toMatchObject({
      previous: 1,
      risks: [expect.stringContaining('rubric')],
    });
    await expect(prompts.promote('grader', 2)).rejects.toMatchObject({ code: 'unsafe_promotion' });
    await prompts.promote('grader', 2, { label: 'staging' });
    await prompts.promote('grader', 2, { force: true, actor: 'on-call', note: 'Callers are updated' });
    expect((await prompts.log({ limit: 1 })).items).toMatchObject([
      {
        action: 'promote',
        version: 2,
        previous: 1,
        forced: true,
        actor: signed('on-call'),
        detail: { risks: [expect.any(String)] },
      },
    ]);
    expect(await prompts.rollback('grader')).toMatchObject({ version: 1, previous: 2 });
  });

  it('ends a rollout when production is moved by hand, and protects its versions until then', async () => {
    const store = await open();
    await saveVersions(store, 3);
    const start = (version: number) => store.rollouts.start('grader', { version, share: 0.5, metric: 'correct' });
    const running = async () => (await store.prompts.get('grader')).rollout !== undefined;
    await start(2);
    await expect(store.prompts.deactivate('grader', 2)).rejects.toMatchObject({ code: 'version_in_use' });
    await store.prompts.promote('grader', 3, { label: 'staging' });
    expect(await running()).toBe(true);
    expect(await store.prompts.rollback('grader')).toMatchObject({ version: 1 });
    expect(await running()).toBe(false);
    await start(2);
    await store.prompts.promote('grader', 3);
    expect(await running()).toBe(false);
  });

  it('pins the live version of each partial, nested ones too', async () => {
    const { prompts } = await open();
    await prompts.save({ name: '_sign', template: 'Bye.' });
    await prompts.save({ name: '_tone', template: 'Be kind. {{> sign}}' });
    await prompts.save({ name: '_tone', template: 'Be terse.' });
    const draft = { name: 'grader', template: '{{> tone}}' };
    expect((await prompts.save(draft)).partials).toMatchObject({ tone: { version: 1 }, sign: { template: 'Bye.' } });
    await prompts.promote('_tone', 2);
    expect((await prompts.get('grader')).versions[0].partials.tone.version).toBe(1);
    expect((await prompts.save(draft)).partials).toEqual({
      tone: { name: '_tone', version: 2, template: 'Be terse.' },
    });
  });

  it('tells another reader of saves, label moves, label removals and agents, and of nothing else', async () => {
    const url = await freshUrl();
    const [writer, reader] = [await open(url), await open(url)];
    await saveVersions(writer, 1, 'other');
    await saveVersions(writer, 2);
    let { revision } = await reader.catalog.changes();
    const listener = vi.fn();
    reader.catalog.watch(listener);
    await eventually(() => expect(listener).toHaveBeenCalled());
    async function seen(change: () => Promise<unknown>) {
      listener.mockClear();
      await change();
      await vi.waitFor(() => expect(listener).toHaveBeenCalled(), { timeout: 3000 });
      const changes = await reader.catalog.changes(revision);
      revision = changes.revision;
      return changes;
    }
    const labelled = await seen(() => writer.prompts.promote('grader', 2, { label: 'staging' }));
    expect(labelled.prompts).toMatchObject([{ name: 'grader', labels: { staging: 2 } }]);
    expect((await seen(() => writer.prompts.removeLabel('grader', 'staging'))).prompts[0].labels).toEqual({
      production: 1,
    });
    expect(await seen(() => writer.agents.save({ name: 'a' }))).toMatchObject({ prompts: [], agents: [{ id: 'a' }] });
    expect(await seen(() => writer.agents.remove('a'))).toMatchObject({ agents: [], removedAgents: ['a'] });
    expect(await reader.catalog.changes(revision + 100)).toMatchObject({ complete: true });
  });

  it('searches, folds folders and pages', async () => {
    const { prompts } = await open();
    const names = ['Émile', 'sales/pitch', 'support/en/Reply', 'support/fr/reply', 'support/triage', 'supporter'];
    await prompts.push({ prompts: names.map((name) => ({ name, template: 'Hi' })) });
    const found = async (query) => (await prompts.list(query)).items.map(({ name }) => name);
    expect(await found({ search: 'REPLY support' })).toEqual(['support/en/Reply', 'support/fr/reply']);
    expect(await found({ search: 'émi' })).toEqual(['Émile']);
    expect(await found({ search: '%' })).toEqual([]);
    const first = await prompts.list({ folder: 'support', limit: 2 });
    expect(first).toMatchObject({
      total: 3,
      folders: [
        { path: 'support/en', count: 1 },
        { path: 'support/fr', count: 1 },
      ],
    });
    expect(await prompts.list({ folder: 'support', cursor: first.next })).toMatchObject({
      items: [{ name: 'support/triage' }],
      next: null,
    });

    const page = await prompts.log({ limit: 7 });
    const rest = await prompts.log({ cursor: page.next });
    expect(new Set([...page.items, ...rest.items].map(({ id }) => id)).size).toBe(12);
    expect(rest.next).toBeNull();
  });

  it('lets one person ask for a release and another decide', async () => {
    const store = await open();
    const { prompts } = store;
    await saveVersions(store, 3);
    const request = await prompts.requestRelease('grader', 2, { actor: 'editor', note: 'Clearer' });
    const other = await prompts.requestRelease('grader', 3);
    expect(await prompts.requestRelease('grader', 2)).toEqual(request);
    expect(await live(store)).toBe(1);
    expect(await prompts.approveRelease(request.id, { actor: 'admin' })).toMatchObject({
      state: 'approved',
      requestedBy: signed('editor'),
      decidedBy: 'admin',
    });
    expect((await prompts.releaseRequests({ state: 'open' })).items).toEqual([other]);
    expect(await prompts.declineRelease(other.id, { note: 'Too long' })).toMatchObject({
      state: 'declined',
      decisionNote: 'Too long',
    });
    await expect(prompts.approveRelease(other.id)).rejects.toThrow(/already declined/);
    expect(await live(store)).toBe(2);
  });

  it('stores agents, keeping the order of their schemas', async () => {
    const { agents, prompts } = await open();
    const output = { type: 'object', properties: { reasoning: { type: 'string' }, ok: { type: 'boolean' } } };
    await agents.save({ id: 'a', name: 'A', type: 'evaluator', output });
    await agents.save({ id: 'a', name: 'A', type: 'evaluator', output });
    expect(JSON.stringify((await agents.get('a')).output)).toBe(JSON.stringify(output));
    await agents.save({ id: 'a', name: 'Renamed' });
    await agents.save({ name: 'b' });
    expect(await agents.list({ limit: 1 })).toEqual({ items: [{ id: 'a', name: 'Renamed' }], next: 'a' });
    await agents.remove('a');
    await expect(agents.get('a')).rejects.toMatchObject({ code: 'agent_not_found' });
    expect((await prompts.log({ agent: 'a' })).items.map(({ action }) => action)).toEqual([
      'remove-agent',
      'save-agent',
      'save-agent',
    ]);
  });

  it('names what is wrong with an argument, and changes nothing', async () => {
    const store = await open();
    const { prompts } = store;
    await saveVersions(store, 2);
    const { revision } = await store.catalog.changes();
    const calls = [
      [() => prompts.save({ name: 'a@b', template: 'x' }), /"@"/],
      [() => prompts.save({ name: 'a', template: 'x\0' }), /NUL/],
      [() => prompts.save({ name: 'a', template: 'x' }, { note: 'x\0' }), /note holds a NUL/],
      [() => prompts.save(null), /object/],
      [() => prompts.promote('grader', 2, { lable: 'staging' }), /"lable"/],
      [() => prompts.promote('grader', 2, 'staging'), /must be an object/],
      [() => prompts.promote('grader', 2, { label: 'v3' }), /look like a version/],
      [() => prompts.promote('grader', 2, { force: 'false' }), /true or false/],
      [() => prompts.promote('grader', 9), /no version 9/],
      [() => prompts.promote('missing', 1), /no prompt "missing"/],
      [() => prompts.removeLabel('grader', 'constructor'), /no constructor version/],
      [() => prompts.log({ cursor: 'abc' }), /cursor/],
      [() => prompts.list({ limit: 0 }), /limit/],
    ];
    for (const [call, message] of calls)
      await expect(call()).rejects.toMatchObject({ fault: 'caller', message: expect.stringMatching(message) });
    expect((await store.catalog.changes()).revision).toBe(revision);
  });

  it('finishes a write that began before close, and refuses one after', async () => {
    const url = await freshUrl();
    const store = await open(url);
    const saving = store.prompts.save({ name: 'grader', template: 'Hi' });
    await store.close();
    await saving;
    await expect(store.prompts.get('grader')).rejects.toMatchObject({ code: 'store_closed' });
    expect(await live(await open(url))).toBe(1);
  });
});
