import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runIdAt, runRecord } from '../../test/support/runs.js';
import { eachSqlStore, eachStore } from '../../test/support/stores.js';

const HOUR = 3_600_000;
const write = (store, runs, feedback = []) => store.runs.write({ runs, feedback });
const score = (run, value, createdAt = Date.now()) => ({ runId: run.id, metric: 'correct', value, createdAt });
const firstVersion = async (store) => (await store.runs.stats('grader')).versions[0];

async function allIds(store, query) {
  const ids = [];
  let cursor: string | undefined;
  do {
    const page = await store.runs.list({ ...query, cursor, content: false });
    ids.push(...page.items.map(({ id }) => id));
    cursor = page.next ?? undefined;
  } while (cursor);
  return ids;
}

eachStore(({ open, freshUrl }) => {
  describe('writing runs', () => {
    it('gives back every field, with keys in their order', async () => {
      const store = await open();
      const run = runRecord({
        sessionId: 's',
        unit: 'u',
        rollout: { id: 'r', epoch: 1, arm: 2, unit: 'u' },
        fallbacks: ['a/first', 'b/second'],
        simulated: true,
        cost: 0.000123,
        latencyMs: 12.5,
        outcome: 'failed',
        repairs: [{ kind: 'fence', path: '' }],
        retryCount: 2,
        confidence: 0.4,
        confidenceSource: 'field',
        hallucinationRisk: 1,
        specifics: 3,
        manualReviewRequired: true,
        reviewReasons: ['failed'],
        error: { code: 'invalid_output', fault: 'model', message: 'No.' },
        content: {
          input: null,
          messages: [{ role: 'user', content: 'Hi 😀' }],
          history: [],
          variables: { path: 'C:\\u0000' },
          output: { zebra: 1, a: 2 },
          attempts: [{ text: '{' }],
          ungrounded: [{ path: 'a', text: '42', kind: 'number' }],
          setup: { instructions: 'Be brief.' },
        },
      });
      const bare = runRecord({ prompt: null, agentId: null, content: null, variableNames: [] });
      expect(await write(store, [run, bare])).toEqual({ rejected: [] });

      const stored = await store.runs.get(run.id);
      expect(stored).toEqual({ ...run, feedback: {}, comments: {}, review: { state: 'pending' }, altered: [] });
      expect(Object.keys(stored.content.output)).toEqual(['zebra', 'a']);
      expect(await store.runs.get(bare.id)).toEqual({ ...bare, feedback: {}, comments: {}, review: null, altered: [] });
      await expect(store.runs.get('nothing')).rejects.toMatchObject({ code: 'run_not_found' });
    });

    it('takes a record from before a field existed, and rejects one with the wrong type in it', async () => {
      const store = await open();
      const [old, wrong] = [runRecord({ fallbacks: undefined }), runRecord({ fallbacks: [7] })];
      expect((await write(store, [old, wrong])).rejected).toMatchObject([{ id: wrong.id }]);
      expect((await store.runs.get(old.id)).fallbacks).toEqual([]);
    });

    it('counts a record once, however often it is sent', async () => {
      const store = await open();
      const runs = Array.from({ length: 150 }, () => runRecord());
      const feedback = runs.map((run) => score(run, 1));
      await write(store, [...runs.slice(0, 99), runs[0]], feedback);
      await write(store, runs, feedback);
      await write(store, runs, feedback);
      expect(await firstVersion(store)).toMatchObject({ runs: 150, feedback: { correct: { n: 150, estimate: 1 } } });
    });

    it('mends what it can, says so, and rejects the rest alone', async () => {
      const store = await open();
      const odd = runRecord({
        unit: 'a\0b',
        sessionId: 's'.repeat(100_000),
        cost: -1,
        error: { code: 'x', fault: 'model', message: 'half \ud83d' },
        content: { input: 'nul \0', variables: { big: 'x'.repeat(2_100_000), small: 1 }, output: { 'k\udc00': 1 } },
      });
      const [badId, badOutcome, good] = [runRecord({ id: 'run-1' }), runRecord({ outcome: 'fine' }), runRecord()];
      const { rejected } = await write(store, [odd, badId, badOutcome, good], [score(good, 2), score(good, 0.5)]);

      expect(rejected).toEqual([
        { id: 'run-1', reason: expect.stringContaining('UUID') },
        { id: badOutcome.id, reason: expect.stringContaining('outcome') },
        { id: good.id, reason: expect.stringContaining('from 0 to 1') },
      ]);
      const stored = await store.runs.get(odd.id);
      expect(stored.altered).toEqual(['session_id', 'unit', 'cost', 'error_message', 'input', 'variables', 'output']);
      expect(stored.content).toMatchObject({ input: 'nul \ufffd', variables: { small: 1 } });
      expect(stored.content.variables.big).toMatch(/2100000 characters in all]$/);
      expect((await store.runs.get(good.id)).feedback).toEqual({ correct: 0.5 });
      expect(await allIds(store, { unit: 'a\0b' })).toEqual([odd.id]);
      expect(await allIds(store, { unit: 'a\ufffdb' })).toEqual([]);
    });

    it('takes feedback before its run, and keeps the latest value', async () => {
      const store = await open();
      const run = runRecord();
      await write(store, [], [score(run, 0.2, 10), score(run, 0.4, 20)]);
      await write(store, [run]);
      expect((await firstVersion(store)).feedback.correct).toMatchObject({ n: 1, estimate: 0.4 });
      await write(store, [], [score(run, 1, 40)]);
      await write(store, [], [score(run, 0, 30)]);
      expect((await store.runs.get(run.id)).feedback).toEqual({ correct: 1 });
      expect((await firstVersion(store)).feedback.correct).toMatchObject({ n: 1, estimate: 1 });
    });

    it('loses and doubles nothing when several writers send overlapping runs and feedback', async () => {
      const url = await freshUrl();
      const stores = [await open(url), await open(url), await open(url)];
      for (let round = 0; round < 8; round++) {
        const runs = Array.from({ length: 70 }, (_, index) => runRecord({ agentId: `agent-${index % 3}` }));
        const feedback = runs.map((run) => score(run, 1));
        await Promise.all([
          write(stores[0], runs.slice(0, 50)),
          write(stores[1], runs.slice(20).reverse()),
          write(stores[2], [], feedback),
        ]);
      }
      expect(await firstVersion(stores[0])).toMatchObject({ runs: 560, feedback: { correct: { n: 560 } } });
    });
  });

  describe('listing runs', () => {
    it('pages through exactly the runs that match any mix of filters, newest first', async () => {
      const store = await open();
      const start = Date.now() - HOUR;
      const values = {
        prompt: fc.constantFrom('a', 'b', 'c'),
        version: fc.integer({ min: 1, max: 3 }),
        agent: fc.constantFrom('x', 'y'),
        outcome: fc.constantFrom('clean', 'failed', 'reasked'),
        source: fc.constantFrom('live', 'eval'),
        unit: fc.constantFrom('u1', 'u2'),
        session: fc.constantFrom('s1', 's2'),
        rollout: fc.constantFrom('r1', 'r2'),
      };
      const facts = fc.sample(fc.record(values), { numRuns: 400, seed: 1 }).map((fact, index) => {
        const flagged = index % 3 === 0;
        const run = runRecord({
          createdAt: start + index,
          name: fact.prompt,
          version: fact.version,
          agentId: fact.agent,
          outcome: fact.outcome,
          source: fact.source,
          unit: fact.unit,
          sessionId: fact.session,
          rollout: { id: fact.rollout, epoch: 0, arm: 1, unit: fact.unit },
          manualReviewRequired: flagged,
        });
        return { ...fact, review: flagged && fact.source === 'live' ? 'pending' : null, run };
      });
      await write(
        store,
        facts.map(({ run }) => run),
      );

      const filters = fc.subarray([...Object.keys(values), 'review'], { maxLength: 3 });
      const queries = fc.tuple(filters, fc.record({ ...values, review: fc.constant('pending') }), fc.nat(150));
      for (const [keys, chosen, edge] of fc.sample(queries, { numRuns: 40, seed: 2 })) {
        const filter = Object.fromEntries(keys.map((key) => [key, chosen[key]]));
        const expected = facts
          .slice(edge, 400 - edge)
          .filter((fact) => keys.every((key) => fact[key] === chosen[key]))
          .map(({ run }) => run.id);
        const query = { ...filter, since: start + edge, until: start + 400 - edge, limit: 30 };
        expect(await allIds(store, query), JSON.stringify(query)).toEqual(expected.reverse());
      }
    });

    it('leaves content out on request, and refuses a filter that it does not know', async () => {
      const store = await open();
      await write(store, [runRecord()]);
      expect((await store.runs.list({ content: false })).items[0].content).toBeNull();
      expect((await store.runs.list()).items[0].content.input).toBe('Thanks, fixed!');
      await expect(store.runs.list({ outcome: 'fail' })).rejects.toThrow(/outcome/);
      await expect(store.runs.list({ cursor: 'x' })).rejects.toThrow(/cursor/);
    });
  });

  describe('reviews', () => {
    it('takes a run off the queue, and lets a second review replace the first', async () => {
      const store = await open();
      const [run, other] = [runRecord({ manualReviewRequired: true }), runRecord({ manualReviewRequired: true })];
      await write(store, [run, other, runRecord({ manualReviewRequired: true, source: 'eval' })]);
      await store.runs.review(run.id, { verdict: 'approved' });
      const { review } = await store.runs.review(run.id, { verdict: 'corrected', correction: { a: 1 }, note: 'Why' });

      expect(review).toMatchObject({ state: 'corrected', correction: { a: 1 }, note: 'Why' });
      expect(await allIds(store, { review: 'pending' })).toEqual([other.id]);
      expect(await allIds(store, { review: 'corrected', prompt: 'grader' })).toEqual([run.id]);
      expect((await firstVersion(store)).approved).toMatchObject({ n: 1, estimate: 0 });
      await expect(store.runs.review(other.id, { verdict: 'corrected' })).rejects.toThrow(/correction/);
      const missing = store.runs.review(runIdAt(1), { verdict: 'approved' });
      await expect(missing).rejects.toMatchObject({ code: 'run_not_found' });
    });
  });

  describe('statistics', () => {
    it('compares versions on every signal, from live runs only', async () => {
      const store = await open();
      const fence = { kind: 'fence', path: '' };
      await write(store, [
        runRecord({ latencyMs: 100, cost: 0.01, confidence: 0.9, confidenceSource: 'field' }),
        runRecord({ latencyMs: 200, outcome: 'repaired', repairs: [fence, fence], hallucinationRisk: 1, specifics: 4 }),
        runRecord({ latencyMs: 300, outcome: 'reasked', retryCount: 1, confidence: 0.5, confidenceSource: 'logprobs' }),
        runRecord({ latencyMs: 400, outcome: 'failed', retryCount: 2, manualReviewRequired: true }),
        runRecord({ outcome: 'failed', error: { code: 'aborted', fault: 'caller', message: 'Aborted.' } }),
        runRecord({ outcome: 'failed', source: 'eval' }),
        runRecord({ outcome: 'failed', source: 'playground' }),
        runRecord({ version: 2 }),
      ]);
      const [first, second] = (await store.runs.stats('grader')).versions;
      expect(first).toMatchObject({
        runs: 4,
        aborted: 1,
        valid: { n: 4, estimate: 0.5, low: expect.closeTo(0.15, 3), high: expect.closeTo(0.85, 3) },
        repaired: { estimate: 0.25 },
        repairKinds: { fence: 1 },
        failure: { estimate: 0.25 },
        retries: { n: 4, estimate: 0.75 },
        latencyMs: { estimate: 250, low: expect.closeTo(44.57, 1), high: expect.closeTo(455.43, 1) },
        inputTokens: { estimate: 100 },
        outputTokens: { estimate: 20 },
        cost: { n: 1, estimate: 0.01 },
        confidence: { field: { estimate: 0.9 }, logprobs: { estimate: 0.5 } },
        ungrounded: { n: 1, estimate: 1 },
        specifics: { estimate: 4 },
        review: { estimate: 0.25 },
      });
      expect(second).toMatchObject({ version: 2, runs: 1, cost: { n: 0, estimate: null } });
      expect((await store.runs.stats('other')).versions).toEqual([]);
    });

    it('covers any range of whole hours exactly', async () => {
      const store = await open();
      const start = Date.UTC(2025, 0, 1);
      const hours = Array.from({ length: 300 }, (_, index) => index * 11);
      await write(
        store,
        hours.map((hour) => runRecord({ createdAt: start + hour * HOUR + 5 })),
      );
      for (const [from, length] of fc.sample(fc.tuple(fc.nat(2000), fc.nat(2500)), { numRuns: 30, seed: 3 })) {
        const range = { since: start + from * HOUR, until: start + (from + length) * HOUR };
        const stats = await store.runs.stats('grader', range);
        expect(stats).toMatchObject(range);
        expect(stats.versions[0]?.runs ?? 0).toBe(hours.filter((hour) => hour >= from && hour < from + length).length);
      }
    });

    it('gives a series by version, and the health of a page of prompts', async () => {
      const store = await open();
      const now = Date.now();
      const earlier = now - 3 * HOUR;
      await write(store, [
        runRecord({ createdAt: earlier, outcome: 'failed' }),
        runRecord({ createdAt: earlier, version: 2 }),
        runRecord({ createdAt: now - 30 * HOUR }),
      ]);
      const at = (time) => time - (time % HOUR);
      expect(await store.runs.series('grader', { step: 'hour' })).toMatchObject([
        { at: at(now - 30 * HOUR), version: 1, runs: 1 },
        { at: at(earlier), version: 1, failure: { estimate: 1 } },
        { at: at(earlier), version: 2, failure: { estimate: 0 } },
      ]);
      await expect(store.runs.series('grader', { step: 'hour', since: 0 })).rejects.toThrow(/at most 1000 steps/);

      const [idle, busy] = await store.runs.health(['idle', 'grader']);
      expect(idle).toMatchObject({ name: 'idle', runs: 0, valid: null });
      expect(busy).toMatchObject({ runs: 2, valid: 0.5, failure: 0.5, latencyMs: 250 });
      expect(busy.traffic.filter(Boolean)).toEqual([2]);
    });
  });

  it('prunes by age, and keeps the statistics', async () => {
    const store = await open();
    const now = Date.now();
    const old = Array.from({ length: 1100 }, () => runRecord({ createdAt: now - 1 }));
    const recent = runRecord({ createdAt: now });
    await write(store, [...old, recent]);
    expect(await store.runs.prune({ before: now })).toEqual({ runs: 1100 });
    expect(await allIds(store, { prompt: 'grader' })).toEqual([recent.id]);
    expect((await firstVersion(store)).runs).toBe(1101);
  });

  it('refuses to prune or erase without being told what', async () => {
    const store = await open();
    await write(store, [runRecord()]);
    await expect(store.runs.prune({})).rejects.toThrow(/before/);
    await expect(store.runs.erase({})).rejects.toThrow(/unit/);
    expect(await allIds(store, {})).toHaveLength(1);
  });
});

eachSqlStore(({ kind, open, freshUrl, execute }) => {
  if (kind === 'sqlite') {
    it('leaves no erased content in the file', async () => {
      const url = await freshUrl();
      const store = await open(url);
      const run = (unit, input) => runRecord({ unit, content: { input, variables: {} } });
      const runs = [1, 50, 5000].flatMap((length) => [run('ada', 'private '.repeat(length)), run('bob', 'public')]);
      await write(store, runs);
      await store.runs.erase({ unit: 'ada' });
      await store.close();
      expect(['private', 'public'].filter((word) => readFileSync(url).includes(word))).toEqual(['public']);
    });
  }

  it('erases every row of a unit, and nothing of another', async () => {
    const url = await freshUrl();
    const store = await open(url);
    const shared = { instructions: 'For everyone.' };
    const run = (unit, setup) => runRecord({ unit, content: { variables: {}, setup } });
    const runs = [run('ada', { instructions: 'For Ada.' }), run('ada', shared), run('bob', shared)];
    await write(
      store,
      runs,
      runs.map((each) => score(each, 1)),
    );
    expect(await store.runs.erase({ unit: 'ada' })).toEqual({ runs: 2 });
    expect(await execute(url, 'select unit from observability_events')).toEqual([{ unit: 'bob' }]);
    expect(await execute(url, 'select run_id from cuecard_feedback')).toEqual([{ run_id: runs[2].id }]);
    expect(await execute(url, 'select setup from cuecard_run_setups')).toEqual([{ setup: JSON.stringify(shared) }]);
  });

  it("drops an erased unit's runs that arrive late, and keeps those that it makes afterwards", async () => {
    const url = await freshUrl();
    const [store, other] = [await open(url), await open(url)];
    const run = (unit, createdAt) => runRecord({ unit, createdAt, tags: { plan: unit } });
    const [late, bob] = [run('ada', Date.now() - 1), run('bob', Date.now() - 1)];
    await write(other, [], [score(late, 0)]);
    await store.runs.erase({ unit: 'ada' });
    await write(other, [late, bob], [score(late, 1)]);
    for (const table of ['cuecard_runs', 'cuecard_run_terms']) {
      expect(await execute(url, `select distinct event_id from ${table}`)).toEqual([{ event_id: bob.id }]);
    }
    expect(await execute(url, 'select run_id from cuecard_feedback')).toEqual([]);
    await write(other, [run('ada', Date.now())]);
    expect(await store.runs.erase({ unit: 'ada' })).toEqual({ runs: 1 });
  });

  it('prunes feedback whose run never came, and groups that have no run left', async () => {
    const url = await freshUrl();
    const store = await open(url);
    await write(store, [runRecord({ createdAt: 1000 })], [score(runRecord({ createdAt: 1000 }), 1)]);
    await store.runs.prune({ before: 2000 });
    expect(await execute(url, 'select * from cuecard_feedback')).toEqual([]);
    expect(await execute(url, 'select * from cuecard_run_groups')).toEqual([]);
  });

  it('keeps a run whose content is not JSON', async () => {
    const store = await open();
    const variables = {};
    variables.self = variables;
    const run = runRecord({ content: { variables, input: 1n, output: 'kept' } });
    await write(store, [run]);
    expect(await store.runs.get(run.id)).toMatchObject({
      altered: ['input', 'variables'],
      content: { output: 'kept', input: expect.stringContaining('BigInt'), variables: {} },
    });
  });

  it('can be queried with plain SQL', async () => {
    const url = await freshUrl();
    await write(await open(url), [runRecord({ retryCount: 1, manualReviewRequired: true }), runRecord()]);
    const query = `select prompt_name, retry_count, output ->> 'verdict' as verdict
      from observability_events where manual_review_required and created_at > '2020-01-01'`;
    expect(await execute(url, query)).toEqual([{ prompt_name: 'grader', retry_count: 1, verdict: 'pass' }]);
  });
});
