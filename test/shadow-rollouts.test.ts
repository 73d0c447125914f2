import { expect, it, onTestFinished, vi } from 'vitest';
import { z } from 'zod';
import { agent, ModelError, tool } from '../src/index.js';
import { scriptedModel } from '../src/testing/index.js';
import { failureOf, openForTest } from './support/engines.js';
import { startGateway } from './support/gateway.js';
import { advanceClock, JUDGE, outage } from './support/scorers.js';
import { eachSqlStore, eachStore } from './support/stores.js';

const GRADER = { prompt: { id: 'grader' } };
const VERDICT = {
  type: 'object',
  properties: { reasoning: { type: 'string' }, verdict: { enum: ['good', 'bad'] } },
  required: ['reasoning', 'verdict'],
};
const isGood = ({ output }) => output.verdict === 'good';

/**
 * A shadow of grader@2, on a scripted model. An input is the control's verdict and the challenger's, as in `bad good`.
 * Each version gives its own name as its reasoning.
 */
async function start({ url = undefined, rollout = {}, versions = [{}, {}], reply = undefined, ...options } = {}) {
  const model = scriptedModel((call) => {
    const reasoning = /Old|New/.exec(call.prompt[0].content)[0];
    const input = call.prompt.find(({ role }) => role === 'user').content[0].text;
    const verdict = input.split(' ')[Number(reasoning === 'New')];
    return reply?.({ ...call, reasoning, verdict }) ?? JSON.stringify({ reasoning, verdict });
  });
  const defaults = { model, scorers: { quality: isGood }, maxRetries: 0, onError() {} };
  const cuecard = await openForTest(url, { ...defaults, ...options });
  for (const [at, age] of ['Old', 'New'].entries()) {
    await cuecard.prompts.save({ name: 'grader', template: `${age}.`, output: VERDICT, ...versions[at] });
  }
  await cuecard.scorers.save({ name: 'quality', prompt: 'grader' });
  await cuecard.rollouts.start('grader', { version: 2, shadow: true, metric: 'quality', guardrails: [], ...rollout });
  async function traffic(input: string, count: number, optionsFor = (_at: number) => ({})) {
    for (let at = 0; at < count; at++) {
      expect((await cuecard.run(GRADER, input, optionsFor(at))).output.reasoning).toBe('Old');
    }
  }
  const status = () => cuecard.rollouts.status('grader');
  const worked = () => cuecard.work().then(status);
  const challengerCalls = () => model.calls.filter(({ prompt }) => prompt[0].content.startsWith('New'));
  return { cuecard, traffic, status, worked, challengerCalls };
}

eachSqlStore(({ freshUrl }) => {
  it('promotes on nine wins, with no caller exposed and no run of the challenger recorded', async () => {
    const { cuecard, traffic, status, worked } = await start({ url: await freshUrl() });
    await traffic('good good', 5);
    await traffic('bad good', 8);
    expect(await status()).toMatchObject({ share: 1, shadow: { waiting: 13 }, waiting: { for: 'worker' } });
    expect(await worked()).toMatchObject({ state: 'running', units: 13, shadow: { compared: 13, calls: 13 } });
    await traffic('bad good', 1);
    const { arms, summary, history, ...ended } = await worked();
    expect(ended).toMatchObject({ state: 'promoted', winner: 2, shadow: { compared: 14, waiting: 0 } });
    expect(arms.map(({ share, units, metrics }) => [share, units, metrics[0].mean])).toEqual([
      [1, 14, 5 / 14],
      [0, 14, 1],
    ]);
    expect(arms[1].metrics[0].low).toBeGreaterThan(0);
    expect(history.at(-1).units).toBe(14);
    expect(summary).toMatch(/latency is not comparable/);
    expect((await cuecard.runs.list({ prompt: 'grader', version: 2 })).items).toEqual([]);
    expect((await cuecard.run(GRADER, 'bad good')).output.reasoning).toBe('New');
  });

  it("erases a unit's pairs, and exports the others", async () => {
    const { cuecard, traffic, worked } = await start({ url: await freshUrl(), rollout: { metric: 'preference' } });
    await traffic('bad good', 2, (at) => ({ unit: `user-${at}` }));
    await cuecard.work();
    await traffic('bad good', 1, () => ({ unit: 'user-0' }));
    await cuecard.runs.erase({ unit: 'user-0' });
    const left = { units: 1, shadow: { toJudge: 1, waiting: 0 } };
    expect(await worked()).toMatchObject(left);
    const copy = await openForTest();
    await copy.restore(await cuecard.export({ runs: true }));
    expect(await copy.rollouts.status('grader')).toMatchObject(left);
    expect(await copy.rollouts.pairs('grader')).toEqual(await cuecard.rollouts.pairs('grader'));
  });
});

eachStore(({ freshUrl, key }) => {
  it('shows what the challenger and the judges cost in the cost report, and stores no run of theirs', async () => {
    const { cuecard, traffic } = await start({
      url: await freshUrl(),
      key,
      prices: { 'scripted/model': { input: 1000, output: 0 } },
      reply: ({ reasoning }) => ({
        text: JSON.stringify({ reasoning, verdict: 'good' }),
        usage: { inputTokens: 1000, outputTokens: 0 },
      }),
    });
    const output = { type: 'object', properties: { verdict: { enum: ['good', 'bad'] } }, required: ['verdict'] };
    const template = '{{role "system"}}Old hand, judge this.{{role "user"}}{{output}}';
    await cuecard.prompts.save({ name: 'judge', template, output });
    await cuecard.scorers.save({ name: 'judged', prompt: 'grader', judge: 'judge', sample: 1 });
    await traffic('good good', 3);
    await cuecard.work();

    const { rows, sources } = await cuecard.runs.costs({ source: 'shadow', by: 'version' });
    expect(rows).toMatchObject([{ prompt: 'grader', version: 2, runs: 3, cost: 3, inputTokens: 3000 }]);
    expect(sources).toMatchObject([{ source: 'live', cost: 3 }, { source: 'judge', cost: 3 }, { source: 'shadow' }]);
    expect((await cuecard.runs.list()).items).toHaveLength(3);
  });

  it('shows a person only the pairs that differ, blind, and promotes on their choices', async () => {
    const { cuecard, traffic, worked } = await start({ url: await freshUrl(), key, rollout: { metric: 'preference' } });
    await traffic('good good', 10);
    await traffic('bad good', 30);
    expect(await worked()).toMatchObject({ shadow: { compared: 40, toJudge: 30 }, waiting: { for: 'person' } });
    const pairs = await cuecard.rollouts.pairs('grader', { limit: 100 });
    expect(Object.keys(pairs[0]).sort()).toEqual(['a', 'b', 'history', 'id', 'input', 'variables']);
    expect(new Set(pairs.map(({ a }) => a.verdict))).toEqual(new Set(['good', 'bad']));

    await cuecard.rollouts.prefer('grader', pairs[0].id, 'tie');
    expect((await failureOf(cuecard.rollouts.prefer('grader', pairs[0].id, 'a'))).code).toBe('pair_not_found');
    const states = [];
    for (const { id, a } of pairs.slice(1, 10)) {
      states.push((await cuecard.rollouts.prefer('grader', id, a.verdict === 'good' ? 'a' : 'b')).state);
    }
    expect(states).toEqual([...Array(8).fill('running'), 'promoted']);
  });
});

it('does not take pairs that nobody has judged for ties', async () => {
  const { traffic, worked } = await start({ rollout: { metric: 'preference' } });
  await traffic('bad good', 400);
  const { state, arms } = await worked();
  expect([state, arms[1].metrics[0].low, arms[1].metrics[0].high]).toEqual(['running', -1, 1]);
});

it('makes no more calls once it is stopped', async () => {
  const { cuecard, traffic, worked, challengerCalls } = await start();
  await traffic('bad good', 2);
  expect((await cuecard.rollouts.status('grader')).shadow.waiting).toBe(2);
  expect((await cuecard.rollouts.stop('grader')).shadow.waiting).toBe(0);
  expect([(await worked()).state, challengerCalls()]).toEqual(['stopped', []]);
});

it('rolls back a worse challenger, and one that fails', async () => {
  const failing = ({ reasoning }) => (reasoning === 'New' ? 'No idea.' : undefined);
  for (const [input, reply, metric] of [
    ['good bad', undefined, 'quality'],
    ['good good', failing, 'quality'],
    ['good good', failing, 'valid'],
    ['good good', failing, 'preference'],
  ]) {
    const { traffic, worked } = await start({ reply, rollout: { metric } });
    await traffic(input, 9);
    expect((await worked()).state).toBe('rolled-back');
  }
});

it('holds a winner until its guardrails are shown safe, and rolls back one that costs too much', async () => {
  const prices = { 'scripted/model': { input: 1, output: 1 } };
  for (const [tokens, state] of [
    [100, 'promoted'],
    [200, 'rolled-back'],
  ]) {
    const reply = ({ reasoning, verdict }) => ({
      text: JSON.stringify({ reasoning, verdict }),
      usage: { inputTokens: reasoning === 'New' ? tokens : 100, outputTokens: 0 },
    });
    const { traffic, worked } = await start({ reply, prices, rollout: { guardrails: undefined } });
    await traffic('bad good', 10);
    expect(await worked()).toMatchObject({ state: 'running', guardrails: ['failure', 'cost'] });
    await traffic('good good', 115);
    expect((await worked()).state).toBe(state);
  }
});

it("mirrors a unit's first three calls, a share of the units, and no more than maxUnits", async () => {
  const { cuecard, traffic, worked } = await start({ rollout: { maxUnits: 60 } });
  await traffic('bad good', 20, () => ({ unit: 'busy' }));
  expect(await worked()).toMatchObject({ state: 'running', units: 1, shadow: { compared: 3 } });
  await cuecard.rollouts.share('grader', 0.2);
  await traffic('good good', 200, (at) => ({ unit: `user-${at % 100}` }));
  const { units, share, shadow } = await worked();
  expect([share, units > 1 && units < 55, shadow.compared]).toEqual([0.2, true, 3 + 2 * (units - 1)]);
  await cuecard.rollouts.share('grader', 1);
  await traffic('good good', 70);
  expect(await worked()).toMatchObject({ state: 'inconclusive', units: 60 });
});

it('mirrors neither pinned calls nor feedback, and repeats the history, instructions and settings', async () => {
  const { cuecard, worked, challengerCalls } = await start({ versions: [{}, { settings: { topP: 0.5 } }] });
  await cuecard.run({ prompt: { id: 'grader', version: 1 } }, 'bad good');
  const history = [
    { role: 'user', content: 'bad good' },
    { role: 'assistant', content: 'Go on.' },
  ];
  const own = agent({ name: 'Own', ...GRADER, settings: { temperature: 0.1 } });
  const run = await cuecard.run(own, 'And now?', { history, settings: { seed: 7 } });
  await cuecard.feedback(run.id, { quality: 1, thumbs: 0 });
  expect(await worked()).toMatchObject({
    guardrails: [],
    arms: [{ metrics: [{ mean: 0 }] }, { metrics: [{ mean: 1 }] }],
  });
  expect(challengerCalls()).toMatchObject([{ temperature: 0.1, seed: 7, topP: 0.5, prompt: { length: 4 } }]);
});

it('skips what it cannot repeat, with the reason, and then only recommends', async () => {
  let executed = 0;
  const look = tool({ name: 'look', description: 'Looks', parameters: { type: 'object' }, execute: () => ++executed });
  const { cuecard, traffic, worked } = await start({
    versions: [{ template: 'Old {{user.name}}.' }, { template: 'New {{user.name}}.' }],
    redact: (text) => text.replace('secret', '[hidden]'),
    reply: ({ tools, prompt }) => (tools && prompt.length === 2 ? { toolCalls: [{ name: 'look' }] } : undefined),
  });
  const context = { user: { name: 'Ada' } };
  await traffic('bad good secret', 8, () => ({ context }));
  await cuecard.run(agent({ name: 'Tools', ...GRADER, tools: [look] }), 'bad good', { context });
  await cuecard.run(agent({ name: 'Checks', ...GRADER, checks: [() => undefined] }), 'bad good', { context });
  await failureOf(cuecard.run(GRADER, 'bad good', { context, model: scriptedModel([outage()]) }));
  await traffic('bad good', 9, () => ({ context }));
  const { shadow, state, recommended, summary } = await worked();
  expect(shadow.skipped).toEqual({ content_redacted: 8, tools_ran: 1, checks_in_code: 1, no_answer: 1 });
  expect([state, recommended, executed, shadow.calls]).toEqual(['running', 'promote', 1, 9]);
  expect(summary).toMatch(/Most calls were skipped.* 8 \(content redacted\)/);
  await cuecard.prompts.promote('grader', 2);
  expect((await worked()).state).toBe('promoted');
});

it.each([
  ['{{user.name}}', '{{user.name}} {{user.name}}', 0],
  ['{{json user}}', '{{user.plan}}', 0],
  ['{{note}}', '{{#if note}}Yes{{/if}} {{#if unsent}}No{{/if}}', 0],
  ['{{user.name}}', '{{note}}', 1],
  ['{{user.name}}', '{{#if note}}Yes{{/if}}', 1],
  ['{{user.name}}', '{{#if user.plan}}Yes{{/if}}', 1],
  ['{{#if note}}Yes{{/if}}', '{{note}}', 1],
  ['{{#each items}}{{id}}{{/each}}', '{{#each items}}{{#if late}}!{{/if}}{{/each}}', 1],
])('after %s, which keeps only what it read, %s skips %i', async (before, after, skips) => {
  const { traffic, worked } = await start({
    versions: [{ template: `Old ${before}` }, { template: `New ${after}` }],
    rollout: { force: true },
  });
  const context = { user: { name: 'Ada', plan: 'pro' }, note: 'Hello', items: [{ id: 1, late: true }] };
  await traffic('bad good', 1, () => ({ context }));
  expect((await worked()).shadow).toMatchObject({ compared: 1 - skips, skipped: skips ? { variable_missing: 1 } : {} });
});

it("skips every call under capture 'metrics', and a pair whose answer would be redacted", async () => {
  const redact = (text) => text.replace('New', '[hidden]');
  for (const [options, reason] of [
    [{ capture: 'metrics' }, 'content_not_kept'],
    [{ redact }, 'challenger_redacted'],
  ]) {
    const { traffic, worked } = await start({ ...options, rollout: { metric: 'preference' } });
    await traffic('bad good', 1);
    expect((await worked()).shadow).toMatchObject({ compared: 0, toJudge: 0, skipped: { [reason]: 1 } });
  }
});

it("waits out an outage, and counts a refused request as the challenger's failure", async () => {
  let error = outage();
  const { traffic, worked } = await start({ reply: ({ reasoning }) => (reasoning === 'New' ? error : undefined) });
  await traffic('good good', 9);
  expect(await worked()).toMatchObject({
    units: 0,
    waiting: { for: 'worker' },
    summary: expect.stringMatching(/down/),
  });
  error = new ModelError('Too long.', { model: 'scripted', code: 'model_context_exceeded', status: 400 });
  advanceClock(60_000);
  expect((await worked()).state).toBe('rolled-back');
});

it('does not score a call for tools against a finished answer, unless the caller takes such calls back', async () => {
  const look = tool({ name: 'look', description: 'Looks', parameters: { type: 'object' }, execute: () => 'Seen' });
  const reply = ({ reasoning }) => (reasoning === 'New' ? { toolCalls: [{ name: 'look' }] } : undefined);
  for (const [executeTools, expected] of [
    [undefined, { state: 'running', shadow: { compared: 0, skipped: { challenger_called_tools: 9 }, unscored: 9 } }],
    [false, { state: 'rolled-back', shadow: { compared: 9 } }],
  ]) {
    const { cuecard, worked } = await start({ reply });
    const looker = agent({ name: 'Looker', ...GRADER, tools: [look] });
    for (let at = 0; at < 9; at++) await cuecard.run(looker, 'good good', { executeTools });
    expect(await worked()).toMatchObject(expected);
  }
});

it('only recommends a challenger whose bad answers made the scorer throw', async () => {
  function quality({ output }) {
    if (output.reasoning === 'New' && output.verdict === 'bad') throw new TypeError('It has no items.');
    return isGood({ output });
  }
  const { traffic, worked } = await start({ scorers: { quality } });
  await traffic('good bad', 10);
  await traffic('bad good', 10);
  expect(await worked()).toMatchObject({
    state: 'running',
    recommended: 'promote',
    shadow: { compared: 10, unscored: 10 },
    summary: expect.stringMatching(/answers that got no score/),
  });
});

it("does not credit the challenger with escaping a schema's refinements", async () => {
  const { cuecard, worked } = await start({ rollout: { metric: 'valid' } });
  const output = z
    .object({ reasoning: z.string(), verdict: z.enum(['good', 'bad']) })
    .refine(({ verdict }) => verdict === 'good');
  const strict = agent({ name: 'Strict', ...GRADER, output });
  for (let at = 0; at < 9; at++) await failureOf(cuecard.run(strict, 'bad bad'));
  await failureOf(cuecard.run(strict, 'unlisted unlisted'));
  expect(await worked()).toMatchObject({
    state: 'running',
    shadow: { compared: 1, skipped: { refinement_in_code: 9 }, unscored: 9 },
  });
});

it.for([
  ['refine', z.string().refine((text) => text === 'Old'), 'running'],
  ['superRefine', z.string().superRefine((text, { addIssue }) => void (text === 'Old' || addIssue('No'))), 'running'],
  ['transform', z.string().transform(String).pipe(z.literal('Old')), 'running'],
  ['min', z.string().min(1), 'promoted'],
])('promotes a winner by itself only if it met the whole schema: %s', async ([, reasoning, state]) => {
  const { cuecard, worked } = await start();
  const strict = agent({
    name: 'Strict',
    ...GRADER,
    output: z.object({ reasoning, verdict: z.enum(['good', 'bad']) }),
  });
  for (let at = 0; at < 12; at++) await cuecard.run(strict, 'bad good');
  const status = await worked();
  expect(status.state).toBe(state);
  if (state === 'promoted') expect(status.shadow.unchecked).toBe(0);
  else {
    expect(status).toMatchObject({ recommended: 'promote', shadow: { compared: 12, unchecked: 12 } });
    expect(status.summary).toMatch(/not held to the output schema's refinements/);
  }
});

it('only recommends a winner that is far slower', async () => {
  let waited = 0;
  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + waited);
  onTestFinished(() => clock.mockRestore());
  const reply = ({ reasoning }) => {
    if (reasoning === 'New') waited += 2000;
  };
  const { traffic, worked } = await start({ reply });
  await traffic('bad good', 12);
  const status = await worked();
  expect(status).toMatchObject({ state: 'running', recommended: 'promote', shadow: { farSlower: 12 } });
  expect(status.summary).toMatch(/over twice as long/);
});

it("holds the challenger to its caller's grounding rules", async () => {
  const look = tool({ name: 'look', description: 'Looks', parameters: { type: 'object' }, execute: () => 'Seen' });
  const reply = () => '{"reasoning":"in Paris","verdict":"good"}';
  for (const tools of [[], [look]]) {
    const { cuecard, worked } = await start({ reply, rollout: { metric: 'valid' } });
    const quoter = agent({ name: 'Quoter', ...GRADER, tools, signals: { grounding: { reasoning: 'quote' } } });
    await failureOf(cuecard.run(quoter, 'good good'));
    await cuecard.run(quoter, 'good good in Paris');
    expect((await worked()).arms.map(({ metrics }) => metrics[0].mean)).toEqual([0.5, 0.5]);
  }
});

it("does not blame the control for a fallback model's answer", async () => {
  const { traffic, worked } = await start();
  const model = [scriptedModel(() => outage()), scriptedModel(() => '{"reasoning":"Old","verdict":"bad"}')];
  await traffic('good good', 1, () => ({ model }));
  expect((await worked()).shadow).toMatchObject({ compared: 0, waiting: 0, skipped: { fallback_answered: 1 } });
});

it('keeps saying that the provider lacks the model, however often a worker tries', async () => {
  const error = new ModelError('No such model.', { model: 'scripted', code: 'model_not_found', status: 404 });
  const { traffic, worked } = await start({ reply: ({ reasoning }) => (reasoning === 'New' ? error : undefined) });
  await traffic('good good', 1);
  for (let tries = 0; tries < 3; tries++) expect((await worked()).shadow.problem).toMatch(/model_not_found/);
});

it('leaves the calls for a process that has the scorer and the model', async () => {
  for (const [options, problem] of [
    [{ scorers: {} }, /no function "quality"/],
    [
      { versions: [{}, { model: 'anthropic/claude-sonnet-4-6' }], providers: { anthropic: { apiKey: '' } } },
      /lacks the challenger's model/,
    ],
  ]) {
    const { traffic, worked } = await start(options);
    await traffic('bad good', 1);
    expect(await worked()).toMatchObject({ shadow: { waiting: 1 }, summary: expect.stringMatching(problem) });
  }
});

it('only recommends on a judge that no reviewer has checked, and asks it once about equal answers', async () => {
  const model = scriptedModel(({ prompt: [system, user] }) => {
    if (system.content.startsWith('Is'))
      return JSON.stringify({ reason: '', pass: /"output":"good"/.test(user.content[0].text) });
    return user.content[0].text.split(' ')[Number(system.content === 'New.')];
  });
  const cuecard = await openForTest(undefined, { model });
  for (const template of ['Old.', 'New.']) await cuecard.prompts.save({ name: 'grader', template });
  await cuecard.prompts.save(JUDGE);
  await cuecard.scorers.save({ name: 'polite', prompt: 'grader', judge: JUDGE.name });
  await cuecard.rollouts.start('grader', { version: 2, shadow: true, metric: 'polite', guardrails: [] });
  for (const input of ['good good', ...Array(9).fill('bad good')]) await cuecard.run(GRADER, input);
  await cuecard.work();
  const { recommended, shadow, summary } = await cuecard.rollouts.status('grader');
  expect([recommended, shadow.calls]).toEqual(['promote', 2 + 9 * 3]);
  expect(summary).toMatch(/not yet shown to agree with reviewers/);
});

it.each([
  [{ metric: 'thumbs' }, /no scorer "thumbs", and users' feedback cannot/],
  [{ guardrails: ['thumbs'] }, /no scorer "thumbs"/],
  [{ metric: 'latency' }, /not comparable/],
  [{ metric: 'valid', guardrails: ['preference'] }, /only be a shadow's metric/],
  [{ share: 1.5 }, /share must be a fraction/],
])('refuses %j', async (rollout, message) => {
  expect((await failureOf(start({ rollout }))).message).toMatch(message);
});

it("tries another model on the gateway's calls, with the client's settings, from a push", async () => {
  const seen = [];
  const { server } = await startGateway(({ model, body }) => {
    seen.push([model, body.temperature]);
    return model;
  });
  const push = (model, options) =>
    server.api('admin', 'POST', '/api/prompts/push', {
      batch: { prompts: [{ name: 'echo', template: 'Hi.', model }] },
      ...options,
    });
  await push('compatible/small', {});
  const pushed = await push('compatible/large', { rollout: { shadow: true, metric: 'preference' } });
  expect(pushed.body.rollouts).toEqual([{ name: 'echo', version: 2 }]);

  const tools = [{ type: 'function', function: { name: 'look', parameters: { type: 'object' } } }];
  for (const more of [{ temperature: 0.3 }, { tools }]) {
    const request = { prompt: { id: 'echo' }, messages: [{ role: 'user', content: 'Hello' }], ...more };
    const { body } = await server.api('app', 'POST', '/v1/chat/completions', request);
    expect(body.choices[0].message.content).toBe('small');
  }
  await server.cuecard.work();
  expect(seen.filter(([model]) => model === 'large')).toEqual([['large', 0.3]]);
  const { body: status } = await server.api('editor', 'GET', '/api/rollouts/status?name=echo');
  expect(status.shadow).toMatchObject({ toJudge: 1, skipped: { client_tools_or_files: 1 } });
  const { body: pairs } = await server.api('editor', 'GET', '/api/rollouts/pairs?name=echo');
  expect([pairs[0].a, pairs[0].b].sort()).toEqual(['large', 'small']);
});
