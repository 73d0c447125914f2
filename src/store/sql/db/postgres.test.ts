import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { eventually } from '../../../../test/support/eventually.js';
import { executeOnPostgres as execute, hasPostgres, startPostgres } from '../../../../test/support/postgres.js';
import { openStore, type StoreOptions } from '../../index.js';

const insert = (id: string, table = 'prompt_templates') =>
  `INSERT INTO ${table} (prompt_template_id, system_prompt) VALUES ('${id}', 'Hi')`;

async function open(url: string, options?: StoreOptions) {
  const store = await openStore(url, options);
  onTestFinished(() => store.close());
  return store;
}

describe.skipIf(!hasPostgres({ own: true }))('on a Postgres server of its own', () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.remove());

  it('reports an outage once, and catches up after a restart', async () => {
    const [onError, listener] = [vi.fn(), vi.fn()];
    const store = await open(server.url, { onError });
    store.catalog.watch(listener);
    await eventually(() => expect(listener).toHaveBeenCalled());
    await server.stop();
    await expect(store.prompts.list()).rejects.toMatchObject({ code: 'store_unreachable', retryable: true });
    listener.mockClear();
    await server.start();
    await vi.waitFor(() => expect(listener).toHaveBeenCalled(), { timeout: 4000 });
    expect(onError).toHaveBeenCalledOnce();
    expect(await store.prompts.save({ name: 'after', template: 'Hi' })).toMatchObject({ version: 1 });
  });

  it('checks now and then without a notification', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const listener = vi.fn();
    (await open(server.url)).catalog.watch(listener);
    while (listener.mock.calls.length === 0) await sleep(10);
    vi.advanceTimersByTime(5000);
    await eventually(() => expect(listener).toHaveBeenCalledTimes(2));
  });

  it('skips no change when an earlier transaction commits late', async () => {
    const store = await open(server.url);
    const slow = new pg.Client(server.url);
    await slow.connect();
    await slow.query(`BEGIN; ${insert('slow')}`);
    const { revision } = await store.catalog.changes();
    const saving = store.prompts.save({ name: 'quick', template: 'Hi' });
    await sleep(100);
    const during = await store.catalog.changes(revision);
    await slow.query(`${insert('slow too')}; COMMIT`);
    await Promise.all([slow.end(), saving]);
    const after = await store.catalog.changes(during.revision);
    expect([...during.prompts, ...after.prompts].map(({ name }) => name).sort()).toEqual(['quick', 'slow', 'slow too']);
  });

  it('keeps schemas apart, and takes seeds from a role with another search path and no other rights', async () => {
    await execute(server.url, 'CREATE SCHEMA "Team A"; CREATE SCHEMA b; CREATE ROLE seeder');
    const a = await open(`${server.url}?schema=Team%20A`);
    const b = await open(`${server.url}?options=-c%20search_path%3Db,public`);
    const { revision } = await a.catalog.changes();
    await execute(
      server.url,
      `GRANT USAGE ON SCHEMA "Team A" TO seeder; GRANT INSERT ON "Team A".prompt_templates TO seeder;
      SET ROLE seeder; ${insert('seeded', '"Team A".prompt_templates')}`,
    );
    expect((await a.catalog.changes(revision)).prompts).toMatchObject([{ name: 'seeded' }]);
    expect((await b.catalog.changes()).prompts).toEqual([]);
  });

  it('names a schema that does not exist as the cause', async () => {
    await expect(openStore(`${server.url}?schema=missing`)).rejects.toThrow(/no schema/);
  });

  it.each(['hunter2', 'hunter2/x', 'x#hunter2', 'x@hunter2', 'x@127.0.0.1/hunter2', '%hunter2'])(
    'keeps the password %s out of errors',
    async (password) => {
      const error = await openStore(server.url.replace('postgres@', `nobody:${password}@`)).catch((thrown) => thrown);
      expect(error.message).toMatch(/Postgres/);
      expect(inspect(error, { depth: 9 })).not.toContain('hunter2');
    },
  );
});
