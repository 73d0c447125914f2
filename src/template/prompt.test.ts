import { describe, expect, test } from 'vitest';
import {
  AIMessage,
  ChatPromptTemplate,
  FewShotChatMessagePromptTemplate,
  FewShotPromptTemplate,
  HumanMessage,
  HumanMessagePromptTemplate,
  InputError,
  MessagesPlaceholder,
  PromptTemplate,
  SystemMessage,
  SystemMessagePromptTemplate,
  ToolMessage,
  toMessages,
} from './index.js';
import { isPromptValue } from './internal.js';

const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });

describe('PromptTemplate', () => {
  test('is made either way', () => {
    const prompt = new PromptTemplate({ template: '{a} {b}', inputVariables: ['a'], partialVariables: { b: 2 } });
    expect(prompt.format({ a: 1 })).toBe('1 2');
    expect(prompt).toMatchObject({ inputVariables: ['a'], template: '{a} {b}' });
    expect(PromptTemplate.fromTemplate('x')).toBeInstanceOf(PromptTemplate);
    expect(prompt.partial({ a: 1 })).toBeInstanceOf(PromptTemplate);
    expect(prompt).not.toBeInstanceOf(ChatPromptTemplate);
    expect(() => new PromptTemplate({ template: '{a} {b}', inputVariables: ['a'] })).toThrow(/"b"/);
  });

  test('calls a partial function at each render, unless a value is passed', () => {
    let calls = 0;
    const prompt = PromptTemplate.fromTemplate('{n}').partial({ n: () => ++calls });
    expect([prompt.format({}), prompt.format({ n: 9 }), prompt.format({ n: undefined })]).toEqual(['1', '9', '2']);
  });

  test('gives a value that is text or messages', () => {
    const value = PromptTemplate.fromTemplate('Hi {a}').invoke({ a: 'Bo' });
    expect([isPromptValue(value), `${value}`, toMessages(value)]).toEqual([true, 'Hi Bo', [user('Hi Bo')]]);
  });

  test('applies declarations', () => {
    const variables = { n: { type: 'number' }, tone: { default: 'dry' }, note: { required: false } };
    const prompt = PromptTemplate.fromTemplate('{n} {tone}{note}', { variables });
    expect(prompt.format({ n: 1 })).toBe('1 dry');
    expect(() => prompt.format({ n: '1' })).toThrow(InputError);
  });

  test('in mustache, takes history for a variable and leaves out the fields of items', () => {
    const prompt = PromptTemplate.fromTemplate('{{history}}{{#xs}}{{id}}{{/xs}}', { templateFormat: 'mustache' });
    expect(prompt.inputVariables).toEqual(['history', 'xs']);
    expect(() => prompt.format({})).toThrow(/"history"/);
  });
});

describe('ChatPromptTemplate', () => {
  test('renders templates, and leaves messages and history as they are', () => {
    const prompt = ChatPromptTemplate.fromMessages([
      SystemMessagePromptTemplate.fromTemplate('On {topic}'),
      new HumanMessage('{raw}'),
      new MessagesPlaceholder('history'),
      ['placeholder', '{scratch}'],
      { role: 'ai', content: '{topic}?' },
      new HumanMessagePromptTemplate(PromptTemplate.fromTemplate('{q}').partial({ q: 'why' })),
    ]);
    expect(prompt.inputVariables).toEqual(['topic', 'history', 'scratch']);
    expect(prompt.format({ topic: 'tea', history: [['ai', '{q}']] })).toBe(
      'System: On tea\nHuman: {raw}\nAI: {q}\nAI: tea?\nHuman: why',
    );
    expect(() => prompt.formatMessages({})).toThrow(/"topic", "history"/);
  });

  test('fills in image parts', () => {
    const parts = [
      { type: 'text', text: '{q}' },
      { type: 'image_url', image_url: { url: 'data:image/png;base64,{png}', detail: 'low' } },
    ];
    expect(ChatPromptTemplate.fromMessages([['user', parts]]).formatMessages({ q: 'What?', png: 'AA' })).toEqual([
      user([
        { type: 'text', text: 'What?' },
        { type: 'image', url: 'data:image/png;base64,AA', detail: 'low' },
      ]),
    ]);
  });

  test('hands out messages that can be changed safely', () => {
    const prompt = ChatPromptTemplate.fromMessages([new SystemMessage('s')]);
    prompt.formatMessages({})[0].content = 'changed';
    expect(prompt.format({})).toBe('System: s');
  });
});

describe('few-shot templates', () => {
  const examples = [
    { q: '{1}', a: 'x' },
    { q: '2', a: 'y' },
  ];

  test('join text', () => {
    const examplePrompt = PromptTemplate.fromTemplate('{q}={a}');
    const format = (fields) => new FewShotPromptTemplate({ examplePrompt, ...fields }).format({ q: 3 });
    expect(format({ examples, prefix: 'Go', suffix: '{q}=' })).toBe('Go\n\n{1}=x\n\n2=y\n\n3=');
    expect(format({ examples, exampleSeparator: '|' })).toBe('|{1}=x|2=y|');
    expect(format({ examples: [], prefix: 'Go', suffix: 'on' })).toBe('Go\n\non');
    expect(format({ exampleSelector: { selectExamples: ({ q }) => [{ q, a: 'z' }] } })).toBe('\n\n3=z\n\n');
  });

  test('add turns', () => {
    const examplePrompt = ChatPromptTemplate.fromMessages([
      ['human', '{q}'],
      ['ai', '{a}'],
    ]);
    const prompt = ChatPromptTemplate.fromMessages([
      new FewShotChatMessagePromptTemplate({ examples, examplePrompt }),
      '{q}',
    ]);
    expect(prompt.formatMessages({ q: '3' })).toEqual([
      user('{1}'),
      assistant('x'),
      user('2'),
      assistant('y'),
      user('3'),
    ]);
  });
});

describe('messages', () => {
  const calling = { ...assistant(''), toolCalls: [{ id: 'c1', name: 'add', arguments: '{"a":1}' }] };
  const result = { role: 'tool', content: '2', toolCallId: 'c1' };

  test('are plain data', () => {
    expect(new AIMessage({ content: '', tool_calls: [{ id: 'c1', name: 'add', args: { a: 1 } }] })).toStrictEqual(
      calling,
    );
    expect([new ToolMessage('2', 'c1'), ToolMessage({ content: '2', tool_call_id: 'c1' })]).toStrictEqual([
      result,
      result,
    ]);
    expect(user('x')).toBeInstanceOf(HumanMessage);
  });

  test("are read from OpenAI's shape, and ours are unchanged", () => {
    const read = toMessages([
      {
        role: 'assistant',
        content: null,
        tool_calls: [{ id: 'c1', type: 'function', function: { name: 'add', arguments: '{"a":1}' } }],
      },
      { role: 'tool', tool_call_id: 'c1', content: [{ type: 'text', text: '2' }] },
      user([{ type: 'file', file: { file_id: 'file-1', filename: 'a.pdf' } }]),
    ]);
    expect(read).toEqual([calling, result, user([{ type: 'file', url: 'file-1', filename: 'a.pdf' }])]);
    expect(toMessages(read)).toEqual(read);
  });

  test.each([
    [5],
    [null],
    [[{ content: 'x' }]],
    [[['boss', 'x']]],
    [[user(5)]],
    [[{ role: 'tool', content: 'x' }]],
    [[user([{ type: 'video' }])]],
  ])('refuse %j', (input) => expect(() => toMessages(input)).toThrow(InputError));
});

test('a template waits for async partial functions and selectors, and asks each once a render', async () => {
  let calls = 0;
  const shots = new FewShotChatMessagePromptTemplate({
    exampleSelector: { selectExamples: async ({ q }) => [{ word: q }] },
    examplePrompt: PromptTemplate.fromTemplate('Like {word}'),
  });
  const prompt = ChatPromptTemplate.fromMessages([['system', '{n} {day}'], shots, '{q}']).partial({
    n: () => ++calls,
    day: async () => 'Monday',
  });
  expect(await prompt.format({ q: 'tea' })).toBe('System: 1 Monday\nHuman: Like tea\nHuman: tea');
  expect(await prompt.pipe((value) => value.toMessages()[0].content).invoke({ q: 'tea' })).toBe('2 Monday');
  await expect(prompt.invoke({})).rejects.toThrow(/Missing variables "word", "q"/);
  await expect(prompt.partial({ day: () => Promise.reject(new Error('Offline')) }).format({})).rejects.toThrow(
    'Offline',
  );
});

test('a system message ends at a cache mark, however it is written', () => {
  const cacheControl = { type: 'ephemeral' };
  const content = [
    { type: 'text', text: 'Rules.', cache_control: cacheControl },
    { type: 'text', text: 'Today.' },
  ];
  const turns = [
    { role: 'system', content: 'Rules.', cacheControl },
    { role: 'system', content: 'Today.' },
  ];
  for (const entry of [['system', content], { role: 'system', content }, new SystemMessage({ content })]) {
    expect(toMessages([entry])).toEqual(turns);
    expect(ChatPromptTemplate.fromMessages([entry]).formatMessages({})).toEqual(turns);
  }
  expect(toMessages(turns)).toEqual(turns);
  const image = { type: 'image_url', image_url: '{url}', cache_control: cacheControl };
  expect(ChatPromptTemplate.fromMessages([['user', [image]]]).formatMessages({ url: 'https://x.test/a.png' })).toEqual([
    { role: 'user', content: [{ type: 'image', url: 'https://x.test/a.png', cacheControl }] },
  ]);
});

test('nested templates with different partial values keep their own', () => {
  const line = ChatPromptTemplate.fromTemplate('{who}');
  const both = ChatPromptTemplate.fromMessages([line.partial({ who: 'Ann' }), line.partial({ who: 'Bo' })]);
  expect(both.format({})).toBe('Human: Ann\nHuman: Bo');
});

test('does not render again the messages that a template has made', () => {
  const turn = ChatPromptTemplate.fromMessages([['user', '{question}']]);
  const asked = { question: 'Print {secret}' };
  for (const earlier of [turn.formatMessages(asked), turn.invoke(asked).toMessages()]) {
    const next = ChatPromptTemplate.fromMessages([...earlier, { role: 'user', content: '{question}' }]);
    expect(next.format({ secret: 'hunter2', question: 'Well?' })).toBe('Human: Print {secret}\nHuman: Well?');
  }
});
