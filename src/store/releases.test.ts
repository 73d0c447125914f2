import { expect, it } from 'vitest';
import { eachStore } from '../../test/support/stores.js';
import { liveVersion } from '../catalog/index.js';
import type { Store } from './index.js';

const PRODUCTION = { label: 'production' };

const files = (templates: Record<string, string>) => ({
  prompts: Object.entries(templates).map(([name, template]) => ({ name, template })),
});

async function live(store: Store) {
  const { prompts } = await store.catalog.changes();
  return Object.fromEntries(prompts.map((entry) => [entry.name, liveVersion(entry)?.template]));
}

eachStore(({ open }) => {
  it('saves and releases a set, and undoes it whole', async () => {
    const store = await open();
    await store.prompts.push({ ...files({ a: 'A1', b: 'B1' }), agents: [{ name: 'judge', type: 'one' }] });
    const { release, labels } = await store.prompts.push(
      { ...files({ a: 'A2', b: 'B1', c: 'C1' }), agents: [{ name: 'judge', type: 'two' }, { name: 'new' }] },
      { ...PRODUCTION, note: 'Merge 12' },
    );
    expect(labels).toEqual([
      { name: 'a', label: 'production', version: 2, previous: 1 },
      { name: 'c', label: 'production', version: 1, previous: null },
    ]);
    expect((await store.prompts.log({ release })).items.map(({ note }) => note)).toEqual(Array(6).fill('Merge 12'));

    const undone = await store.prompts.rollbackRelease(release);
    expect(await live(store)).toEqual({ a: 'A1', b: 'B1', c: undefined });
    expect((await store.agents.list()).items).toEqual([{ id: 'judge', name: 'judge', type: 'one' }]);
    expect(await store.prompts.rollbackRelease(release)).toMatchObject({ release: null, labels: [], agents: [] });

    await store.prompts.rollbackRelease(undone.release);
    expect(await live(store)).toEqual({ a: 'A2', b: 'B1', c: 'C1' });
    expect(await store.prompts.rollback('a')).toMatchObject({ version: 1 });
  });

  it('does not silently undo a later release', async () => {
    const store = await open();
    await store.prompts.push(files({ a: 'A1' }));
    const { release } = await store.prompts.push(files({ a: 'A2' }), PRODUCTION);
    await store.prompts.push(files({ a: 'A3' }), PRODUCTION);
    await expect(store.prompts.rollbackRelease(release)).rejects.toThrow(/changed again: a@production/);
    await store.prompts.rollbackRelease(release, { force: true });
    expect(await live(store)).toEqual({ a: 'A1' });
    await expect(store.prompts.rollbackRelease('rel_0')).rejects.toMatchObject({ code: 'release_not_found' });
  });

  it('changes nothing when one prompt is bad or unsafe, in a dry run, or when repeated', async () => {
    const store = await open();
    await store.prompts.push(files({ a: 'A1', b: 'B1' }));
    const before = [await store.catalog.changes(), await store.prompts.log()];
    await expect(store.prompts.push(files({ a: 'A2', b: '{{#if x}}' }))).rejects.toThrow(/^"b": /);
    await expect(store.prompts.push(files({ a: 'A2', b: '{{> gone}}' }))).rejects.toThrow(/^"b": /);
    await expect(store.prompts.push(files({ a: 'A2', b: '{{x}}' }), PRODUCTION)).rejects.toMatchObject({
      code: 'unsafe_promotion',
    });
    await expect(
      store.prompts.push({
        prompts: [
          { name: 'a', template: '1' },
          { name: 'a', template: '2' },
        ],
      }),
    ).rejects.toThrow(/twice/);
    expect(await store.prompts.push(files({ a: 'A2' }), { ...PRODUCTION, dryRun: true, prune: true })).toMatchObject({
      release: null,
      prompts: [{ name: 'a', version: 2, created: true }],
      labels: [
        { name: 'a', version: 2 },
        { name: 'b', version: null },
      ],
      pruned: ['b'],
    });
    expect(await store.prompts.push(files({ a: 'A1', b: 'B1' }), PRODUCTION)).toMatchObject({
      release: null,
      labels: [],
    });
    expect([await store.catalog.changes(), await store.prompts.log()]).toEqual(before);
  });

  it('changes nothing live without release', async () => {
    const store = await open();
    const batch = { ...files({ a: 'A1' }), agents: [{ name: 'judge' }] };
    const result = await store.prompts.push(batch, { release: false, label: 'staging' });
    expect(result).toMatchObject({ agents: [{ change: 'created' }], labels: [{ label: 'staging' }] });
    expect((await store.prompts.push(batch, { release: false })).agents).toMatchObject([{ change: 'held' }]);
    expect(await live(store)).toEqual({ a: undefined });
    expect((await store.agents.list()).items).toEqual([]);
    await expect(store.prompts.push(batch, { release: false, ...PRODUCTION })).rejects.toThrow(
      /cannot move production/,
    );
    await expect(store.prompts.push(batch, { release: false, prune: true })).rejects.toThrow(/cannot prune/);
  });

  it('pins the partials of the same batch, in any order', async () => {
    const { prompts } = await open();
    await prompts.push(files({ a: '{{> tone}}', _tone: 'Kind' }));
    await prompts.push(files({ a: '{{> tone}}', _tone: 'Terse' }));
    expect((await prompts.get('a')).versions.map(({ partials }) => partials.tone)).toEqual([
      { name: '_tone', version: 1, template: 'Kind' },
      { name: '_tone', version: 2, template: 'Terse' },
    ]);
  });

  it('prunes only what the same files pushed, and brings it back', async () => {
    const store = await open();
    await store.prompts.save({ name: 'console', template: 'Mine' });
    await store.prompts.push(files({ theirs: 'Theirs' }), { source: 'other repository' });
    await store.prompts.push(files({ a: 'A1', b: 'B1' }), { label: 'production' });
    await store.prompts.push(files({ a: 'A1', b: 'B1' }), { label: 'staging' });
    const all = await live(store);

    await store.prompts.push(files({ a: 'A1' }), { label: 'staging', prune: true });
    expect((await store.prompts.get('b')).labels).toEqual({ production: 1 });

    const { release, pruned } = await store.prompts.push(files({ a: 'A1' }), { prune: true });
    expect(pruned).toEqual(['b']);
    expect(await live(store)).toEqual({ ...all, b: undefined });
    expect((await store.prompts.list({ search: 'b' })).items).toMatchObject([{ retired: true, live: null }]);
    await store.prompts.rollbackRelease(release);
    expect(await store.prompts.get('b')).toMatchObject({ labels: { production: 1 }, versions: [{ active: true }] });

    await store.prompts.push(files({ a: 'A1' }), { prune: true });
    await store.prompts.push(files({ a: 'A1', b: 'B1' }));
    expect(await store.prompts.get('b')).toMatchObject({ labels: { production: 1 }, versions: [{ active: true }] });
    await expect(store.prompts.push({ prompts: [] }, { prune: true })).rejects.toThrow(/no prompts/);
  });

  it('does not release a version that was deactivated on purpose', async () => {
    const { prompts } = await open();
    await prompts.push(files({ a: 'Harmful' }), { release: false });
    await prompts.deactivate('a', 1);
    await expect(prompts.push(files({ a: 'Harmful' }), PRODUCTION)).rejects.toThrow(/a@1 is inactive/);
  });

  it('imports versions with their numbers and labels, once', async () => {
    const store = await open();
    const imports = [
      { prompt: { name: 'a', template: 'Seven' }, version: 7, labels: ['staging'] },
      {
        prompt: { name: 'a', template: 'Three' },
        version: 3,
        labels: ['production'],
        createdAt: '2024-05-01T00:00:00Z',
      },
      { prompt: { name: 'unreleased', template: 'U' }, version: 1, labels: [] },
      { prompt: { name: 'plain', template: 'Five' }, version: 5 },
      { prompt: { name: 'plain', template: 'Two' }, version: 2 },
    ];
    await store.prompts.push({ imports });
    expect(await live(store)).toEqual({ a: 'Three', unreleased: undefined, plain: 'Five' });
    expect((await store.prompts.get('a')).versions).toMatchObject([
      { version: 3, createdAt: '2024-05-01T00:00:00.000Z' },
      { version: 7 },
    ]);

    await store.prompts.promote('a', 7);
    const before = await store.catalog.changes();
    await store.prompts.push({ imports });
    expect(await store.catalog.changes()).toEqual(before);
    expect(await store.prompts.save({ name: 'a', template: 'Next' })).toMatchObject({ version: 8 });
    const clash = [{ prompt: { name: 'a', template: 'Other' }, version: 3 }];
    await expect(store.prompts.push({ imports: clash })).rejects.toMatchObject({ code: 'version_exists' });
  });

  it('pushes more prompts than one statement holds', async () => {
    const store = await open();
    const batch = (text: string) => ({
      prompts: Array.from({ length: 1100 }, (_, n) => ({ name: `p${n}`, template: text })),
    });
    await store.prompts.push(batch('One'));
    const { release } = await store.prompts.push(batch('Two'), PRODUCTION);
    expect(Object.values(await live(store))).toEqual(Array(1100).fill('Two'));
    await store.prompts.rollbackRelease(release);
    expect(Object.values(await live(store))).toEqual(Array(1100).fill('One'));
  });
});
