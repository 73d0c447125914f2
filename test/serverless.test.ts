import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { assert, describe, expect, it, onTestFinished, vi } from 'vitest';
import { openCuecard, StoreError } from '../src/index.js';
import { openPostgres } from '../src/store/sql/db/postgres.js';
import { openForTest } from './support/engines.js';
import { faultyNetwork } from './support/faulty-network.js';
import { eachStore } from './support/stores.js';

const SUPPORT = { prompt: { id: 'support' } };

eachStore(({ kind, freshUrl, open, execute, key }) => {
  /** A store where version 2 is live, and an operator's own connection to it. */
  async function released() {
    const url = await freshUrl();
    const operator = await open(url);
    for (const template of ['Be kind.', 'Be rude.']) await operator.prompts.save({ name: 'support', template });
    await operator.prompts.promote('support', 2);
    return { url, operator };
  }

  const serverless = (url, options = {}) => openForTest(url, { key, serverless: true, model: 'simulated', ...options });

  async function startFunction(url) {
    const home = mkdtempSync(join(tmpdir(), 'cuecard-'));
    const env = { CUECARD_URL: url, CUECARD_KEY: key, HOME: home, TMPDIR: home };
    const child = fork(new URL('fixtures/serverless-function.js', import.meta.url), { cwd: home, env, execArgv: [] });
    onTestFinished(() => {
      child.kill('SIGKILL');
      rmSync(home, { recursive: true });
    });
    const ended = new AbortController();
    child.on('exit', () => ended.abort());
    const answer = async () => (await once(child, 'message', { signal: ended.signal }))[0];
    await answer();
    return { child, home, request: () => child.send('request') && answer() };
  }

  describe('a serverless process', () => {
    it.each(kind === 'sqlite' ? ['none'] : ['none', 'reset', 'forget'])(
      'serves a rollback at its first call after a freeze (network fault: %s)',
      async (fault) => {
        const { url, operator } = await released();
        const network = fault === 'none' ? undefined : await faultyNetwork(url);
        const { child, request } = await startFunction(network?.url ?? url);
        expect((await request()).version).toBe(2);

        child.kill('SIGSTOP');
        await operator.prompts.rollback('support');
        network?.[fault]();
        await sleep(250);
        // The request is waiting before the process can learn anything else.
        const first = request();
        child.kill('SIGCONT');

        expect(await first).toMatchObject({ version: 1, errors: [] });
        expect((await operator.runs.list()).items.map(({ prompt }) => prompt.version)).toEqual([1, 2]);
      },
    );

    it('leaves no timer, listener or file', async () => {
      const { url } = await released();
      const { home, request } = await startFunction(url);
      await request();
      await sleep(250);

      expect(await request()).toEqual({ version: 2, timers: 0, listeners: 0, errors: [] });
      expect(readdirSync(home)).toEqual([]);
      if (kind !== 'postgres') return;
      const sessions = await execute(url, 'select query from pg_stat_activity where datname = current_database()');
      expect(sessions.filter(({ query }) => /^listen/i.test(query))).toEqual([]);
    });
  });

  describe('a serverless engine', () => {
    it('looks at the store once for calls that come together, and not again while that is fresh', async () => {
      const cuecard = await serverless((await released()).url, { maxAgeMs: 60_000 });
      const changes = vi.spyOn(cuecard.store.catalog, 'changes');
      await cuecard.resolve(SUPPORT);
      expect(changes).toHaveBeenCalledTimes(0);

      vi.setSystemTime(Date.now() + 60_000);
      onTestFinished(() => void vi.useRealTimers());
      await Promise.all([cuecard.resolve(SUPPORT), cuecard.resolve(SUPPORT)]);
      expect(changes).toHaveBeenCalledTimes(1);
    });

    it("hands a write to the call's own waitUntil, before the call returns", async () => {
      const { url, operator } = await released();
      const [shared, own] = [vi.fn(), vi.fn()];
      const cuecard = await serverless(url, { waitUntil: shared });
      const run = await cuecard.run(SUPPORT, 'Hi', { waitUntil: own });
      await own.mock.calls[0][0];
      expect([shared.mock.calls.length, own.mock.calls.length]).toEqual([0, 1]);

      await cuecard.feedback(run.id, { solved: 1 });
      await shared.mock.calls[0][0];
      expect((await operator.runs.get(run.id)).feedback).toEqual({ solved: 1 });
    });

    it('tries a failed write again within the work that it hands over', async () => {
      const { url, operator } = await released();
      const waitUntil = vi.fn();
      const cuecard = await serverless(url, { waitUntil, onError: () => {} });
      vi.spyOn(cuecard.store.handlers.runs, 'write').mockRejectedValueOnce(
        new StoreError('Failing over.', { retryable: true }),
      );
      const run = await cuecard.run(SUPPORT, 'Hi');
      await waitUntil.mock.calls[0][0];
      expect((await operator.runs.get(run.id)).id).toBe(run.id);
    });

    it.runIf(kind === 'postgres')('cannot hold up a rollback by going quiet inside a transaction', async () => {
      const { url, operator } = await released();
      const backend = openPostgres(url, { serverless: true });
      const frozen = await backend.connect('write');
      await frozen.execute('select from cuecard_revision for update');
      await operator.prompts.rollback('support');

      await expect(frozen.execute('commit')).rejects.toMatchObject({ retryable: true });
      frozen.release();
      await backend.close();
    });

    it('rolls a harmful version back within the work that it hands over', async () => {
      const { url, operator } = await released();
      await operator.prompts.rollback('support');
      await operator.rollouts.start('support', { version: 2, share: 0.5, metric: 'solved', feedbackWindow: 0 });
      const cuecard = await serverless(url);
      const work = [];
      const waitUntil = (promise) => work.push(promise);
      const serve = async (unit) => {
        const run = await cuecard.run(SUPPORT, 'Hi', { unit: `user-${unit}`, waitUntil });
        await cuecard.feedback(run.id, { solved: run.prompt.version === 1 }, { waitUntil });
      };
      await Promise.all(Array.from({ length: 400 }, (_, unit) => serve(unit)));
      await Promise.all(work);

      expect((await operator.rollouts.status('support')).state).toBe('rolled-back');
    });

    it.each([
      ['there is no waitUntil', undefined],
      ['waitUntil throws', () => assert.fail('Called outside a request.')],
    ])('waits for its write when %s', async (_, waitUntil) => {
      const { url, operator } = await released();
      const cuecard = await serverless(url, { waitUntil, onError: () => {} });
      const run = await cuecard.run(SUPPORT, 'Hi');
      expect((await operator.runs.get(run.id)).id).toBe(run.id);
    });

    it.skipIf(kind === 'sqlite')('serves on while the store hangs, and loses nothing', async () => {
      const { url, operator } = await released();
      const network = await faultyNetwork(url);
      const errors = [];
      const options = { key, serverless: true, model: 'simulated', maxAgeMs: 0, waitUntil: () => {} };
      const cuecard = await openCuecard(network.url, { ...options, onError: ({ code }) => errors.push(code) });
      network.hangs = true;
      network.forget();

      expect((await cuecard.run(SUPPORT, 'Hi')).prompt.version).toBe(2);
      expect(errors).toEqual(['catalog_stale']);
      // The next call does not wait at all: it is over before any timer could fire.
      expect(await Promise.race([cuecard.run(SUPPORT, 'Hi'), sleep(0)])).toMatchObject({ prompt: { version: 2 } });

      network.hangs = false;
      network.reset();
      await cuecard.close();
      expect((await operator.runs.list()).items).toHaveLength(2);
    });
  });
});
