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
  "LangChain's own model after the prompt": async ({ ChatPromptTemplate }) =>
    (await ChatPromptTemplate.fromTemplate('{q}').pipe(new FakeChatModel({})).invoke({ q: 'Echo' })).content,
};

it.each(Object.entries(SNIPPETS))('gives what LangChain gives for %s', async (_, snippet) => {
  expect(await snippet(ours)).toEqual(await snippet(theirs));
});
