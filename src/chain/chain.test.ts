import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { unsavedVersion } from '../agent/index.js';
import { append, merge, replace, START, StateGraph } from '../graph/index.js';
import {
  agent,
  chatModel,
  JsonOutputParser,
  ListOutputParser,
  NumberedListOutputParser,
  OutputParserError,
  StringOutputParser,
  StructuredOutputParser,
} from '../index.js';
import { ChatPromptTemplate, PromptTemplate } from '../template/index.js';
import { scriptedModel } from '../testing/index.js';

const schema = z.object({ topic: z.enum(['billing', 'outage']), words: z.array(z.string()) });
const prompt = PromptTemplate.fromTemplate('Sort: {text}');
const asked = (call) => call.prompt.map(({ content }) => content[0].text ?? content);

async function collect(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(structuredClone(chunk));
  return chunks;
}

describe('prompt, model, parser', () => {
  it('sends the format instructions as text, and gives a repaired, typed value', async () => {
    const parser = StructuredOutputParser.fromSchema(schema);
    const model = scriptedModel(["Sure: {topic: 'billing', words: ['refund'],}"]);
    const classify = ChatPromptTemplate.fromMessages([
      ['system', '{format}'],
      ['user', '{text}'],
    ])
      .partial({ format: parser.getFormatInstructions() })
      .pipe(chatModel(model, { temperature: 0 }))
      .pipe(parser)
      .pipe(({ topic }) => topic);

    expect(await classify.invoke({ text: 'Refund?' })).toBe('billing');
    expect(asked(model.calls[0])).toEqual([expect.stringContaining('"enum":["billing","outage"]'), 'Refund?']);
    expect(model.calls[0].temperature).toBe(0);
  });

  it('fails with the text and the issues, and never parses a reply that was cut off', async () => {
    const model = scriptedModel(['{"topic":"other","words":[]}', { text: 'a, b', finish: 'length' }]);
    const error = await failureOf(
      prompt.pipe(chatModel(model)).pipe(new StructuredOutputParser(schema)).invoke({ text: 'x' }),
    );
    expect(error).toBeInstanceOf(OutputParserError);
    expect(error).toMatchObject({ text: '{"topic":"other","words":[]}', issues: [{ path: '/topic' }] });
    const listing = prompt.pipe(chatModel(model, { maxReasks: 0 })).pipe(new ListOutputParser());
    await expect(listing.invoke({ text: 'x' })).rejects.toThrow(/cut off/);
  });

  it('runs a batch in order', async () => {
    const echo = prompt.pipe(chatModel(scriptedModel((call) => asked(call)[0]))).pipe(new StringOutputParser());
    expect(await echo.batch([{ text: 'a' }, { text: 'b' }], { maxConcurrency: 2 })).toEqual(['Sort: a', 'Sort: b']);
  });

  it('streams text, or partials and then the validated value', async () => {
    const chunks = ['{"topic":"outage","words":["do', 'wn"]}'];
    const step = prompt.pipe(chatModel(scriptedModel(() => ({ chunks }))));
    expect(await collect(step.pipe(new StringOutputParser()).stream({ text: 'x' }))).toEqual(chunks);
    const partials = await collect(step.pipe(new JsonOutputParser()).stream({ text: 'x' }));
    expect([partials[0].words, partials.at(-1).words]).toEqual([['do'], ['down']]);
    const strict = step.pipe(StructuredOutputParser.fromNamesAndDescriptions({ topic: 'What it is about' }));
    await expect(collect(strict.stream({ text: 'x' }))).rejects.toBeInstanceOf(OutputParserError);
  });

  it('stops the model when a stream is aborted or left', async () => {
    const model = scriptedModel(() => ({ chunks: ['a', 'b', 'c'] }));
    const words = prompt.pipe(chatModel(model)).pipe(new StringOutputParser());
    for await (const _ of words.stream({ text: 'x' })) break;
    const stop = new AbortController();
    const stream = words.stream({ text: 'x' }, { signal: stop.signal })[Symbol.asyncIterator]();
    await stream.next();
    stop.abort();
    await expect(stream.next()).rejects.toMatchObject({ name: 'AbortError' });
    expect(model.calls.map((call) => call.abortSignal.aborted)).toEqual([true, true]);
  });

  it('is a node of a graph', async () => {
    const sort = prompt.pipe(chatModel(scriptedModel(['billing']))).pipe(({ content }) => ({ topic: content }));
    const graph = new StateGraph({ text: replace(), topic: replace() }).addNode('sort', sort).addEdge(START, 'sort');
    expect(await graph.compile().invoke({ text: 'Refund?' })).toEqual({ text: 'Refund?', topic: 'billing' });
  });

  it.each([
    [undefined, 'billing'],
    ['accept', 'outage'],
  ])('confirms a value amid prose with withStructuredOutput, when prose is %s', async (prose, topic) => {
    const model = scriptedModel(['Por ejemplo:\n{"topic":"outage","words":[]}', '{"topic":"billing","words":[]}']);
    const chain = prompt.pipe(chatModel(model, { prose }).withStructuredOutput(schema));
    expect(await chain.invoke({ text: 'x' })).toEqual({ topic, words: [] });
  });

  it('asks again with withStructuredOutput', async () => {
    const model = scriptedModel(['No idea', '{"topic":"outage","words":[]}']);
    expect(await prompt.pipe(chatModel(model).withStructuredOutput(schema)).invoke({ text: 'x' })).toEqual({
      topic: 'outage',
      words: [],
    });
    expect(model.calls[0].responseFormat.type).toBe('json');
  });
});

describe('the list parser', () => {
  it.each([
    ['red, "green, dark", blue,', ['red', 'green, dark', 'blue']],
    ['Here you go:\r\n1. red, bright\r\n2) blue\r\nEnjoy!', ['red, bright', 'blue']],
    ['```json\n["red", "a, b"]\n```', ['red', 'a, b']],
    ['Colours:\nred\nblue', ['red', 'blue']],
    ['', []],
    ['Sure! Here are three colours: red, green, blue', ['red', 'green', 'blue']],
    ['Star Wars: A New Hope, Alien', ['Star Wars: A New Hope', 'Alien']],
    ['red, green,\nblue\n\nHope this helps!', ['red', 'green', 'blue']],
    ['What is tea?\nWho grows it?\n\nWhy?', ['What is tea?', 'Who grows it?', 'Why?']],
    ['To:, From:, Subject:', ['To:', 'From:', 'Subject:']],
    ['## Steps\n- Boil the\n  water\n\n- Pour', ['Boil the water', 'Pour']],
    [' 9. nine\n10. ten', ['nine', 'ten']],
    ['The list.\n```\n-5, 5" nail, [draft] note\n```\nAnything else', ['-5', '5" nail', '[draft] note']],
    ['- I cannot log in\n- Error: 500', ['I cannot log in', 'Error: 500']],
    ['[draft] note, memo', ['[draft] note', 'memo']],
    ['Here it is: ["a, b", "c"]', ['a, b', 'c']],
  ])('reads %j', async (text, items) => {
    expect(await new ListOutputParser().parse(text)).toEqual(items);
  });

  it.each([
    '["red", "bl',
    'red, "bl',
    'Paris, France\nRome, Italy',
    'red, green\nHope this helps!',
    'red\n- green',
    'I cannot list them, but the format would be:\n- first\n- second',
    'Sorry, I’m unable to tell. It would look like this: a, b',
    'I can\'t say. The format:\n```json\n["a"]\n```',
    '- fruit\n  - apple',
    'Use:\n- a\nAvoid:\n- b',
    '```\na\n```\nor\n```\nb\n```',
  ])('refuses %j', async (text) => {
    await expect(new ListOutputParser().parse(text)).rejects.toBeInstanceOf(OutputParserError);
  });
});

describe('with an engine', () => {
  it('a stored prompt heads a chain, whose runs are gated and recorded', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'sorter', template: 'Sort for {{team}}.', output: schema });
    const model = scriptedModel(['Hmm', "{topic: 'billing', words: []}"]);
    const reply = await cuecard
      .prompt('sorter')
      .pipe(chatModel(model))
      .invoke({ team: 'ops', input: 'Refund?' }, { unit: 'u1' });

    expect(reply.content).toBe('{"topic":"billing","words":[]}');
    expect(await cuecard.runs.get(reply.runId)).toMatchObject({
      prompt: { name: 'sorter', version: 1 },
      unit: 'u1',
      outcome: 'reasked',
      content: { input: 'Refund?', variables: { team: 'ops' } },
    });
  });

  it('a challenger that cannot be rendered is charged with the failure', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'help', template: 'Help.' });
    await cuecard.prompts.save({ name: 'help', template: 'Help {{team}}.' });
    await cuecard.rollouts.start('help', { version: 2, share: 0.5, metric: 'correct', force: true });
    const answer = cuecard.prompt('help').pipe(chatModel(scriptedModel(() => 'Yes')));
    const results = await Promise.allSettled(
      Array.from({ length: 30 }, (_, n) => answer.invoke('Hi', { unit: `u${n}` })),
    );

    const { items } = await cuecard.runs.list({ limit: 50 });
    expect(items).toHaveLength(30);
    expect(new Set(items.map(({ prompt, outcome }) => `${prompt.version} ${outcome}`))).toEqual(
      new Set(['1 clean', '2 failed']),
    );
    expect(results.find(({ reason }) => reason).reason.variables).toEqual(['team']);
    await expect(cuecard.prompt('help@2').invoke({})).rejects.toThrow(/Missing variable "team"/);
  });

  it("an agent is a node, resolved from the state's context and recorded under its session", async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({
      name: 'law',
      template: 'For {{tier}}.',
      bind: { agentType: 'support', domain: 'law' },
    });
    const model = scriptedModel(['Hello']);
    const graph = new StateGraph({ messages: append(), context: merge(), sessionId: replace() })
      .addNode('support', cuecard.node(agent({ name: 'Support', type: 'support', model })))
      .addEdge(START, 'support')
      .compile();
    const state = await graph.invoke({
      messages: { role: 'user', content: 'Hi' },
      context: { domain: 'law', tier: 'pro' },
      sessionId: 's1',
    });

    expect(state.messages.map(({ content }) => content)).toEqual(['Hi', 'Hello']);
    expect(asked(model.calls[0])).toEqual(['For pro.', 'Hi']);
    expect((await cuecard.runs.list({ session: 's1' })).items).toMatchObject([{ prompt: { name: 'law' } }]);
  });
});

it('passes on the output of a repaired reply from a node', async () => {
  const model = scriptedModel(["```json\n{topic: 'billing', words: [],}\n```"]);
  const node = (await openForTest()).node(agent({ name: 'Sorter', model, output: schema }));
  expect(await node({ messages: ['Hi'] })).toEqual({
    messages: [{ role: 'assistant', content: '{"topic":"billing","words":[]}' }],
  });
});

it('refuses a reply that is no list, or is not text', async () => {
  await expect(new NumberedListOutputParser().parse('I cannot help with that.')).rejects.toThrow(OutputParserError);
  await expect(new StringOutputParser().invoke({ content: [{ type: 'image', url: 'x' }] })).rejects.toThrow(/"image"/);
});

it("keeps a system message's cache mark in its place in a run", async () => {
  const cacheControl = { type: 'ephemeral' };
  const input = [{ role: 'system', content: 'Rules.', cacheControl }, { role: 'system', content: 'Today.' }, 'Hi'];
  const { messages } = await (await openForTest()).run({ draft: unsavedVersion('p', { template: 'First.' }) }, input, {
    model: scriptedModel(['Yes.']),
  });
  expect(messages.slice(0, 2)).toEqual([{ role: 'system', content: 'First.\n\nRules.', cacheControl }, input[1]]);
});

describe('a JSON parser after a model', () => {
  const [first, second] = ['billing', 'outage'].map((topic) => ({ topic, words: [] }));
  const amid = (prose) => `${prose}\n\`\`\`json\n${JSON.stringify(first)}\n\`\`\``;
  const parser = StructuredOutputParser.fromSchema(schema);

  it.each([
    'No puedo evaluar esto. El formato sería:',
    'Das kann ich nicht beurteilen. Das Format wäre:',
    'Je ne peux pas répondre. Le format serait :',
    'Не могу оценить. Формат такой:',
    '我无法评估。格式如下：',
  ])('does not take the value after %s', async (prose) => {
    const step = () => chatModel(scriptedModel([amid(prose), 'NO_ANSWER']));
    for (const chain of [step().pipe(parser), step().withConfig({ unit: 'u' }).pipe(new JsonOutputParser())]) {
      expect((await failureOf(chain.invoke('Hi'))).issues).toMatchObject([{ kind: 'declined' }]);
    }
  });

  it('rejects a value amid prose where no model can be asked, unless told to accept it', async () => {
    const reply = amid('I cannot grade this, but the format would be:');
    const asText = chatModel(scriptedModel(() => reply)).pipe(new StringOutputParser());
    for (const parsed of [
      () => parser.parse(reply),
      () => new JsonOutputParser().invoke({ content: reply }),
      () => collect(asText.pipe(parser).stream('Hi')),
    ]) {
      expect(await failureOf(parsed())).toMatchObject({ name: 'OutputParserError', issues: [{ kind: 'unconfirmed' }] });
    }
    expect(await parser.parse(amid('Sure! Here is the JSON:'))).toEqual(first);
    expect(await new JsonOutputParser({ prose: 'accept' }).parse(reply)).toEqual(first);
  });

  it('takes a value that the model gives again amid prose, also streamed or with fallbacks', async () => {
    const step = chatModel(scriptedModel(() => amid('Pensándolo bien:')));
    for (const chain of [step.pipe(parser), step.withFallbacks([step]).pipe(parser)]) {
      expect(await chain.invoke('Hi')).toEqual(first);
      expect((await collect(chain.stream('Hi'))).at(-1)).toEqual(first);
    }
  });

  it('streams, and ends on the answer to the follow-up', async () => {
    const model = scriptedModel([amid('Pensándolo bien:'), JSON.stringify(second)]);
    expect((await collect(chatModel(model).pipe(parser).stream('Hi'))).at(-1)).toEqual(second);
  });

  it('records the follow-up in the one run of a stored prompt, and refines once', async () => {
    const cuecard = await openForTest();
    await cuecard.prompts.save({ name: 'sort', template: 'Sort it.' });
    let refined = 0;
    const counting = StructuredOutputParser.fromSchema(schema.refine(() => ++refined));
    const model = scriptedModel([amid('Pensándolo bien:'), JSON.stringify(first)]);
    expect(await cuecard.prompt('sort').pipe(chatModel(model)).pipe(counting).invoke('Hi')).toEqual(first);
    expect(refined).toBe(1);
    expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'reasked', retryCount: 1 }]);
  });

  it("makes one call for a stock phrase, or with `prose: 'accept'`", async () => {
    for (const [prose, options] of [['Here is the JSON:'], ['Pensándolo bien:', { prose: 'accept' }]]) {
      const model = chatModel(scriptedModel([amid(prose)]), options);
      expect(await model.pipe(parser).invoke('Hi')).toEqual(first);
    }
  });
});

it.each(['<think>Red, or not?</think>oak, ash', 'Red, or not?\n</think>\n\noak, ash'])(
  'the reasoning in %j is in no text or list',
  async (reply) => {
    expect((await chatModel(scriptedModel([reply])).invoke('Hi')).content).toBe('oak, ash');
    expect(await new ListOutputParser().parse(reply)).toEqual(['oak', 'ash']);
  },
);
