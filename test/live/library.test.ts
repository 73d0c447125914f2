import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { checkModel } from '../../src/diagnostics/index.js';
import { agent, chatModel, StringOutputParser, tool } from '../../src/index.js';
import { PromptTemplate } from '../../src/template/index.js';
import { failureOf } from '../support/engines.js';
import {
  ADA,
  askPopulation,
  collect,
  EARLIER_CALLS,
  local,
  models,
  open,
  POPULATION,
  providers,
  tellPopulation,
} from './support.js';

const person = { prompt: { id: 'person' } };
const capital = { prompt: { id: 'capital', variables: { country: 'France' } } };
const textOf = (events) => events.map((event) => (event.type === 'text' ? event.text : '')).join('');

describe.each(models)('%s', (model) => {
  test('answers in text, and the run is recorded with its tokens', async () => {
    const cuecard = await open(model);
    const run = await cuecard.run(capital);
    expect(run).toMatchObject({ output: expect.stringContaining('Paris'), model, simulated: false });
    expect(run.usage.inputTokens).toBeGreaterThan(10);
    expect(run.usage.outputTokens).toBeGreaterThan(0);
    const { inputTokens, outputTokens } = run.usage;
    expect(await cuecard.runs.get(run.id)).toMatchObject({
      content: { output: run.output },
      model,
      usage: { inputTokens, outputTokens },
    });
  });

  test('answers with a value that fits the schema', async () => {
    const cuecard = await open(model);
    expect((await cuecard.run(person, ADA)).output).toEqual({ name: 'Ada', age: 36 });
  });

  test('streams text in pieces that add up to the output', async () => {
    const cuecard = await open(model);
    const events = await collect(cuecard.stream(capital));
    const { run } = events.at(-1);
    expect(run.output).toContain('Paris');
    expect(textOf(events)).toBe(run.output);
    expect(run.usage.outputTokens).toBeGreaterThan(0);
    if (local) expect(events.filter(({ type }) => type === 'text').length).toBeGreaterThan(3);
  });

  test('streams an object, with characters of several bytes whole', async () => {
    const cuecard = await open(model);
    const events = await collect(cuecard.stream(person, 'Zoë is 7 years old.'));
    expect(events.findLast(({ type }) => type === 'partial').partial).toEqual({ name: 'Zoë', age: 7 });
    expect(events.at(-1).run.output).toEqual({ name: 'Zoë', age: 7 });
  });

  test('asks again when a check turns a reply down', async () => {
    const cuecard = await open(model);
    const objections = [`Answer again for this sentence: ${ADA}`];
    const run = await cuecard.run(agent({ name: 'Extractor', ...person, checks: [() => objections.pop()] }), ADA);
    expect(run).toMatchObject({ outcome: 'reasked', retryCount: 1, output: { name: 'Ada', age: 36 } });
  });

  test('never passes off a cut-off reply as an answer', async () => {
    const cuecard = await open(model);
    const limits = { settings: { maxOutputTokens: 16 }, maxReasks: 0 };
    const story = cuecard.run(agent({ name: 'a storyteller', ...limits }), 'Tell a long story about a dragon.');
    expect(await failureOf(story)).toMatchObject({ code: 'invalid_output', issues: [{ kind: 'truncated' }] });
  });

  test.each(['run', 'stream'])('calls a tool and answers with its result, through %s', async (method) => {
    const cuecard = await open(model);
    const calls = [];
    const execute = (args) => {
      calls.push(args);
      return tellPopulation(731);
    };
    const clerk = agent({ name: 'Clerk', prompt: { id: 'clerk' }, tools: [tool({ ...POPULATION, execute })] });
    const history = EARLIER_CALLS.flatMap(({ question, call, answer }) => [
      { role: 'user', content: question },
      { role: 'assistant', content: '', toolCalls: [call] },
      { role: 'tool', toolCallId: call.id, toolName: call.name, content: answer },
      { role: 'assistant', content: answer },
    ]);
    const result = cuecard[method](clerk, askPopulation('Ashby'), { history });
    const run = method === 'run' ? await result : (await collect(result)).at(-1).run;
    expect(calls).toEqual([{ village: 'Ashby' }]);
    expect(run.output).toContain('731');
  });

  test('runs chains: invoked, batched, streamed and structured', async () => {
    const step = chatModel(model, { providers });
    const ask = PromptTemplate.fromTemplate('What is the capital of {country}? Answer in one short sentence.')
      .pipe(step)
      .pipe(new StringOutputParser());
    expect(await ask.batch([{ country: 'France' }, { country: 'Japan' }])).toEqual([
      expect.stringContaining('Paris'),
      expect.stringContaining('Tokyo'),
    ]);
    expect((await collect(ask.stream({ country: 'France' }))).join('')).toContain('Paris');

    const extract = step.withStructuredOutput(z.object({ name: z.string(), age: z.int() }));
    const shown = [
      { role: 'user', content: 'Tom is 20 years old.' },
      { role: 'assistant', content: '{"name":"Tom","age":20}' },
    ];
    expect(await extract.invoke([...shown, { role: 'user', content: ADA }])).toEqual({ name: 'Ada', age: 36 });
  });
});

// llama-server enforces a schema over Chat Completions only. Left to its prompt, this model fits none of these.
describe.each(models.slice(0, 1))('%s, with no examples', (model) => {
  test.each([
    ['a label', z.enum(['adult', 'child'])],
    ['a list', z.array(z.enum(['Ada', 'Tom'])).length(1)],
    ['a pattern', z.object({ initials: z.string().regex(/^[A-Z]{2}$/) })],
  ])('gives %s', async (_, output) => {
    const cuecard = await open(model);
    const run = await cuecard.run(agent({ name: 'an extractor', output }), 'Ada King is 36 years old.');
    expect(output.safeParse(JSON.parse(run.text)).success).toBe(true);
  });

  test('passes `cuecard check --model`', async () => {
    const { features } = await checkModel(model, { providers });
    expect(features).toMatchObject(Array(4).fill({ status: 'passed' }));
  });
});

describe.runIf(local).each(models)('%s, when a call goes wrong', (model) => {
  test('says that the input is too long for the model', async () => {
    const cuecard = await open(model);
    const error = await failureOf(cuecard.run(person, 'word '.repeat(5000)));
    expect(error).toMatchObject({ status: 400, retryable: false, message: expect.stringContaining('context size') });
  });

  test('records a stream that its reader left, and goes on to the next call', async () => {
    const cuecard = await open(model);
    for await (const { type } of cuecard.stream(agent({ name: 'a storyteller' }), 'Tell a long story.')) {
      if (type === 'text') break;
    }
    expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'failed' }]);
    expect((await cuecard.run(capital)).output).toContain('Paris');
  });
});
