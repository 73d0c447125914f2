import { expect, it } from 'vitest';
import { eachStore } from '../../test/support/stores.js';
import type { Store } from './index.js';

const OUTPUT = { type: 'object', properties: { verdict: { type: 'string' } }, required: ['verdict'] };

async function release({ prompts }: Store, name: string, template: string, label?: string) {
  const { version } = await prompts.save({ name, template });
  await prompts.promote(name, version, { label, force: true });
}

async function live({ prompts }: Store, name: string, label = 'production') {
  const { versions, labels } = await prompts.get(name);
  return versions.find(({ version }) => version === labels[label]);
}

eachStore(({ open }) => {
  /** `a` includes the tone, and `b` includes it through the footer. The tone has changed since. */
  async function behind() {
    const store = await open();
    await release(store, '_tone', 'Be kind.');
    await release(store, '_footer', 'Bye. {{> tone}}');
    await store.prompts.save({ name: 'a', template: 'A {{> tone}}', output: OUTPUT, description: 'The first' });
    await release(store, 'b', 'B {{> footer}}');
    await release(store, 'c', 'C');
    await release(store, '_tone', 'Be brief.');
    return store;
  }

  it('updates every prompt that is behind, with nothing else, as one release that can be rolled back', async () => {
    const store = await behind();
    const { prompts } = store;
    await prompts.save({ name: 'a', template: 'Half done {{> tone}}' });
    await release(store, '_footer', 'Farewell. {{> tone}}');
    expect(await prompts.includers('_tone')).toEqual({
      version: 2,
      prompts: [
        { name: '_footer', version: 2, pinned: 2, behind: false, newer: null, held: null },
        { name: 'a', version: 1, pinned: 1, behind: true, newer: 2, held: null },
        { name: 'b', version: 1, pinned: 1, behind: true, newer: null, held: null },
      ],
    });

    expect(await prompts.updateIncluders('_tone', { dryRun: true })).toMatchObject({ release: null, labels: [{}, {}] });
    expect((await prompts.get('a')).versions).toHaveLength(2);

    const { release: id } = await prompts.updateIncluders('_tone');
    const tone = { version: 2, template: 'Be brief.' };
    const a = { version: 3, template: 'A {{> tone}}', output: OUTPUT, description: 'The first', partials: { tone } };
    expect(await live(store, 'a')).toMatchObject(a);
    expect((await live(store, 'b')).partials).toMatchObject({ tone, footer: { template: 'Bye. {{> tone}}' } });
    expect(await prompts.updateIncluders('_tone')).toMatchObject({ release: null, labels: [] });

    await prompts.rollbackRelease(id);
    expect([(await live(store, 'a')).version, (await live(store, 'b')).version]).toEqual([1, 1]);
  });

  it('changes nothing if the safety check refuses, or if anything is not as it was seen', async () => {
    const store = await behind();
    const { prompts } = store;
    await release(store, '_tone', 'Be kind to {{customer}}.');
    expect((await prompts.updateIncluders('_tone', { dryRun: true })).safety.risks.join()).toMatch(/customer/);
    await expect(prompts.updateIncluders('_tone')).rejects.toMatchObject({ code: 'unsafe_promotion' });
    for (const seen of [{ expectedVersion: 2 }, { prompts: [{ name: 'b' }, { name: 'a', version: 7 }] }]) {
      await expect(prompts.updateIncluders('_tone', { ...seen, force: true })).rejects.toMatchObject({
        code: 'conflict',
      });
    }
    expect((await prompts.get('b')).versions).toHaveLength(1);
    const { labels } = await prompts.updateIncluders('_tone', { prompts: [{ name: 'b', version: 1 }], force: true });
    expect(labels).toEqual([{ name: 'b', label: 'production', version: 2, previous: 1 }]);
  });

  it('leaves a rollout running, and production alone for another label', async () => {
    const store = await behind();
    const { prompts, rollouts } = store;
    await prompts.save({ name: 'a', template: 'Other {{> tone}}', output: OUTPUT });
    await rollouts.start('a', { version: 2 });
    expect((await prompts.updateIncluders('_tone')).held).toMatchObject([{ name: 'a' }]);
    expect((await rollouts.status('a')).state).toBe('running');

    await release(store, '_sign', 'Yours.');
    await release(store, '_tone', 'Be bold. {{> sign}}', 'staging');
    await prompts.updateIncluders('_tone', { label: 'staging' });
    expect((await live(store, 'b', 'staging')).partials).toMatchObject({ tone: { version: 3 }, sign: { version: 1 } });
    expect((await live(store, 'b')).partials.tone.version).toBe(2);
  });
});
