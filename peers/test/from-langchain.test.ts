import * as messages from '@langchain/core/messages';
import * as parsers from '@langchain/core/output_parsers';
import * as prompts from '@langchain/core/prompts';
import * as runnables from '@langchain/core/runnables';
import { FakeChatModel, FakeListChatModel } from '@langchain/core/utils/testing';
import { expect, it } from 'vitest';
import { z } from 'zod';
import * as library from '../../src/index.js';
import * as template from '../../src/template/index.js';
import { scriptedModel } from '../../src/testing/index.js';
import { collect } from './support.js';

const theirs = {
  ...messages,
  ...parsers,
  ...prompts,
  ...runnables,
  model: (text) => new FakeListChatModel({ responses: [text] }),
};
const ours = { ...library, ...template, model: (text) => library.chatModel(scriptedModel(() => text)) };

/** Everyday LangChain code, with its imports as an argument. */
const SNIPPETS = {
  'a text template': ({ PromptTemplate }) => PromptTemplate.fromTemplate('A {kind} joke').format({ kind: 'dry' }),
  'partial variables': async ({ PromptTemplate }) => {
    const prompt = new PromptTemplate({ template: '{a} {b}', inputVariables: ['a', 'b'] });
    return (await prompt.partial({ a: () => 'one' })).format({ b: 'two' });
  },
  "a prompt value's fields": async ({ PromptTemplate, ChatPromptTemplate }) => [
    (await PromptTemplate.fromTemplate('Hi {name}').invoke({ name: 'Ann' })).value,
    (await ChatPromptTemplate.fromTemplate('Hi {name}').invoke({ name: 'Ann' })).messages[0].content,
  ],
  placeholders: ({ ChatPromptTemplate, MessagesPlaceholder, HumanMessage, AIMessage }) =>
    ChatPromptTemplate.fromMessages([
      ['system', 'Be kind.'],
      ['placeholder', '{history}'],
      new MessagesPlaceholder({ variableName: 'notes', optional: true }),
      ['human', '{question}'],
    ]).format({ question: 'Why?', history: [new HumanMessage('Hi {x}'), new AIMessage('Hello.')] }),
  'few-shot text': ({ FewShotPromptTemplate, PromptTemplate }) =>
    new FewShotPromptTemplate({
      examples: [{ word: 'hot', opposite: 'cold' }],
      examplePrompt: PromptTemplate.fromTemplate('{word}: {opposite}'),
      prefix: 'Give opposites.',
      suffix: '{input}:',
      inputVariables: ['input'],
    }).format({ input: 'big' }),
  'few-shot chat': ({ FewShotChatMessagePromptTemplate, ChatPromptTemplate }) => {
    const examplePrompt = ChatPromptTemplate.fromMessages([
      ['human', '{sum}'],
      ['ai', '{total}'],
    ]);
    const examples = [{ sum: '2+2', total: '4' }];
    const shots = new FewShotChatMessagePromptTemplate({ examples, examplePrompt, inputVariables: [] });
    return ChatPromptTemplate.fromMessages([shots, ['human', '{input}']]).format({ input: '3+3' });
  },
  'prompt, model and parser': async ({ ChatPromptTemplate, StringOutputParser, model }) => {
    const chain = ChatPromptTemplate.fromTemplate('{q}').pipe(model('Yes.')).pipe(new StringOutputParser());
    const input = { q: 'Ready?' };
    return [await chain.invoke(input), await chain.batch([input]), (await collect(chain.stream(input))).join('')];
  },
  "a reply's text": async ({ model }) => {
    const { content, text } = await model('Yes.').invoke('Ready?');
    return [content, text];
  },
  parsers: ({ CommaSeparatedListOutputParser, JsonOutputParser, StructuredOutputParser }) =>
    Promise.all([
      new CommaSeparatedListOutputParser().parse('red, green'),
      new JsonOutputParser().parse('```json\n{"a":1}\n```'),
      StructuredOutputParser.fromNamesAndDescriptions({ answer: 'The answer' }).parse('{"answer":"Yes"}'),
      StructuredOutputParser.fromZodSchema(z.object({ score: z.number() })).parse('{"score":1}'),
    ]),
  retrieval: ({ RunnableSequence, RunnablePassthrough, PromptTemplate }) =>
    RunnableSequence.from([
      { context: async (question) => `Notes on ${question}.`, question: new RunnablePassthrough() },
      PromptTemplate.fromTemplate('{context} Explain {question}.'),
      (value) => value.toString(),
    ]).invoke('tides'),
  'assign, lambdas and maps': ({ RunnablePassthrough, RunnableLambda, RunnableParallel }) =>
    RunnablePassthrough.assign({ double: ({ n }) => 2 * n })
      .pipe(RunnableParallel.from({ sum: RunnableLambda.from(({ n, double }) => n + double) }))
      .pipe({ text: ({ sum }) => String(sum) })
      .invoke({ n: 2 }),
  'a function that routes to a chain': async ({ RunnableLambda, PromptTemplate, StringOutputParser, model }) => {
    const answer = (text) => PromptTemplate.fromTemplate('{q}').pipe(model(text));
    const chain = RunnableLambda.from(({ q }) =>
      answer(q.includes('pay') ? 'Billing will answer you within a day.' : 'Other.'),
    ).pipe(new StringOutputParser());
    const streamed = await collect(chain.stream({ q: 'pay' }));
    return [await chain.batch([{ q: 'pay' }, { q: 'hi' }]), streamed.join(''), streamed.length > 1];
  },
  'content blocks': ({ StringOutputParser, JsonOutputParser }) => {
    const blocks = [
      { type: 'thinking', thinking: 'Hm.' },
      { type: 'text', text: '{"a":' },
      { type: 'text', text: '1}' },
    ];
    const reply = new messages.AIMessage({ content: blocks });
    return Promise.all([new StringOutputParser().invoke(reply), new JsonOutputParser().invoke(reply)]);
  },
  'a cache mark': async ({ ChatPromptTemplate }) => {
    const parts = [
      { type: 'text', text: '{book}', cache_control: { type: 'ephemeral', ttl: '1h' } },
      { type: 'text', text: '{q}' },
    ];
    const prompt = ChatPromptTemplate.fromMessages([['human', parts]]);
    return template.toMessages(await prompt.invoke({ book: 'Long.', q: 'Why?' }));
  },
  'few-shot separators': ({
    FewShotPromptTemplate,
    FewShotChatMessagePromptTemplate,
    PromptTemplate,
    ChatPromptTemplate,
  }) => {
    const kinds = [
      [FewShotPromptTemplate, PromptTemplate.fromTemplate('{a}={b}')],
      [
        FewShotChatMessagePromptTemplate,
        ChatPromptTemplate.fromMessages([
          ['human', '{a}'],
          ['ai', '{b}'],
        ]),
      ],
    ];
    const ends = [
      {},
      { prefix: 'P {x}' },
      { suffix: 'S {x}' },
      { prefix: 'P', suffix: 'S {x}', exampleSeparator: '|' },
    ];
    const lists = [
      [],
      [
        { a: '1', b: '2' },
        { a: '3', b: '4' },
      ],
    ];
    const cases = ends.flatMap((end) => lists.map((examples) => ({ ...end, examples, inputVariables: ['x'] })));
    return Promise.all(
      kinds.flatMap(([Kind, examplePrompt]) =>
        cases.map((fields) => new Kind({ ...fields, examplePrompt }).format({ x: 'X' })),
      ),
    );
  },
  "a nested template's partial values": async ({ ChatPromptTemplate }) => {
    const inner = await ChatPromptTemplate.fromMessages([['system', 'Be {tone}.']]).partial({ tone: () => 'dry' });
    const outer = ChatPromptTemplate.fromMessages([inner, ['human', 'A {tone} {thing}.']]);
    return [
      outer.inputVariables,
      await outer.format({ thing: 'joke' }),
      await outer.format({ thing: 'pun', tone: 'sad' }),
    ];
  },
  "a parser's transform": async ({ StringOutputParser, JsonOutputParser, CommaSeparatedListOutputParser }) => {
    async function* pieces(...texts) {
      yield* texts;
    }
    return [
      await collect(new StringOutputParser().transform(pieces('a', 'b'), {})),
      (await collect(new JsonOutputParser().transform(pieces('{"a":', '[1]}'), {}))).at(-1),
      (await collect(new CommaSeparatedListOutputParser().transform(pieces('red, gr', 'een'), {}))).flat(),
    ];
  },
  'numbered and Markdown lists': ({ NumberedListOutputParser, MarkdownListOutputParser }) =>
    Promise.all([
      new NumberedListOutputParser().parse('Fruit:\n\n1. apple, red\n\n2. pear'),
      new MarkdownListOutputParser().parse('Fruit:\n- apple, red\n* pear'),
      new MarkdownListOutputParser().parse(''),
    ]),
  withConfig: async ({ RunnableLambda }) => {
    const who = RunnableLambda.from((_, { configurable }) => configurable.user);
    const config = { runName: 'who', configurable: { user: 'ann' } };
    const routed = RunnableLambda.from(() => who).withConfig(config);
    return [
      await who.withConfig(config).invoke(1),
      await routed.invoke(1, { configurable: { user: 'bo' } }),
      await collect(routed.stream(1)),
    ];
  },
  pick: ({ RunnablePassthrough }) =>
    Promise.all(
      ['a', ['a', 'b', 'z'], ['z']].map((keys) => new RunnablePassthrough().pick(keys).invoke({ a: 1, b: null, c: 3 })),
    ),
  withFallbacks: async ({ RunnableLambda, StringOutputParser, model }) => {
    const failing = (message) => RunnableLambda.from(() => Promise.reject(new Error(message)));
    const saved = failing('one')
      .withFallbacks([failing('two'), model('Saved.')])
      .pipe(new StringOutputParser());
    const lost = failing('one').withFallbacks({ fallbacks: [failing('two')] });
    return [
      await saved.invoke('Hi'),
      (await collect(saved.stream('Hi'))).join(''),
      await lost.invoke('Hi').catch(({ message }) => message),
    ];
  },
  returnExceptions: async ({ RunnableLambda }) => {
    const half = RunnableLambda.from((n) => (n % 2 ? Promise.reject(new Error(`${n} is odd`)) : n / 2));
    return (await half.batch([2, 3, 4], undefined, { returnExceptions: true })).map((it) => it.message ?? it);
  },
  "LangChain's own model after the prompt": async ({ ChatPromptTemplate }) =>
    (await ChatPromptTemplate.fromTemplate('{q}').pipe(new FakeChatModel({})).invoke({ q: 'Echo' })).content,
};

it.each(Object.entries(SNIPPETS))('gives what LangChain gives for %s', async (_, snippet) => {
  expect(await snippet(ours)).toEqual(await snippet(theirs));
});
