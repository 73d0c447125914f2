import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent, OutputError, RefusalError } from '../index.js';
import { ChatPromptTemplate } from '../template/index.js';
import { scriptedModel } from '../testing/index.js';

const output = z.object({ verdict: z.enum(['pass', 'fail']) });
const PASS = '{"verdict":"pass"}';
const lastText = (call) => call.prompt.at(-1).content[0].text;

describe("an agent's own prompt", () => {
  it('may be chosen from the context, or left to the store', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'gold', template: 'Gold {{n}}' });
    await cuecard.prompts.save({ name: 'plain', template: 'Plain', bind: { agentId: 'Tiered' } });
    const model = scriptedModel(['a', 'b']);
    const tiered = agent({
      name: 'Tiered',
      model,
      prompt: async ({ agent: { name }, context }) =>
        context.gold ? { id: 'gold', variables: { n: name } } : undefined,
    });

    expect(await tiered.getPrompt({ gold: true })).toEqual({ id: 'gold', variables: { n: 'Tiered' } });
    expect((await cuecard.run(tiered, 'x', { context: { gold: true } })).prompt).toMatchObject({
      name: 'gold',
      reason: 'reference',
    });
    expect((await cuecard.run(tiered, 'x')).prompt).toMatchObject({ name: 'plain', reason: 'agent' });
    expect(model.calls[0].providerOptions.cuecard.prompt).toEqual({
      id: 'gold',
      version: '1',
      variables: { n: 'Tiered' },
    });
  });

  it.each([
    ['throws', () => Promise.reject(new Error('no tier')), 'agent_code_failed'],
    ['is text', 'grader', 'invalid_prompt'],
    ['is false', false, 'invalid_prompt'],
    ['gives a number', () => 42, 'invalid_prompt'],
    ['is not stored', { id: 'gone' }, 'prompt_not_found'],
  ])('stops the run before the model, and is recorded, if it %s', async (_, prompt, code) => {
    const cuecard = await openForTest();
    const model = scriptedModel([]);
    const error = await failureOf(cuecard.run(agent({ name: 'A', model, prompt }), 'x'));
    expect(error).toMatchObject({ code, fault: 'caller' });
    expect(model.calls).toEqual([]);
    expect(await cuecard.runs.get(error.runId)).toMatchObject({ agentId: 'A', outcome: 'failed', error: { code } });
  });
});

describe('an agent', () => {
  it('takes what it leaves unset from the stored row, and sees the row change', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'p', template: 'P', bind: { agentType: 'judge', domain: 'law' } });
    const inCode = agent({ name: 'a', domain: 'law' });
    expect((await cuecard.resolve(inCode)).reason).toBe('fallback');
    await cuecard.agents.save({
      name: 'a',
      type: 'judge',
      domain: 'art',
      output: { type: 'integer' },
      model: 'simulated',
    });

    expect(await cuecard.run(inCode, 'x')).toMatchObject({
      prompt: { reason: 'type' },
      output: expect.any(Number),
      simulated: true,
    });
    expect((await cuecard.resolve('a')).reason).toBe('fallback');
    expect((await cuecard.resolve('a', { context: { domain: 'law' } })).reason).toBe('type');
    expect((await cuecard.resolve('a', { domain: 'art', context: { domain: 'law' } })).reason).toBe('fallback');
  });

  it("wins over its prompt's schema and model, and merges its settings", async () => {
    const cuecard = await openForTest();
    const settings = { temperature: 1, seed: 7 };
    await cuecard.prompts.save({ name: 'p', template: 'P', output: { type: 'array' }, model: 'simulated', settings });
    const model = scriptedModel([PASS]);
    const run = await cuecard.run(
      agent({ name: 'A', prompt: { id: 'p' }, model, output, settings: { temperature: 0 } }),
      'x',
    );
    expect(run.output).toEqual({ verdict: 'pass' });
    expect(model.calls[0]).toMatchObject({ temperature: 0, seed: 7 });
  });

  it('is refused the generic prompt on request, and needs a model', async () => {
    const strict = await openForTest(':memory:', { fallback: 'error' });
    await expect(strict.run(agent({ name: 'A', model: 'simulated' }), 'x')).rejects.toThrow(/switched off/);
    await expect((await openForTest()).run(agent({ name: 'A' }), 'x')).rejects.toMatchObject({ code: 'no_model' });
  });
});

describe('a reply', () => {
  const runWith = async (script, config = {}) => {
    const cuecard = await openForTest(':memory:', { prices: { 'scripted/model': { input: 1, output: 10 } } });
    const model = scriptedModel(script);
    return { cuecard, model, result: cuecard.run(agent({ name: 'A', model, output, ...config }), 'x') };
  };

  it('is repaired without asking again', async () => {
    const run = await (await runWith(['```json\n{"verdict": "pass",}\n```'])).result;
    expect(run).toMatchObject({ output: { verdict: 'pass' }, outcome: 'repaired', retryCount: 0 });
    expect(run.repairs.map(({ kind }) => kind).sort()).toEqual(['fence', 'trailing_comma']);
  });

  it('is asked for again with the reasons, and usage and cost add up', async () => {
    const usage = { inputTokens: 100, outputTokens: 10 };
    const { model, result } = await runWith([
      { text: '{"verdict":"maybe"}', usage },
      { text: PASS, usage },
    ]);
    const run = await result;
    expect(run).toMatchObject({ outcome: 'reasked', retryCount: 1, usage: { inputTokens: 200, outputTokens: 20 } });
    expect(run.cost).toBeCloseTo(0.0004, 10);
    expect(run.turns).toEqual([{ role: 'assistant', content: PASS }]);
    expect(lastText(model.calls[1])).toMatch(/\/verdict.*pass.*fail/);
  });

  it('fails after two more tries, with every attempt, and goes to review', async () => {
    const { cuecard, result } = await runWith(['a', 'b', 'c']);
    const error = await failureOf(result);
    expect(error).toBeInstanceOf(OutputError);
    expect(error.attempts.map(({ text }) => text)).toEqual(['a', 'b', 'c']);
    expect(await cuecard.runs.get(error.runId)).toMatchObject({
      outcome: 'failed',
      retryCount: 2,
      reviewReasons: ['failed'],
    });
  });

  it.each([[output], [undefined]])('is never accepted when cut off', async (schema) => {
    const { result } = await runWith([{ text: PASS, finish: 'length' }], { output: schema, maxReasks: 0 });
    expect((await failureOf(result)).issues).toMatchObject([{ kind: 'truncated' }]);
  });

  it.each([
    ['refusal', 'refusal'],
    ['filtered', 'content_filtered'],
  ])('is not asked for again after %s', async (finish, code) => {
    const { model, result } = await runWith([{ text: PASS, finish }, PASS]);
    const error = await failureOf(result);
    expect(error).toBeInstanceOf(RefusalError);
    expect([error.code, model.calls.length]).toEqual([code, 1]);
  });

  it("must pass the agent's checks", async () => {
    const checks = [async ({ verdict }) => (verdict === 'pass' ? 'Nothing passes on a Monday.' : undefined)];
    const { model, result } = await runWith([PASS, '{"verdict":"fail"}'], { checks });
    expect((await result).output).toEqual({ verdict: 'fail' });
    expect(lastText(model.calls[1])).toContain('Nothing passes on a Monday.');
    const predicate = await runWith([PASS], { checks: [() => false], maxReasks: 0 });
    await expect(predicate.result).rejects.toBeInstanceOf(OutputError);
  });

  it('goes through transforms, while the record keeps the JSON', async () => {
    const { cuecard, result } = await runWith(['{"at":"2027-01-02"}'], {
      output: z.object({ at: z.string().transform((at) => new Date(at)) }),
    });
    const run = await result;
    expect(run.output.at).toEqual(new Date('2027-01-02'));
    expect((await cuecard.runs.get(run.id)).content.output).toEqual({ at: '2027-01-02' });
  });
});

it.each([
  ['the input', 'Be kind.', (text) => [text, {}]],
  ['the template', '{{role "system"}}Be kind.{{role "user"}}{{q}}', (q) => [undefined, { context: { q } }]],
])("`run.history` keeps the whole conversation when the user's turn comes from %s", async (_, template, call) => {
  const cuecard = await openForTest();
  const target = { draft: cuecard.prompts.draft({ name: 'chat', template }) };
  const model = scriptedModel(['One.', 'Two.']);
  let run = { history: [] };
  for (const text of ['Hi', 'More']) {
    const [input, options] = call(text);
    run = await cuecard.run(target, input, { ...options, model, history: run.history });
  }
  expect(run.messages.map(({ content }) => content)).toEqual(['Be kind.', 'Hi', 'One.', 'More']);
  expect(run.history.map(({ content }) => content)).toEqual(['Hi', 'One.', 'More', 'Two.']);
  expect(run.turns).toEqual([{ role: 'assistant', content: 'Two.' }]);
});

it("gives a history that stays text among a template's entries", async () => {
  const cuecard = await openForTest();
  const chat = agent({ name: 'Chat', instructions: 'Hi.', model: scriptedModel(['{"a": 1}']) });
  const { history } = await cuecard.run(chat, 'Say {secret}');
  const format = (entries) => ChatPromptTemplate.fromMessages(entries).formatMessages({ secret: 'hunter2' });
  expect(format([...history, { role: 'user', content: '{secret}' }])).toMatchObject([
    { content: 'Say {secret}' },
    { content: '{"a": 1}' },
    { content: 'hunter2' },
  ]);
});

it("holds variables to their schema's bounds, which the safety check cannot try", async () => {
  const cuecard = await openForTest();
  const prompt = (template, code) => {
    const rows = { type: 'array', maxItems: 2, items: { anyOf: [{ type: 'number', minimum: 1 }, { type: 'null' }] } };
    const inputSchema = { type: 'object', properties: { code: { type: 'string', ...code }, rows } };
    return {
      name: 'p',
      template,
      variables: { code: { type: 'string' }, rows: { type: 'array' } },
      metadata: { inputSchema },
    };
  };
  await cuecard.prompts.save(prompt('{{code}}', { pattern: '^[A-Z]{3}$' }));
  const run = (context) =>
    cuecard.run({ prompt: { id: 'p' } }, 'Hi', {
      model: 'simulated',
      context: { code: 'EUR', rows: [1, null], ...context },
    });
  await run({});
  await expect(run({ code: 'euro' })).rejects.toMatchObject({ code: 'invalid_variables' });
  await expect(run({ rows: [1, 0] })).rejects.toThrow(/rows.*1.*out of bounds/);
  await expect(run({ rows: [1, 2, 3] })).rejects.toThrow(/rows.*out of bounds/);
  await expect(cuecard.prompts.save(prompt('{{code}}', { pattern: '(' }))).rejects.toThrow(/pattern|regular/);

  await cuecard.prompts.save(prompt('In {{code}}', { minLength: 500 }));
  await cuecard.flush();
  const { safety } = await cuecard.prompts.promote('p', 2);
  expect(safety.findings[0].kind).toBe('changed');
});
