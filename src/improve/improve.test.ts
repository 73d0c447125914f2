import { describe, expect, it } from 'vitest';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { evalEngine } from '../../test/support/evals.js';
import { chance, fenced, lessonOf, modelOf, route, teach, tickets } from '../../test/support/improve.js';
import { agent, evaluate, improve, ModelError, planImprovement } from '../index.js';
import { compatibleCapabilities } from '../model/capabilities.js';
import { plannedModel } from '../model/index.js';

async function setUp(prompt = {}, options = {}) {
  const cuecard = await openForTest(undefined, { maxRetries: 0, ...options });
  await cuecard.prompts.save({ name: 'p', template: 'Route the ticket.', ...prompt });
  const [model, teacher] = [modelOf('test/model', route), modelOf('test/teacher', teach)];
  const run = (more = {}) => improve(cuecard, { prompt: 'p', data: tickets(150), model, budget: 500, ...more });
  return { cuecard, model, teacher, run };
}

const ticketsIn = (text) => [...text.matchAll(/#(\d+)#/g)].map(([, number]) => Number(number));
const heldOutOf = async (cuecard, { evalId }) => (await cuecard.evals.rows(evalId, { limit: 1000 })).items;
const down = () =>
  new ModelError('Down.', { model: 'test/model', code: 'model_overloaded', retryable: true, retryAfterMs: 0 });

describe('finding a gain', () => {
  it('chooses examples, saves the winner with its evidence, and changes nothing live', async () => {
    const prices = { 'test/model': { input: 1, output: 2 } };
    const { cuecard, model, run } = await setUp({ bind: { agentType: 'router' }, settings: { seed: 1 } }, { prices });
    const live = async () => [
      await cuecard.resolve(agent({ name: 'A', type: 'router' })),
      await cuecard.runs.stats('p', { since: 0, until: 2 ** 42 }),
      await cuecard.runs.list({ source: 'live' }),
      await cuecard.runs.list({ review: 'pending' }),
      await cuecard.rollouts.list(),
      cuecard.catalog.prompts.get('p').labels,
    ];
    const before = await live();
    const events = [];
    const result = await run({
      onPlan: (plan) => events.push({ plan, calls: model.calls.length }),
      onProgress: (progress) => events.push(progress),
    });

    expect(result).toMatchObject({ verdict: 'better', version: 2, best: { ref: 'p@2', score: 1 } });
    expect(result.baseline.score).toBeLessThan(0.4);
    expect(result.calls).toBe(model.calls.length);
    expect(result.changes.map(({ field }) => field)).toEqual(['examples']);
    expect(result.flipped).toHaveLength(result.comparison.improved);
    expect(result.best.tokensPerCall).toBeGreaterThan(result.baseline.tokensPerCall);
    expect(events[0]).toEqual({ plan: result.plan, calls: 0 });
    expect(events.at(-1)).toMatchObject({ stage: 'verdict', calls: result.calls, best: { score: 1 } });
    const estimate = result.plan.cost / result.plan.budget / (result.cost / result.calls);
    expect(Math.abs(Math.log(estimate))).toBeLessThan(Math.log(4));

    expect((await cuecard.prompts.get('p')).versions[1]).toMatchObject({
      bind: { agentType: 'router' },
      settings: { seed: 1 },
      note: expect.stringMatching(/^Found by improve from p@1 .* held-out rows it scored 100.0%/),
    });
    expect((await cuecard.evals.get(result.evalId)).comparisons).toMatchObject([{ candidate: 'p@2' }]);
    expect(await live()).toEqual(before);
  });

  it('edits the text, and keeps variables, partials and roles', async () => {
    const { cuecard, teacher, run } = await setUp();
    await cuecard.prompts.save({ name: 'tone', template: 'Be brief.' });
    await cuecard.prompts.save({ name: 'p', template: 'Route. {{> tone}}\n{{role "user"}}{{ticket}}' });
    await cuecard.prompts.save({ name: 'tone', template: 'Be long.' });
    await cuecard.prompts.promote('tone', 2);
    const data = tickets(200, 12).map(({ input, expected }) => ({ ticket: input, expected }));
    const result = await run({ prompt: 'p@2', data, teacher, maxExamples: 0 });

    expect(result).toMatchObject({ verdict: 'better', version: 3, best: { score: 1, examples: [] } });
    expect(result.changes.map(({ field }) => field)).toEqual(['template']);
    expect((await cuecard.prompts.get('p')).versions[2].partials.tone.version).toBe(1);
  });

  it("counts the tokens around each example's two messages in the plan's cost", async () => {
    const { cuecard, model } = await setUp({}, { prices: { 'test/model': { input: 1e6, output: 0 } } });
    const data = Array.from({ length: 100 }, (_, at) => ({ input: String(at), expected: 'a' }));
    const plan = (maxExamples) => planImprovement(cuecard, { prompt: 'p', data, model, maxExamples });
    const [one, two] = [await plan(1), await plan(2)];
    expect((two.cost - one.cost) / one.budget).toBeGreaterThan(8);
  });

  it('prefers the shorter of two that are equal', async () => {
    const { run } = await setUp();
    const { best } = await run({ budget: 1500 });
    expect(best.score).toBe(1);
    expect(best.examples.length).toBeLessThanOrEqual(8);
  });

  it("makes examples that fit an agent's schema, from variables that the system text holds", async () => {
    const { run } = await setUp({ template: 'Route for {{firm}}: {{ticket}}{{role "user"}}Which desk?' });
    const output = { type: 'object', properties: { desk: { type: 'string' } }, required: ['desk'] };
    const model = modelOf('test/json', (asked) => JSON.stringify({ desk: route({ ...asked, all: asked.system }) }));
    const data = tickets(150).map(({ input, expected }, id) => ({ id, firm: 'Acme', ticket: input, expected }));
    const { verdict, best } = await run({ agent: agent({ name: 'A', output }), model, data });
    expect(verdict).toBe('better');
    expect(best.examples[0]).toEqual({ input: { ticket: expect.any(String) }, output: { desk: expect.any(String) } });
  });

  it.each([
    [{ enum: ['pass', 'fail'] }, ['PASS', ' Fail'], ['pass', 'fail']],
    [{ type: 'boolean' }, ['Yes', 'FALSE'], [true, false]],
    [{ type: 'number' }, ['1.234', '1.234,5'], [1234, 1234.5]],
  ])('makes examples of %j from cells as a spreadsheet spells them', async (type, cells, values) => {
    const { run } = await setUp({ output: { type: 'object', properties: { value: type }, required: ['value'] } });
    const model = modelOf('test/json', ({ last, examples }) => {
      const like = examples.findIndex((text) => text.endsWith(last.slice(-8)));
      return like < 0 ? JSON.stringify({ value: values[0] }) : examples[like + 1];
    });
    const data = tickets(80, 2).map(({ input }, at) => ({ input, expected: cells[at % 2] }));
    const { verdict, best } = await run({ model, data, budget: 200, maxExamples: 2 });
    expect([verdict, best.score]).toEqual(['better', 1]);
    expect(values).toEqual(expect.arrayContaining(best.examples.map(({ output }) => output.value)));
  });

  it('needs no expected answers with a judge, whose reasons the teacher reads', async () => {
    const { cuecard, model, teacher, run } = await setUp();
    await cuecard.prompts.save({ name: 'judge', template: '{{role "user"}}{{input}} -> {{output}}' });
    const judgeModel = modelOf('test/judge', ({ last }) =>
      JSON.stringify({ pass: /topic-(\d+)\. -> desk-\1$/.test(last), reason: 'Mind the topic.' }),
    );
    const data = tickets(150).map(({ input }) => ({ input }));
    const result = await run({ data, judge: 'judge', judgeModel, teacher, budget: 900 });
    expect(result).toMatchObject({ verdict: 'better', best: { score: 1 } });
    expect(result.calls).toBe(model.calls.length + teacher.calls.length + judgeModel.calls.length);
    expect(lessonOf(teacher.calls[0]).cases[0].reasons).toEqual(['Mind the topic.']);
  });

  it('leaves a prompt that was never released unreleased, and passes over rows that no prompt could hold', async () => {
    const { cuecard, run } = await setUp();
    await cuecard.prompts.save({ name: 'new', template: 'Route.', bind: { agentType: 'router' } }, { release: false });
    const data = tickets(150).map((row, at) => ({ ...row, input: at % 5 ? row.input : `\0${row.input}` }));
    expect(await run({ prompt: 'new@1', data })).toMatchObject({ verdict: 'better', version: 2 });
    expect((await cuecard.resolve(agent({ name: 'A', type: 'router' }))).reason).toBe('fallback');
  });

  it('saves nothing that a second scorer finds worse', async () => {
    const { run } = await setUp();
    const scorers = { right: {}, alsoRight: {}, sameDesk: ({ output }) => output === 'desk-0' };
    const result = await run({ scorers });
    expect(result).toMatchObject({ verdict: 'no-difference', version: null });
    expect(result.warnings).toContain('It is worse on sameDesk.');
  });
});

describe('the held-out rows', () => {
  it('reach neither the teacher nor the examples, in this search or a later one on more rows', async () => {
    const { cuecard, model, teacher, run } = await setUp();
    const first = await run({ data: tickets(150, 40), teacher, budget: 400 });
    const again = await run({ prompt: 'p@latest', data: tickets(220, 60).reverse(), teacher, seed: 7 });
    const heldOut = [...(await heldOutOf(cuecard, first)), ...(await heldOutOf(cuecard, again))];
    const seen = [...teacher.calls.map(({ all }) => all), ...model.calls.flatMap(({ examples }) => examples)].join();
    expect(teacher.calls.length).toBeGreaterThan(1);
    expect(heldOut.filter(({ input }) => seen.includes(input))).toEqual([]);
  });

  it("leave out the prompt's examples, and keep duplicates and groups together", async () => {
    const rows = tickets(240).map((row, at) => ({ ...row, source: `s${at >> 1}` }));
    const twins = rows.map((row, at) => ({ ...row, input: ` ${row.input.toUpperCase()}`, source: at < 9 ? 'x' : '' }));
    const examples = rows.slice(20, 50).map(({ input }) => ({ input: input.replace(' ', '  '), output: 'desk-0' }));
    const { cuecard, model, run } = await setUp({ examples });
    let searched = [];
    const onProgress = ({ stage }) => {
      if (stage !== 'verdict') searched = model.calls.flatMap(({ last }) => ticketsIn(last));
    };
    const result = await run({ data: [...rows, ...twins], groupBy: 'source', budget: 900, onProgress });
    const heldOut = (await heldOutOf(cuecard, result)).flatMap(({ input }) => ticketsIn(input));
    expect(new Set(heldOut).size).toBe(heldOut.length);
    expect(heldOut.filter((at) => at >= 20 && at < 50)).toEqual([]);
    expect(searched.length).toBeGreaterThan(50);
    expect(heldOut.filter((at) => searched.some((other) => other >> 1 === at >> 1))).toEqual([]);
    expect((await cuecard.evals.get(result.evalId)).itemCount).toBeLessThan(heldOut.length * 0.6);
  });

  it('leave out what an earlier winner learnt from when the groups change, and remember its verdict', async () => {
    const { cuecard, teacher, run } = await setUp();
    const data = tickets(200, 20).map((row, id) => ({ ...row, id }));
    const first = await run({ data, teacher, budget: 400 });
    const learnt = [...teacher.calls.map(({ all }) => all), ...first.best.examples.map(({ input }) => input)].join();
    const again = await run({ prompt: 'p@2', data, groupBy: 'id', budget: 300 });
    expect((await heldOutOf(cuecard, again)).filter(({ input }) => learnt.includes(input))).toEqual([]);
    expect(again.plan).toMatchObject({ earlierVerdicts: 1, warnings: [expect.stringMatching(/leaves out \d+ rows/)] });
  });

  it('leave out examples that give fewer variables than now vary', async () => {
    const data = tickets(150).map(({ input, expected }, at) => ({ firm: `f${at % 2}`, ticket: input, expected }));
    const examples = data.slice(0, 50).map(({ ticket }) => ({ input: { ticket }, output: 'desk-0' }));
    const { cuecard, model } = await setUp({ template: '{{firm}}: {{ticket}}{{role "user"}}Which desk?', examples });
    const plan = await planImprovement(cuecard, { prompt: 'p', data, model });
    expect(plan.searchRows + plan.heldOutRows).toBe(100);
  });

  it('are counted before any call', async () => {
    const { cuecard, model, run } = await setUp();
    const copies = Array.from({ length: 20 }, () => tickets(12)).flat();
    expect(await failureOf(run({ data: copies }))).toMatchObject({ code: 'too_few_rows' });
    expect((await failureOf(run({ budget: 50 }))).message).toMatch(/Allow 67 or more/);
    await expect(run({ maxExamples: 0 })).rejects.toThrow(/nothing to search/);
    await expect(run({ bugdet: 1 })).rejects.toThrow(/bugdet/);
    const plan = await planImprovement(cuecard, { prompt: 'p', data: tickets(150), model });
    expect(plan.searchRows + plan.heldOutRows).toBe(150);
    expect(model.calls).toEqual([]);
  });
});

describe('the verdict', () => {
  /** Right by a toss that depends on all that it is sent, so no prompt is better than another. */
  const noisy = (seed, rate = 0.6, id = 'test/noisy') =>
    modelOf(id, ({ all }) => (chance(seed, id, all) < rate ? 'yes' : 'no'));
  const yesRows = (count) => tickets(count).map((row) => ({ ...row, expected: 'yes' }));

  it('claims a gain in at most 5% of 200 tries where there is none', async () => {
    const { cuecard, run } = await setUp();
    const results = [];
    for (let seed = 0; seed < 200; seed++) {
      // A name of its own, or each verdict would be stricter than the last.
      const { name } = await cuecard.prompts.save({ name: `p${seed}`, template: `Try ${seed}.` });
      results.push(
        await run({ prompt: name, data: yesRows(70), model: noisy(seed), budget: 170, maxExamples: 2, seed }),
      );
    }
    expect(results.filter(({ comparison }) => comparison).length).toBeGreaterThan(100);
    expect(results.filter(({ verdict }) => verdict === 'better').length).toBeLessThanOrEqual(10);
  }, 120_000);

  it('finds a real gain through noise', async () => {
    const { run } = await setUp();
    const model = modelOf('test/noisy', ({ all, examples }) =>
      chance(all) < (examples.length ? 0.8 : 0.55) ? 'yes' : 'no',
    );
    expect((await run({ data: yesRows(400), model, budget: 1000 })).verdict).toBe('better');
  });

  it('is stricter each time that the same rows give one', async () => {
    const { cuecard, run } = await setUp();
    const probe = await run({ data: yesRows(150), model: modelOf('test/perfect', () => 'yes') });
    expect(probe).toMatchObject({ verdict: 'no-difference', version: null, comparison: null, best: { score: 1 } });
    const heldOut = (await heldOutOf(cuecard, probe)).map(({ input }) => input);
    // Examples win six held-out rows and lose none, for p = 0.031.
    const model = modelOf('test/model', ({ last, examples }) =>
      examples.length || heldOut.indexOf(last) >= 6 ? 'yes' : 'no',
    );
    const [first, second] = [
      await run({ data: yesRows(150), model }),
      await run({ data: yesRows(150), model, seed: 1 }),
    ];
    expect([first, second].map(({ comparison }) => comparison.p)).toEqual([0.03125, 0.03125]);
    expect([first.verdict, second.verdict, second.plan.earlierVerdicts]).toEqual(['better', 'no-difference', 1]);
    expect(await run({ data: yesRows(150), model })).toMatchObject({ verdict: 'better', version: 2, calls: 0 });
  });

  it("is not given when the baseline's calls go unanswered", async () => {
    const { run } = await setUp();
    let stage = '';
    const model = modelOf('test/model', (asked) => {
      if (stage === 'verdict' && asked.examples.length === 0 && chance(asked.last) < 0.15) throw down();
      return route(asked);
    });
    const onProgress = (progress) => (stage = progress.stage);
    expect(await run({ model, onProgress })).toMatchObject({ verdict: 'incomplete', version: null });
    stage = '';
    const finished = await run({ model });
    expect(finished.verdict).toBe('better');
    expect(finished.calls).toBeLessThan(15);
    expect(finished.warnings.join()).not.toMatch(/stricter/);
  });

  it("is no gain when the provider turns away only the baseline's calls", async () => {
    const { run } = await setUp();
    const model = modelOf('test/model', ({ last, examples }) => {
      if (examples.length === 0 && chance(last) < 0.4)
        throw new ModelError('Bad request.', { model: 'test/model', code: 'model_rejected' });
      return 'yes';
    });
    const result = await run({ model, data: yesRows(100), budget: 300 });
    expect(result).toMatchObject({ verdict: 'incomplete', version: null, flipped: [] });
  });

  it("does not count one slip of a judge's for every row with the same answer", async () => {
    const { cuecard, run } = await setUp();
    await cuecard.prompts.save({ name: 'judge', template: '{{role "user"}}Is this polite? {{output}}' });
    const judgeModel = modelOf('test/judge', () => (judgeModel.calls.length <= 2 ? 'no' : 'yes'));
    const model = modelOf('test/model', ({ examples }) => (examples.length ? 'Hello' : 'Hi'));
    const result = await run({ model, data: yesRows(100), judge: 'judge', judgeModel, concurrency: 1 });
    expect(result).toMatchObject({ verdict: 'no-difference', baseline: { score: 1 } });
  });

  it('says so when the winner always gives the commonest answer', async () => {
    const { run } = await setUp();
    const data = yesRows(150).map((row, at) => (at % 10 ? row : { ...row, expected: 'no' }));
    const model = modelOf('test/model', ({ last, examples }) => (examples.length || chance(last) < 0.5 ? 'yes' : 'no'));
    expect((await run({ model, data, budget: 300 })).warnings.join()).toMatch(/same answer to every held-out row/);
  });

  it.each([
    ['model_unauthorized', 1],
    ['model_unreachable', 3],
  ])('is known to be out of reach before the search, if the live model gives %s', async (code, calls) => {
    const { model, run } = await setUp();
    const liveModel = modelOf('test/live', () => {
      throw new ModelError('No.', { model: 'test/live', code });
    });
    expect(await failureOf(run({ liveModel }))).toMatchObject({ code });
    expect([model.calls.length, liveModel.calls.length]).toEqual([0, calls]);
  });

  it('asks the live model each row once, and warns first if the rows cannot show another to be as good', async () => {
    const { cuecard, model, run } = await setUp();
    const liveModel = modelOf('test/live', route);
    const { plan, calls, reusedCalls } = await run({ liveModel, fresh: true, budget: 300 });
    expect(liveModel.calls).toHaveLength(plan.heldOutRows);
    expect([calls, reusedCalls]).toEqual([model.calls.length + plan.heldOutRows, 0]);
    expect(plan.warnings.join()).toMatch(/cannot show that the other does as well. That takes \d\d\./);
    const larger = await planImprovement(cuecard, { prompt: 'p', data: tickets(400), model, liveModel });
    expect(larger.warnings).toEqual([]);
  });

  it('refuses two models of one name', async () => {
    const { run } = await setUp();
    await expect(run({ liveModel: modelOf('test/model', route) })).rejects.toThrow(/both called test\/model/);
  });

  it('says whether another model does as well as the live one', async () => {
    const { cuecard, server } = await evalEngine([{ model: 'openai/large' }], () => 'yes');
    const run = (model, rows = 250) =>
      improve(cuecard, { prompt: 'p', data: yesRows(rows), model, budget: 700, maxExamples: 0 });
    const result = await run('openai/small');
    expect(result).toMatchObject({ verdict: 'as-good', version: 2, baseline: { model: 'openai/large' } });
    expect(result.changes).toEqual([{ field: 'model', before: 'openai/large', after: 'openai/small' }]);
    expect(server.calls).toHaveLength(result.calls);
    expect(await run(noisy(0, 0.6))).toMatchObject({ verdict: 'worse', version: null });
    // Too few rows to show it, though no answer differs.
    expect(await run('openai/tiny', 60)).toMatchObject({ verdict: 'no-difference', version: null });
  });

  it('says why an interval inside the margin is not enough', async () => {
    const model = modelOf('test/small', ({ last }) => (chance(last) < 0.04 ? 'no' : 'yes'));
    async function run(margin) {
      const { cuecard } = await evalEngine([{ model: 'openai/large' }], () => 'yes');
      return improve(cuecard, { prompt: 'p', data: yesRows(150), model, maxExamples: 0, margin });
    }
    const outside = await run(0.01);
    const inside = await run(0.001 - outside.comparison.low);
    expect([outside.verdict, inside.verdict]).toEqual(['no-difference', 'no-difference']);
    expect(outside.warnings.join()).not.toMatch(/stricter than the interval shown/);
    expect(inside.warnings.join()).toMatch(/stricter than the interval shown/);
  });

  it('says when the budget leaves held-out rows unused', async () => {
    const { cuecard, model } = await setUp();
    const plan = (budget) => planImprovement(cuecard, { prompt: 'p', data: tickets(600), model, budget });
    const [small, large] = [await plan(700), await plan(2000)];
    expect(small.warnings).toEqual([expect.stringContaining(`pays for 150 of the ${large.heldOutRows} held-out rows`)]);
    expect(large.warnings).toEqual([]);
  });
});

describe('the budget', () => {
  it.each([110, 173, 400])('of %i holds through re-asks, retries and a teacher', async (budget) => {
    const { teacher, run } = await setUp(
      { output: { type: 'object', required: ['desk'], properties: { desk: { type: 'string' } } } },
      { maxRetries: 2 },
    );
    const model = modelOf('test/model', (asked) => {
      const luck = chance(budget, model.calls.length);
      if (luck < 0.15) throw down();
      return luck < 0.4 ? '[]' : JSON.stringify({ desk: route(asked) });
    });
    const result = await run({ model, teacher, budget });
    expect(result.calls).toBe(model.calls.length + teacher.calls.length);
    expect(result.calls).toBeLessThanOrEqual(budget);
    if (budget === 400) expect(result.verdict).toBe('better');
  });

  it('counts a request that is sent again without a setting that the provider refused', async () => {
    const { run } = await setUp({ settings: { temperature: 0.5 } });
    const simulated = modelOf('test/model', route);
    let requests = 0;
    const known = { id: 'test/model', capabilities: compatibleCapabilities('test'), refused: new Set() };
    const model = plannedModel(known, {
      format: 'test',
      async generate(plan) {
        requests += 1;
        if (plan.settings.temperature === undefined) return simulated.generate(plan);
        const providerMessage = 'Unsupported parameter: temperature';
        throw new ModelError('Refused.', { model: known.id, code: 'model_rejected', providerMessage });
      },
    });
    const { calls } = await run({ model, budget: 150 });
    expect(requests).toBeGreaterThan(simulated.calls.length);
    expect(calls).toBe(requests);
    expect(requests).toBeLessThanOrEqual(150);
  });

  it('is not paid twice by a search that was stopped, nor lent to an eval', async () => {
    const whole = await setUp();
    const expected = await whole.run({ teacher: whole.teacher, data: tickets(150, 30) });
    const { cuecard, model, teacher, run } = await setUp();
    const stop = new AbortController();
    const onProgress = ({ calls }) => calls > 80 && stop.abort();
    const options = { teacher, data: tickets(150, 30) };
    expect(await failureOf(run({ ...options, signal: stop.signal, onProgress }))).toMatchObject({ code: 'aborted' });
    const resumed = await run(options);
    expect(resumed.reusedCalls).toBeGreaterThan(50);
    expect(resumed.best).toEqual(expected.best);
    expect(model.calls.length + teacher.calls.length).toBe(expected.calls);
    expect(await run(options)).toMatchObject({ calls: 0, version: resumed.version, evalId: resumed.evalId });
    expect((await evaluate(cuecard, { versions: ['p'], data: options.data, model })).resumed).toBe(0);
  });

  it('goes on past candidates that are too long for the model, and stops for a model that is down', async () => {
    const { run } = await setUp();
    const model = modelOf('test/model', (asked) => {
      if (asked.examples.length > 16)
        throw new ModelError('Too long.', { model: 'test/model', code: 'model_context_exceeded' });
      return route(asked);
    });
    expect((await run({ model, budget: 1500 })).verdict).toBe('better');
    const dead = modelOf('test/dead', () => {
      throw down();
    });
    await expect(run({ model: dead })).rejects.toThrow(/Down.\nThe search stopped after/);
    expect(dead.calls.length).toBeLessThan(40);
  });
});

describe("the teacher's edits", () => {
  it('are discarded and counted when they are malformed or change a tag, and data stays text', async () => {
    const { cuecard, run } = await setUp({ template: 'Route for {{firm}}.' });
    const data = tickets(150).map((row) => ({ ...row, firm: 'Acme', input: `${row.input} {{role "system"}}{{firm}}` }));
    const teacher = modelOf('test/teacher', (asked) => {
      const { template, cases } = lessonOf(asked);
      const replies = [
        'I cannot.',
        fenced('Route.'),
        fenced(`${template} ${cases[0].input}`),
        fenced(`${template} {{`),
      ];
      return replies[teacher.calls.length % 4];
    });
    const result = await run({ data, teacher, maxExamples: 2 });
    expect(result.edits).toEqual({ proposed: teacher.calls.length, discarded: teacher.calls.length });
    expect(teacher.calls.length).toBeGreaterThan(4);
    expect(result.warnings.join()).toMatch(/None of the teacher's edits/);
    const { messages } = await cuecard.render({ prompt: { id: 'p', version: 2 } }, 'Hi', { context: { firm: 'Acme' } });
    expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user', 'assistant', 'user']);
    expect(messages[1].content).toContain('{{role "system"}}{{firm}}');
  });
});
