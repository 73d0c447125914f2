import { afterAll, expect, it } from 'vitest';
import { z } from 'zod';
import { append, replace, START, StateGraph } from '../src/graph/index.js';
import { agent, chatModel, hostedPrompts, openCuecard, tool } from '../src/index.js';
import { startServer } from '../src/server/index.js';
import { scriptedModel } from '../src/testing/index.js';

const cuecard = await openCuecard(':memory:', { model: 'simulated' });
afterAll(() => cuecard.close());
await cuecard.prompts.save({ name: 'lease', template: 'Use {{lease}}', variables: { lease: 'No pets are allowed.' } });

const prompt = { id: 'lease' };
const open = (options) => openCuecard(':memory:', options);
const chain = cuecard.prompt('lease').pipe(chatModel());
const graph = new StateGraph({ messages: append(), unit: replace() })
  .addNode('answer', cuecard.node({ prompt }))
  .addEdge(START, 'answer')
  .compile();

it.each([
  ['Did you mean `output`?', () => agent({ name: 'A', ouput: {} })],
  ['Did you mean `checks`?', () => agent({ name: 'A', check: [] })],
  ['Did you mean `sample`?', () => agent({ name: 'A', review: { sampel: 1 } })],
  ['Did you mean "grounding"?', () => agent({ name: 'A', signals: { gronding: {} } })],
  ['Did you mean "temperature"?', () => agent({ name: 'A', settings: { temprature: 0 } })],
  ['Did you mean `parameters`?', () => agent({ name: 'A', tools: { find: { inputSchema: {}, execute() {} } } })],
  ['Did you mean `description`?', () => tool({ name: 'find', descripton: 'Finds', execute() {} })],
  ['Did you mean "maxOutputTokens"?', () => cuecard.run({ prompt }, 'Hi', { settings: { maxTokens: 5 } })],
  ["`unit` is not an option of a call's target", () => cuecard.run({ prompt, unit: 'u' }, 'Hi')],
  ["`version` is not an option of a call's target", () => cuecard.render({ prompt, version: 2 }, 'Hi')],
  ['`prompt` takes no options', () => cuecard.prompt('lease', { version: 2 })],
  ['of a chain. Did you mean `unit`?', () => chain.invoke('Hi', { userId: 'u' })],
  ['of a graph. Did you mean `sessionId`?', () => graph.invoke({}, { threadId: 's' })],
  ['Did you mean `update`?', () => cuecard.node({ prompt }, { udpate() {} })],
  ['Did you mean `comment`?', () => cuecard.feedback('id', { ok: 1 }, { coment: 'Rude' })],
  ['Did you mean `timeoutMs`?', () => cuecard.flush({ timeout: 1 })],
  ['Did you mean `forever`?', () => cuecard.work({ forver: true })],
  ['Did you mean `redact`?', () => open({ redcat: (text) => text })],
  ['Did you mean `failed`?', () => open({ review: { faild: false } })],
  ['`redact` must be a function', () => open({ redact: /secret/ })],
  ['Did you mean `baseURL`?', () => open({ providers: { openai: { baseUrl: 'http://127.0.0.1:1' } } })],
  ['Did you mean `openai`?', () => open({ providers: { openAI: {} } })],
  ['Did you mean `dailyCalls`?', () => open({ worker: { dailyCall: 1 } })],
  ['`apiKey` is not an option', () => hostedPrompts({ baseURL: 'http://127.0.0.1:1', apiKey: 'k' })],
  ['Did you mean `adminKey`?', () => startServer({ cuecard, port: 0, adminkey: false })],
])('refuses an option that would do nothing: %s', async (message, call) => {
  await expect(async () => call()).rejects.toMatchObject({
    fault: 'caller',
    message: expect.stringContaining(message),
  });
});

it("takes a copy of an agent, and LangChain's options in a chain or a graph", async () => {
  expect(agent({ ...agent({ name: 'A' }), name: 'B' }).name).toBe('B');
  const config = { callbacks: [], runId: 'r', timeout: 1000, context: {}, configurable: { thread_id: 't' } };
  expect(await chain.invoke('Hi', config)).toMatchObject({ role: 'assistant' });
  expect((await graph.invoke({}, config)).messages).toHaveLength(1);
});

it("records a graph's runs for the unit in its options, unless the state has one", async () => {
  await graph.invoke({}, { unit: 'given', sessionId: 'chat', tenant: 'acme' });
  await graph.invoke({ unit: 'own' }, { unit: 'given', sessionId: 'chat' });
  expect((await cuecard.runs.list({ session: 'chat' })).items).toMatchObject([
    { unit: 'own' },
    { unit: 'given', tenant: 'acme' },
  ]);
});

it('finds and erases a run by the numbers that its call gave as ids', async () => {
  const { id } = await cuecard.run({ prompt }, 'Hi', { unit: 17, sessionId: 18, tenant: 19n });
  expect((await cuecard.runs.list({ unit: 17, session: 18, tenant: 19n })).items).toMatchObject([{ id }]);
  expect((await cuecard.runs.session(18)).items).toHaveLength(1);
  expect((await cuecard.runs.stats(prompt.id, { tenant: 19 })).versions).toMatchObject([{ runs: 1 }]);
  expect(await cuecard.runs.erase({ unit: 17 })).toEqual({ runs: 1 });
});

const output = z.object({
  quote: z.string().nullable(),
  cited: z.array(z.object({ id: z.string() })).optional(),
  byName: z.record(z.string(), z.string()).optional(),
});
const answer = (signals, quote) => {
  const model = scriptedModel([JSON.stringify({ quote })]);
  return cuecard.run(agent({ name: 'A', prompt, output, signals, model, maxReasks: 0 }), 'Pets?');
};

it.each(['qoute', 'quote.text', 'cited.ids', 'cited.0.id'])('refuses to ground %s, which is no field', async (path) => {
  const signals = { grounding: { [path]: 'quote' } };
  await expect(answer(signals, 'Made up')).rejects.toThrow(/is not a field/);
  await expect(cuecard.prompts.save({ name: 'other', template: 'A', output, signals })).rejects.toThrow(/not a field/);
});

it.each(['confidnce', 'quote.score', 'cited.0.score'])(
  'refuses confidence from %s, which is no field',
  async (path) => {
    const signals = { confidence: path };
    await expect(answer(signals, null)).rejects.toThrow(`names "${path}", which is not a field`);
    await expect(cuecard.prompts.save({ name: 'other', template: 'A', output, signals })).rejects.toThrow(
      /not a field/,
    );
  },
);

it('reads confidence from an item of a list', async () => {
  const output = z.object({ guesses: z.array(z.object({ score: z.number() })) });
  const model = scriptedModel(['{"guesses": [{"score": 0.75}, {"score": 0.25}]}']);
  const guesser = agent({ name: 'A', prompt, output, signals: { confidence: 'guesses.0.score' }, model });
  expect((await cuecard.run(guesser, 'Pets?')).confidence).toBe(0.75);
});

it('grounds a field in a list or a record, and takes null for no quote', async () => {
  const grounding = { quote: 'quote', 'cited.id': 'id', 'byName.any': 'quote' };
  expect((await answer({ grounding }, null)).outcome).toBe('clean');
});

it('blames the caller for a source that does not exist, and the model for a blank quote', async () => {
  const grounding = { quote: 'quote' };
  await expect(answer({ grounding, sources: ['contract'] }, 'No pets are allowed.')).rejects.toMatchObject({
    fault: 'caller',
    message: expect.stringMatching(/"contract".*Known: lease, input/),
  });
  for (const blank of ['', ' ']) {
    await expect(answer({ grounding, sources: ['lease'] }, blank)).rejects.toMatchObject({ code: 'invalid_output' });
  }
});
