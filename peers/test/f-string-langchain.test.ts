import * as theirMessages from '@langchain/core/messages';
import * as theirs from '@langchain/core/prompts';
import { RunnableLambda } from '@langchain/core/runnables';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as ours from '../../src/template/index.js';

const NAMES = ['a', 'B', 'first_name', 'a.b', ' a ', 'x:.2f', '名前', '0'];
const piece = fc.oneof(
  fc.constantFrom(...NAMES).map((name) => `{${name}}`),
  fc.constantFrom('{{', '}}', '\n', '\\', '$&', '"'),
  fc.string({ unit: 'grapheme', maxLength: 5 }).map((text) => text.replace(/[{}]/g, '$&$&')),
);
// Null is left out: LangChain prints the word, and Cuecard nothing.
const value = fc.oneof(fc.string(), fc.jsonValue({ maxDepth: 2 })).filter((json) => json !== null);

test('generated f-strings render as in LangChain', async () => {
  const values = fc.record(Object.fromEntries(NAMES.map((name) => [name, value])));
  const agrees = fc.asyncProperty(fc.array(piece), values, async (pieces, given) => {
    const [mine, reference] = [ours, theirs].map(({ PromptTemplate }) => PromptTemplate.fromTemplate(pieces.join('')));
    expect(mine.inputVariables).toEqual(reference.inputVariables);
    expect(mine.format(given)).toBe(await reference.format(given));
  });
  await fc.assert(agrees, { seed: 7, numRuns: 2000 });
});

test.each(['{a', 'a}', '{a}}', '{missing}'])('both refuse %j', async (source) => {
  for (const { PromptTemplate } of [ours, theirs]) {
    await expect((async () => PromptTemplate.fromTemplate(source).format({ a: 1 }))()).rejects.toThrow();
  }
});

test('the same code gives the same prompts with either import', async () => {
  const build = async (library) => {
    const { ChatPromptTemplate, FewShotChatMessagePromptTemplate, FewShotPromptTemplate, PromptTemplate } = library;
    const examples = [
      { q: '1+1', a: '2' },
      { q: '2+2', a: '4' },
    ];
    const chat = ChatPromptTemplate.fromMessages([
      library.SystemMessagePromptTemplate.fromTemplate('You teach {topic}.'),
      new FewShotChatMessagePromptTemplate({
        examples,
        examplePrompt: ChatPromptTemplate.fromMessages([
          ['human', '{q}'],
          ['ai', '{a}'],
        ]),
        inputVariables: [],
      }),
      new library.MessagesPlaceholder('history'),
      ['placeholder', '{scratch}'],
      {
        role: 'user',
        content: [
          { type: 'text', text: '{q}' },
          { type: 'image_url', image_url: '{url}' },
        ],
      },
    ]);
    const history = [
      new library.HumanMessage('{raw}'),
      new library.AIMessage({ content: '', tool_calls: [{ id: 'c1', name: 'add', args: { a: 1 } }] }),
      new library.ToolMessage({ content: '2', tool_call_id: 'c1' }),
    ];
    const text = new FewShotPromptTemplate({
      examples,
      examplePrompt: PromptTemplate.fromTemplate('{q}={a}'),
      prefix: 'Sums',
      suffix: '{q}=',
      inputVariables: ['q'],
    });
    const filled = await chat.partial({ topic: () => 'sums' });
    const asked = await filled.invoke({ history, q: '3+3', url: 'https://example.com/a.png' });
    return [ours.toMessages(asked), await text.format({ q: '3+3' })];
  };
  expect(await build(ours)).toEqual(await build({ ...theirs, ...theirMessages }));
});

test("a prompt pipes into LangChain's runnables and its simulated chat model", async () => {
  const prompt = ours.ChatPromptTemplate.fromMessages([
    ['system', 'Be brief.'],
    ['user', '{q}'],
  ]);
  let seen = [];
  const callbacks = [
    {
      handleChatModelStart: (_model, [messages]) => {
        seen = messages;
      },
      awaitHandlers: true,
    },
  ];
  const steps = prompt
    .pipe(new FakeListChatModel({ responses: ['Yes.'], callbacks }))
    .pipe(RunnableLambda.from(({ content }) => content));
  expect(await steps.invoke({ q: 'Tea?' })).toBe('Yes.');
  expect(ours.toMessages(seen)).toEqual(prompt.formatMessages({ q: 'Tea?' }));
});
