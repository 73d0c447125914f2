// A store with too many versions for a process to hold them all.
import { expect, it, vi } from 'vitest';
import { applyChanges, emptyCatalog, heldVersions, liveVersion } from '../src/catalog/index.js';
import { agent, NotFoundError, openCuecard, StoreError } from '../src/index.js';
import { startServer } from '../src/server/index.js';
import { readUpdates } from '../src/store/index.js';
import { fetchUpdates } from '../src/store/remote/updates.js';
import { closing } from './support/closing.js';
import { folderWith } from './support/folder-with.js';
import { eachStore } from './support/stores.js';

const KEY = 'the-admin-key-of-this-test-server';
const PADDING = `INSERT INTO prompt_templates (prompt_template_id, name, version, system_prompt)
  WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1001)
  SELECT 'seed-' || n, 'seeded', n, 'Seed ' || n FROM numbers`;

const history = (name, length) =>
  Array.from({ length }, (_, at) => ({
    version: at + 1,
    prompt: { name, template: `Text ${at + 1}`, model: 'simulated' },
  }));
const held = (cuecard, name = 'grader') => heldVersions(cuecard.catalog, name);
const textOf = async (cuecard, prompt) =>
  (await cuecard.render({ prompt: { id: 'grader', ...prompt } })).messages[0].content;

async function saveGrader({ prompts }) {
  await prompts.push({ imports: history('grader', 9) });
  await prompts.promote('grader', 2);
  await prompts.promote('grader', 4, { label: 'staging' });
}

eachStore(({ freshUrl, open, execute, key }) => {
  async function largeStore() {
    const url = await freshUrl();
    const store = await open(url);
    await saveGrader(store);
    await execute(url, PADDING);
    const start = (options = {}) => closing(openCuecard(url, { key, cacheDir: folderWith(), ...options }));
    return { url, store, start };
  }

  it('holds what is live, labelled, in a rollout or named by an agent, and reads the rest once', async () => {
    const { store, start } = await largeStore();
    await store.rollouts.start('grader', { versions: [5], metric: 'failure' });
    await store.agents.save({ name: 'old', defaultPromptTemplateId: 'seed-7' });

    for (const serverless of [false, true]) {
      const cuecard = await start({ serverless, maxAgeMs: 60_000 });
      expect([held(cuecard), held(cuecard, 'seeded')]).toEqual([
        [2, 4, 5],
        [7, 1001],
      ]);
      const together = [{ version: 'latest' }, { version: 3 }, { version: 'v6' }].map((it) => textOf(cuecard, it));
      expect(await Promise.all(together)).toEqual(['Text 9', 'Text 3', 'Text 6']);
      const byRow = agent({ name: 'in-code', defaultPromptTemplateId: 'seed-8' });
      expect(await cuecard.resolve(byRow)).toMatchObject({ name: 'seeded', version: 8 });

      await cuecard.refresh();
      const reads = vi.spyOn(cuecard.store.catalog, 'changes');
      expect(await textOf(cuecard.forEnvironment('staging'), { version: 3 })).toBe('Text 3');
      await expect(textOf(cuecard, { version: 10 })).rejects.toThrow(NotFoundError);
      expect(reads.mock.calls.flatMap(([, , reader]) => reader.wants)).toEqual([]);
    }
    expect(await textOf(await start({ label: 'latest' }), {})).toBe('Text 9');
  });

  it('keeps what it has read up to date, and starts with what recorded calls named', async () => {
    const { url, store, start } = await largeStore();
    const cuecard = await start();
    expect((await cuecard.run({ prompt: { id: 'grader', version: 3 } }, 'Hi')).prompt.version).toBe(3);
    await cuecard.flush();
    expect(held(await start())).toEqual([2, 3, 4]);

    await store.prompts.promote('grader', 6);
    await execute(url, "UPDATE prompt_templates SET is_active = FALSE WHERE name = 'grader' AND version IN (3, 8, 9)");
    await cuecard.refresh();
    expect(held(cuecard)).toEqual([2, 3, 4, 6, 7, 9]);
    await expect(textOf(cuecard, { version: 3 })).rejects.toThrow(/inactive/);
    expect(await textOf(await start(), { label: 'latest' })).toBe('Text 7');
  });

  it('finds the live version wherever the whole history does', async () => {
    const { url, store, start } = await largeStore();
    await store.prompts.push({ imports: [...history('unreleased', 3), ...history('deleted', 3)] });
    await store.prompts.promote('deleted', 2);
    await execute(
      url,
      `DELETE FROM prompt_templates WHERE name = 'deleted' AND version = 2;
      UPDATE prompt_templates SET is_active = FALSE WHERE name = 'seeded' AND version > 990;
      INSERT INTO prompt_templates (prompt_template_id, version, agent_type, system_prompt)
        VALUES ('first', 1, 'judge', 'One'), ('second', 2, 'judge', 'Two'), ('third', 3, 'judge', 'Three')`,
    );
    const cuecard = await start();
    for (const whole of (await store.catalog.changes()).prompts) {
      const entry = cuecard.catalog.prompts.get(whole.name);
      expect([liveVersion(entry), entry.labels]).toEqual([liveVersion(whole), whole.labels]);
    }
    expect(await textOf(cuecard, { id: 'second' })).toBe('Two');
    expect(await textOf(cuecard, { id: 'first' })).toBe('One');
  });
});

async function largeServer() {
  const server = await closing(startServer({ url: ':memory:', port: 0, adminKey: KEY, logLevel: 'silent' }));
  await saveGrader(server.cuecard);
  await server.cuecard.prompts.push({ imports: history('padding', 1000) });
  return server;
}

it('serves a pinned version through an outage and a restart once it was read, and else says why not', async () => {
  const server = await largeServer();
  const options = { key: KEY, cacheDir: folderWith(), onError() {} };
  const first = await openCuecard(server.url, options);
  await textOf(first, { version: 3 });
  await first.close();
  await server.close();

  const client = await closing(openCuecard(server.url, options));
  expect(await textOf(client, { version: 3 })).toBe('Text 3');
  const error = await textOf(client, { version: 1 }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(StoreError);
  expect(error).toMatchObject({ retryable: true, message: expect.stringMatching(/Version 1 of 'grader'.*label/) });
});

it("gives any version through a server's other routes", async () => {
  const { url } = await largeServer().then(async ({ cuecard }) => {
    const path = `${folderWith()}/cuecard.db`;
    const copy = await closing(openCuecard(path));
    await copy.restore(cuecard.export());
    return closing(startServer({ url: path, port: 0, adminKey: KEY, logLevel: 'silent' }));
  });
  const get = async (path) => (await fetch(url + path, { headers: { authorization: `Bearer ${KEY}` } })).json();
  expect((await get('/api/prompts/pull?label=latest')).items[0]).toMatchObject({ name: 'grader', version: 9 });
  expect((await get('/api/prompts/file?ref=grader@1')).text).toContain('Text 1');
  expect((await get('/v1/models/prompt/grader@6')).id).toBe('prompt/grader@6');
});

it('sends a client only the versions that it lacks', async () => {
  const { store, prompts } = await closing(openCuecard(':memory:'));
  await saveGrader({ prompts });
  let copy = emptyCatalog();
  async function textsSent() {
    let sent = '';
    const send = async (request) => {
      const updates = await readUpdates(store.catalog, request);
      sent += JSON.stringify(updates);
      return updates;
    };
    const reader = { holds: (name) => heldVersions(copy, name), wants: [] };
    copy = applyChanges(copy, await fetchUpdates(send, { since: copy.revision, stamp: copy.stamp, copy, reader }));
    expect(copy.prompts.get('grader')).toEqual(await prompts.get('grader'));
    return sent.match(/Text \d+/g) ?? [];
  }

  expect(await textsSent()).toHaveLength(9);
  await prompts.promote('grader', 7);
  expect(await textsSent()).toEqual([]);
  await prompts.save({ name: 'grader', template: 'Text 10', model: 'simulated' });
  expect(await textsSent()).toEqual(['Text 10']);
  await prompts.deactivate('grader', 3);
  expect(await textsSent()).toEqual(['Text 3']);
});
