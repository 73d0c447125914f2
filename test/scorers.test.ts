import { describe, expect, it, vi } from 'vitest';
import { type Cuecard, type CuecardOptions, ModelError } from '../src/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { runRecord } from './support/runs.js';
import { advanceClock, JUDGE, judgeModel, outage, seedGrader, writeRuns } from './support/scorers.js';
import { eachSqlStore, eachStore } from './support/stores.js';

const quiet = { onError: () => {} };
const polite = { name: 'polite', prompt: 'grader', judge: JUDGE.name, sample: 1 };
const correct = { name: 'correct', prompt: 'grader' };

async function open(url?: string, options: CuecardOptions = {}): Promise<Cuecard> {
  return seedGrader(await openForTest(url, { ...quiet, ...options }));
}

async function everything(cuecard: Cuecard): Promise<string> {
  let text = '';
  for await (const piece of cuecard.export({ runs: true })) text += piece;
  return text;
}

eachStore(({ kind, freshUrl, key }) => {
  it.runIf(kind === 'remote')("gives production's runs to no other environment's key", async () => {
    const url = await freshUrl();
    const cuecard = await open(url, { key });
    await cuecard.scorers.save(correct);
    await writeRuns(cuecard, 1);
    const { secret } = await cuecard.keys.create({ name: 'preview', role: 'editor', environment: 'staging' });
    const staging = await openForTest(url, { key: secret, scorers: { correct: () => 0 } });
    expect((await failureOf(staging.work())).code).toBe('forbidden');
    expect(await cuecard.scorers.get('correct')).toMatchObject({ waiting: 1, done: 0 });
  });

  it('scores live runs with a function, as feedback with its reason', async () => {
    const seen = [];
    const scorer = (call) => seen.push(call) && { score: call.output === 'Yes', reason: `It said ${call.output}.` };
    const cuecard = await open(await freshUrl(), { key, scorers: { correct: scorer } });
    expect(await cuecard.scorers.save(correct)).toMatchObject({ sample: 1, judge: null, agreement: null });
    const model = scriptedModel(['Yes', 'No']);
    const ask = () => cuecard.run({ prompt: { id: 'grader', variables: { subject: 'a reply' } } }, 'Good?', { model });
    const [yes, no] = [await ask(), await ask()];
    expect(seen).toEqual([]);

    expect(await cuecard.work()).toMatchObject({ done: 2, failed: 0, left: [] });
    expect(seen).toContainEqual({ input: 'Good?', output: 'Yes', variables: { subject: 'a reply' } });
    expect(await cuecard.runs.get(yes.id)).toMatchObject({ feedback: { correct: 1 } });
    expect(await cuecard.runs.get(no.id)).toMatchObject({
      feedback: { correct: 0 },
      comments: { correct: 'It said No.' },
    });
    expect((await cuecard.runs.stats('grader')).versions[0].feedback.correct).toMatchObject({ n: 2, estimate: 0.5 });
    expect(await cuecard.work()).toMatchObject({ done: 0 });
    expect(await cuecard.scorers.get('correct')).toMatchObject({ waiting: 0, done: 2, calls: 0 });
  });

  it('pins a judge, and refuses a scorer that could never work', async () => {
    const cuecard = await open(await freshUrl(), { key });
    expect(await cuecard.scorers.save({ ...polite, sample: undefined })).toMatchObject({
      judge: 'judges/polite@1',
      sample: 0.1,
    });
    await cuecard.prompts.save({ ...JUDGE, template: 'Be harsher.' });
    await cuecard.prompts.promote(JUDGE.name, 2);
    expect((await cuecard.scorers.list()).items).toMatchObject([{ name: 'polite', judge: 'judges/polite@1' }]);

    const refusal = async (change) => (await failureOf(cuecard.scorers.save({ ...polite, ...change }))).code;
    expect(await refusal({ prompt: 'nobody' })).toBe('prompt_not_found');
    expect(await refusal({ judge: 'judges/polite@9' })).toBe('version_not_found');
    for (const change of [
      { name: 'latency' },
      { sample: 10 },
      { sample: 0 },
      { judge: undefined, model: 'openai/x' },
    ]) {
      expect(await refusal(change)).toBe('invalid_input');
    }
    await cuecard.scorers.remove('polite');
    expect((await failureOf(cuecard.scorers.get('polite'))).code).toBe('scorer_not_found');
  });

  it('keeps a comment with feedback, until other feedback replaces it', async () => {
    const cuecard = await open(await freshUrl(), { key });
    const [{ id }] = await writeRuns(cuecard, 1);
    await cuecard.feedback(id, { helpful: 0 }, { comment: 'Too long.' });
    expect((await cuecard.runs.get(id)).comments).toEqual({ helpful: 'Too long.' });
    await cuecard.feedback(id, { helpful: 1 });
    expect((await cuecard.runs.get(id)).comments).toEqual({});
    expect((await failureOf(cuecard.feedback(id, { helpful: 1 }, { comment: 5 }))).message).toMatch(/must be text/);
  });
});

eachSqlStore(({ freshUrl }) => {
  it('leaves the work for a process that has the function or the model, and says so', async () => {
    const url = await freshUrl();
    const bare = await open(url);
    await bare.scorers.save(correct);
    await bare.scorers.save(polite);
    await writeRuns(bare, 3);
    expect((await bare.work()).left).toHaveLength(2);
    expect(await bare.scorers.get('correct')).toMatchObject({
      waiting: 3,
      problem: expect.stringMatching(/no function "correct"/),
    });
    expect(await bare.scorers.get('polite')).toMatchObject({ waiting: 3, problem: expect.stringMatching(/no model/) });

    const able = await openForTest(url, { scorers: { correct: () => 1 }, model: judgeModel() });
    expect(await able.work()).toMatchObject({ done: 6, left: [] });
    expect(await bare.scorers.get('polite')).toMatchObject({ waiting: 0, done: 3, problem: null });
  });

  it('shares the daily cap and the runs among workers, each within its concurrency', async () => {
    const url = await freshUrl();
    const models = [judgeModel(), judgeModel(), judgeModel()];
    const worker = { dailyCalls: 20, concurrency: 2 };
    const first = await open(url, { model: models[0], worker });
    const engines = [
      first,
      ...(await Promise.all(models.slice(1).map((model) => openForTest(url, { model, worker })))),
    ];
    await first.scorers.save(polite);
    await writeRuns(first, 30);
    const calls = () => models.reduce((total, model) => total + model.calls.length, 0);

    await Promise.all(engines.map((engine) => engine.work()));
    expect(calls()).toBe(20);
    expect(await first.scorers.get('polite')).toMatchObject({
      waiting: 10,
      callsToday: 20,
      problem: expect.stringMatching(/cap of 20/),
    });
    advanceClock(86_400_000);
    await Promise.all(engines.map((engine) => engine.work()));
    expect(calls()).toBe(30);
    expect(await first.scorers.get('polite')).toMatchObject({ waiting: 0, done: 30, calls: 30, callsToday: 10 });
    expect(Math.max(...models.map(({ mostAtOnce }) => mostAtOnce()))).toBeLessThanOrEqual(2);
  });

  it("takes over a lost worker's job, and records only one of the two results", async () => {
    const cuecard = await open(await freshUrl(), { scorers: { correct: () => 1 } });
    await cuecard.scorers.save(correct);
    const [{ id: runId }] = await writeRuns(cuecard, 1);
    const [{ id: queue, settings }] = await cuecard.queues.pending();
    const claim = () => cuecard.queues.claim({ queue, settings, limit: 5, leaseMs: 60_000, calls: 0, dailyCalls: 0 });
    const [{ lease }] = (await claim()).jobs;
    expect(await claim()).toEqual({ jobs: [], askAgain: true });

    advanceClock(60_000);
    expect(await cuecard.work()).toMatchObject({ done: 1 });
    const late = await cuecard.queues.finish({ queue, runId, lease, result: { outcome: 'done', score: { value: 0 } } });
    expect(late).toEqual({ recorded: false });
    expect((await cuecard.runs.stats('grader')).versions[0].feedback.correct).toMatchObject({ n: 1, estimate: 1 });
  });

  it('leaves nothing of a unit that is erased while its run is being judged', async () => {
    const model = scriptedModel(async () => {
      await cuecard.runs.erase({ unit: 'ada' });
      return '{"reason": "It greets Lovelace.", "pass": true}';
    });
    const cuecard = await open(await freshUrl(), { model, worker: { concurrency: 1 } });
    await cuecard.scorers.save(polite);
    await writeRuns(cuecard, 2, () => ({ unit: 'ada', content: { variables: {}, output: 'Dear Ms Lovelace' } }));
    expect(await cuecard.work()).toMatchObject({ done: 0 });
    expect(model.calls).toHaveLength(1);
    expect(await everything(cuecard)).not.toMatch(/Lovelace|"ada"/);
    expect(await cuecard.scorers.get('polite')).toMatchObject({ waiting: 0 });
  });

  it('travels in an export, with its scores and the runs that wait', async () => {
    const source = await open(await freshUrl(), { model: judgeModel(), worker: { dailyCalls: 2 } });
    await source.scorers.save(polite);
    await writeRuns(source, 5);
    await source.work();
    const copy = await openForTest(await freshUrl(), { model: judgeModel() });
    const archive = await everything(source);
    await copy.restore(archive);
    expect(await copy.scorers.list()).toEqual(await source.scorers.list());
    expect(await copy.work()).toMatchObject({ done: 3 });
    await copy.restore(archive);
    expect(await copy.scorers.get('polite')).toMatchObject({ waiting: 0, done: 5 });
    expect((await copy.runs.list()).items.map(({ comments }) => comments.polite)).toEqual(Array(5).fill('I read it.'));
  });

  it('measures a judge only against reviews of runs that were picked at random', async () => {
    const cuecard = await open(await freshUrl(), { model: judgeModel() });
    await cuecard.scorers.save(polite);
    const answer = (at) => ({ content: { variables: {}, output: at % 2 ? 'good' : 'bad' } });
    const runs = await writeRuns(cuecard, 40, answer);
    await cuecard.work();
    const review = ({ id, content }) =>
      cuecard.runs.review(
        id,
        content.output === 'good' ? { verdict: 'approved' } : { verdict: 'corrected', correction: 'good' },
      );
    for (const run of runs.slice(0, 10)) await review(run);
    expect((await cuecard.scorers.get('polite')).agreement).toMatchObject({
      approved: 0,
      estimate: null,
      betterThanChance: false,
    });

    expect((await cuecard.scorers.requestReviews('polite')).runs).toHaveLength(30);
    for (const run of (await cuecard.runs.list({ review: 'pending' })).items) await review(run);
    const { agreement } = await cuecard.scorers.get('polite');
    expect(agreement).toMatchObject({ approved: 20, corrected: 20, estimate: 1, high: 1, betterThanChance: true });
    expect(agreement.low).toBeCloseTo(0.62, 1);

    expect((await cuecard.scorers.disagreements('polite')).items).toEqual([]);
    const newestOf = async (review) => (await cuecard.runs.list({ review })).items[0].id;
    const [approved, corrected] = [await newestOf('approved'), await newestOf('corrected')];
    await cuecard.runs.review(approved, { verdict: 'corrected', correction: 'No.' });
    await cuecard.runs.review(corrected, { verdict: 'approved' });
    const first = await cuecard.scorers.disagreements('polite', { limit: 1 });
    const second = await cuecard.scorers.disagreements('polite', { cursor: first.next });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual([approved, corrected].sort().reverse());

    await cuecard.prompts.save({ ...JUDGE, template: 'Be harsher.' });
    const { judge, model, sample } = await cuecard.scorers.get('polite');
    const change = (expected) => cuecard.scorers.save({ ...polite, judge: 'judges/polite@2', expected });
    await expect(change({})).rejects.toThrow('exists already');
    const other = await change({ judge, model, sample });
    await expect(cuecard.scorers.remove('polite', { expected: { judge, model, sample } })).rejects.toThrow('meantime');
    expect((await cuecard.scorers.disagreements('polite')).items).toEqual([]);
    expect(other.agreement).toMatchObject({ approved: 0, betterThanChance: false });
  });
});

describe('a scorer', () => {
  it("samples production's live runs whatever they said, and each scorer draws its own", async () => {
    const cuecard = await open(undefined, { scorers: { a: () => 1, b: () => 1 } });
    for (const name of ['a', 'b']) await cuecard.scorers.save({ name, prompt: 'grader', sample: 0.25 });
    // Fixed ids, since the sample is a hash of them.
    const id = (at) => `01900000-0000-7000-8000-${String(at).padStart(12, '0')}`;
    await writeRuns(cuecard, 600, (at) => ({ id: id(at), version: 1 + (at % 2) }));
    for (const other of [{ source: 'eval' }, { environment: 'staging' }, { name: 'other' }, { version: 0 }])
      await writeRuns(cuecard, 20, () => other);
    await cuecard.work();
    const scored = (await cuecard.runs.list({ limit: 1000 })).items.filter(({ feedback }) => feedback.a);
    expect(scored.every((run) => run.id.startsWith('01900000'))).toBe(true);
    for (const version of [1, 2]) {
      expect(Math.abs(scored.filter(({ prompt }) => prompt.version === version).length - 75)).toBeLessThan(20);
    }
    expect(scored.filter(({ feedback }) => feedback.b).length / scored.length).toBeLessThan(0.4);
  });

  it('gives no score when its judge or its function fails', async () => {
    const onError = vi.fn();
    const scorers = { throws: () => JSON.parse('{'), overshoots: () => 7 };
    const cuecard = await open(undefined, { model: scriptedModel(() => 'Who can say?'), scorers, onError });
    for (const name of Object.keys(scorers)) await cuecard.scorers.save({ name, prompt: 'grader' });
    await cuecard.scorers.save(polite);
    const [{ id }] = await writeRuns(cuecard, 1);
    expect(await cuecard.work()).toMatchObject({ done: 0, failed: 3 });
    expect((await cuecard.runs.get(id)).feedback).toEqual({});
    expect(await cuecard.scorers.get('polite')).toMatchObject({ failed: { judge_failed: 1 }, waiting: 0 });
    expect(onError.mock.calls.map(([error]) => error.message.includes(id))).toEqual([true, true, true]);
  });

  it('scores an invalid answer 0 and skips what it cannot see, without a call', async () => {
    const model = judgeModel();
    const cuecard = await open(undefined, { model });
    await cuecard.scorers.save(polite);
    const failed = (code) => runRecord({ outcome: 'failed', error: { code, fault: 'model', message: code } });
    const runs = [failed('invalid_output'), failed('model_unavailable'), runRecord({ content: null })];
    await cuecard.runs.write({ runs });
    await cuecard.work();
    expect((await cuecard.runs.get(runs[0].id)).feedback).toEqual({ polite: 0 });
    expect(await cuecard.scorers.get('polite')).toMatchObject({
      done: 1,
      skipped: { no_answer: 1, content_not_kept: 1 },
      calls: 0,
    });
    expect(model.calls).toEqual([]);
  });

  it("never replaces a person's feedback", async () => {
    const cuecard = await open(undefined, { scorers: { correct: () => 1 } });
    await cuecard.scorers.save(correct);
    const [{ id }] = await writeRuns(cuecard, 1, () => ({ createdAt: Date.now() - 1000 }));
    await cuecard.feedback(id, { correct: 0 });
    await cuecard.work();
    expect((await cuecard.runs.get(id)).feedback).toEqual({ correct: 0 });
  });

  it('shows a judge only what `redact` left, and redacts reasons and comments', async () => {
    const model = scriptedModel(() => ({
      text: '{"reason": "Ask bob@example.com.", "pass": true}',
      usage: { inputTokens: 1000, outputTokens: 0 },
    }));
    const redact = (text) => text.replace(/\w+@example\.com/g, '[email]');
    const prices = { [`${model.provider}/${model.modelId}`]: { input: 2, output: 2 } };
    const cuecard = await open(undefined, { model, redact, prices });
    await cuecard.scorers.save(polite);
    const [{ id }] = await writeRuns(cuecard, 1, () => ({
      content: { variables: {}, output: 'Dear ada@example.com' },
    }));
    await cuecard.feedback(id, { helpful: 0 }, { comment: 'Write to eve@example.com' });
    expect((await cuecard.work()).cost).toBeCloseTo(0.002);
    expect((await cuecard.scorers.get('polite')).cost).toBeCloseTo(0.002);
    expect(JSON.stringify(model.calls)).toContain('Dear [email]');
    expect((await cuecard.runs.get(id)).comments).toEqual({ polite: 'Ask [email].', helpful: 'Write to [email]' });
    expect(await everything(cuecard)).not.toContain('example.com');
  });

  it("keeps no comment under capture: 'metrics'", async () => {
    const cuecard = await open(undefined, { capture: 'metrics' });
    const [{ id }] = await writeRuns(cuecard, 1);
    await cuecard.feedback(id, { helpful: 0 }, { comment: 'I am Ada.' });
    expect(await cuecard.runs.get(id)).toEqual(expect.objectContaining({ feedback: { helpful: 0 }, comments: {} }));
  });

  it('does not let a simulated model judge real runs', async () => {
    const cuecard = await open(undefined, { model: 'simulated' });
    await cuecard.scorers.save(polite);
    await writeRuns(cuecard, 2);
    expect(await cuecard.work()).toMatchObject({ done: 0, left: [{ problem: expect.stringMatching(/simulated/) }] });
    expect(await cuecard.scorers.get('polite')).toMatchObject({ waiting: 2, calls: 0 });
  });
});

describe('the worker', () => {
  it('backs off while a provider is down, tries one run at a time, and gives up on none', async () => {
    let fault: Error | undefined = outage();
    const model = judgeModel(() => fault);
    const cuecard = await open(undefined, { model });
    await cuecard.scorers.save(polite);
    await writeRuns(cuecard, 6);
    advanceClock(0);
    expect((await cuecard.work()).left).toMatchObject([{ problem: expect.stringMatching(/provider is down/) }]);

    const pauses = [];
    for (let round = 0; round < 60; round++) {
      const before = model.calls.length;
      const pause = (await cuecard.queues.pending())[0].pausedUntil - Date.now();
      pauses.push(pause / 1000);
      advanceClock(pause - 1);
      await cuecard.work();
      advanceClock(1);
      await cuecard.work();
      expect(model.calls.length - before).toBe(1);
    }
    expect(pauses.slice(0, 11)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]);

    fault = outage({ retryAfterMs: 900_000 });
    advanceClock(300_000);
    await cuecard.work();
    fault = undefined;
    advanceClock(899_000);
    expect(await cuecard.work()).toMatchObject({ done: 0 });
    advanceClock(1_000);
    expect(await cuecard.work()).toMatchObject({ done: 6, failed: 0, left: [] });
    expect(await cuecard.scorers.get('polite')).toMatchObject({ calls: 6 });
  });

  it('gives up on a run that fails every time while others go well', async () => {
    const model = judgeModel((text) => (text.includes('endless') ? outage() : undefined));
    const cuecard = await open(undefined, { model, worker: { concurrency: 1 } });
    await cuecard.scorers.save(polite);
    await writeRuns(cuecard, 1, () => ({ content: { variables: {}, output: 'endless' } }));
    for (let round = 0; round < 20; round++) {
      await writeRuns(cuecard, 1);
      advanceClock(300_000);
      await cuecard.work();
    }
    expect(await cuecard.scorers.get('polite')).toMatchObject({
      waiting: 0,
      done: 20,
      failed: { too_many_attempts: 1 },
    });
  });

  it('leaves runs for another process when its key is refused', async () => {
    const refused = new ModelError('Wrong key.', { model: 'test/judge', code: 'model_unauthorized', status: 401 });
    const cuecard = await open(undefined, { model: judgeModel(() => refused) });
    await cuecard.scorers.save(polite);
    await writeRuns(cuecard, 10);
    expect((await cuecard.work()).left).toMatchObject([{ problem: expect.stringMatching(/model_unauthorized/) }]);
    expect(await cuecard.scorers.get('polite')).toMatchObject({ waiting: 10, failed: {}, calls: 0 });
  });

  it('holds up no live call, and gives its jobs back when it is stopped', async () => {
    let started: () => void;
    const busy = new Promise<void>((resolve) => {
      started = resolve;
    });
    let hangs = true;
    const cuecard = await open(undefined, { scorers: { correct: () => !hangs || new Promise(() => started()) } });
    await cuecard.scorers.save(correct);
    await writeRuns(cuecard, 1);
    const stop = new AbortController();
    const working = cuecard.work({ forever: true, signal: stop.signal });
    await busy;
    await cuecard.run({ prompt: { id: 'grader' } }, 'Good?', { model: scriptedModel(['Yes']) });
    await cuecard.flush();
    stop.abort();
    expect(await working).toMatchObject({ done: 0, failed: 0 });

    hangs = false;
    advanceClock(0);
    expect(await cuecard.work()).toMatchObject({ done: 2 });
    const again = cuecard.work({ forever: true });
    await cuecard.close();
    expect(await again).toMatchObject({ done: 0 });
  });

  it.each([{ scorers: { correct: 1 } }, { worker: { concurrency: 0 } }, { worker: { dailyCalls: Number.NaN } }])(
    'refuses the options %j',
    async (options) => expect((await failureOf(openForTest(undefined, options))).code).toBe('invalid_input'),
  );
});
