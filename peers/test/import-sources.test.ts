import { AIMessage, SystemMessage } from '@langchain/core/messages';
import * as langchain from '@langchain/core/prompts';
import { ChatPromptClient, TextPromptClient } from '@langfuse/client';
import { Dotprompt } from 'dotprompt';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openCuecard } from '../../src/index.js';

const RUNS = { seed: 8, numRuns: 120 };
const ROLES = { human: 'user', ai: 'assistant', model: 'assistant' };

/** Imports the files, and renders the prompt `p` as pairs of role and content. */
async function ours(files, context) {
  const cuecard = await openCuecard(':memory:');
  try {
    await cuecard.import(
      Object.entries(files).map(([name, text]) => ({
        name,
        text: typeof text === 'string' ? text : JSON.stringify(text),
      })),
    );
    const { messages } = await cuecard.render({ prompt: { id: 'p' } }, undefined, { context });
    return messages.map(({ role, content }) => [role, content]);
  } finally {
    await cuecard.close();
  }
}

const pair = (role, content) => [ROLES[role] ?? role, content];
const fromLangChain = async (prompt, values) =>
  (await prompt.invoke(values)).toChatMessages().map((message) => pair(message.role ?? message.type, message.content));

const NAMES = ['a', 'first name', 'history', 'role', 'this', 'else', '名前'];
const word = fc.constantFrom('x', ' ', '\n', '\r\n', '\t', '\\', '$&', '"', "'", '<&>', '~', 'é', '😀');
const value = fc.oneof(fc.string(), fc.constantFrom('{{a}}', '{a}', '<b>', '\n'));
const values = fc.record({
  ...Object.fromEntries(NAMES.map((name) => [name, value])),
  flag: fc.boolean(),
  items: fc.array(fc.record({ n: value }), { maxLength: 2 }),
});
// Every message has some text, since Cuecard sends no blank one.
const joined = (...pieces) => fc.array(fc.oneof(word, ...pieces), { maxLength: 8 }).map((all) => `${all.join('')}.`);
const fString = joined(fc.constantFrom('{{', '}}', ...NAMES.map((name) => `{${name}}`)));
const mustache = joined(
  fc.constantFrom(
    ...NAMES.map((name) => `{{${name}}}`),
    '{{ a }}',
    '{{{a}}}',
    '{{&a}}',
    '{ "k": {{a}} }',
    '{{! note }}',
  ),
  fc.constantFrom('{{#flag}}\nyes\n{{/flag}}', '{{^flag}}no{{/flag}}', '{{#items}}- {{n}} {{a}}\n{{/items}}'),
);
const turns = (text, roles) => fc.array(fc.tuple(fc.constantFrom(...roles), text), { minLength: 1, maxLength: 3 });
const chat = [
  { role: 'user', content: 'Earlier' },
  { role: 'assistant', content: 'Yes' },
];

describe('LangChain', () => {
  test.each([
    ['f-string', fString],
    ['mustache', mustache],
  ])('generated %s prompts', async (templateFormat, text) => {
    const agrees = fc.asyncProperty(text, turns(text, ['human', 'ai']), values, async (first, rest, given) => {
      const all = { ...given, chat, n: '' };
      const history = new langchain.MessagesPlaceholder('chat');
      for (const prompt of [
        langchain.PromptTemplate.fromTemplate(first, { templateFormat }),
        langchain.ChatPromptTemplate.fromMessages([['system', first], history, ...rest], { templateFormat }),
      ]) {
        expect(await ours({ 'p.json': prompt }, all)).toEqual(await fromLangChain(prompt, all));
      }
    });
    await fc.assert(agrees, RUNS);
  });

  test('literal messages, few-shot turns and an optional placeholder', async () => {
    const prompt = langchain.ChatPromptTemplate.fromMessages([
      new SystemMessage('Keep {this} and {{that}}'),
      new langchain.FewShotChatMessagePromptTemplate({
        examples: [
          { q: '2+2', a: '{"n": {{4}}}' },
          { q: '1+1', a: '2' },
        ],
        examplePrompt: langchain.ChatPromptTemplate.fromMessages([
          ['human', '{q}?'],
          ['ai', '{a}'],
        ]),
        inputVariables: [],
      }),
      ['placeholder', '{chat}'],
      langchain.ChatMessagePromptTemplate.fromTemplate('{q}', 'user'),
      new AIMessage('So:'),
    ]);
    for (const given of [{ q: 'Why' }, { q: 'Why', chat }]) {
      expect(await ours({ 'p.json': prompt }, given)).toEqual(await fromLangChain(prompt, given));
    }
  });

  test('the older form of a few-shot prompt', async () => {
    const prompt = new langchain.FewShotPromptTemplate({
      examples: [{ word: 'hot {{cold}}' }, { word: 'up' }],
      examplePrompt: langchain.PromptTemplate.fromTemplate('Word: {word}'),
      prefix: 'For {who}:',
      suffix: 'Word: {word}',
      exampleSeparator: '\n--\n',
      inputVariables: ['who', 'word'],
    });
    const given = { who: 'you', word: 'big' };
    expect(await ours({ 'p.json': prompt.serialize() }, given)).toEqual(await fromLangChain(prompt, given));
  });

  test('images', async () => {
    const parts = ['data:image/png;base64,{data}', '{url}'].map((url) => ({
      type: 'image_url',
      image_url: { url, detail: 'low' },
    }));
    const prompt = langchain.ChatPromptTemplate.fromMessages([
      ['human', [{ type: 'text', text: 'See {what}' }, ...parts]],
    ]);
    const given = { what: 'these', data: 'AAAA', url: 'https://example.com/a.png' };
    const [[, [text, ...images]]] = await fromLangChain(prompt, given);
    expect(await ours({ 'p.json': prompt }, given)).toMatchObject([
      ['user', [text, ...images.map(({ image_url }) => ({ type: 'image', ...image_url }))]],
    ]);
  });
});

describe('Langfuse', () => {
  const version = (name, type, prompt) => ({
    name,
    version: 3,
    type,
    prompt,
    config: {},
    labels: ['production'],
    tags: [],
  });

  test('generated chat prompts with a placeholder', async () => {
    const agrees = fc.asyncProperty(
      mustache,
      turns(mustache, ['user', 'assistant']),
      values,
      async (first, rest, given) => {
        const prompt = version('p', 'chat', [
          { role: 'system', content: first },
          { type: 'placeholder', name: 'chat' },
          ...rest.map(([role, content]) => ({ type: 'chatmessage', role, content })),
        ]);
        const theirs = new ChatPromptClient(prompt).compile(given, { chat });
        expect(await ours({ 'a.json': [prompt] }, { ...given, chat })).toEqual(
          theirs.map(({ role, content }) => [role, content]),
        );
      },
    );
    await fc.assert(agrees, RUNS);
  });

  // Langfuse's server resolves composition by pasting the text, which is done here by hand.
  test('generated text prompts that include another', async () => {
    const agrees = fc.asyncProperty(
      mustache,
      word,
      mustache,
      mustache,
      values,
      async (before, gap, part, after, given) => {
        const around = (middle) => version('p', 'text', before + gap + middle + gap + after);
        const files = {
          'a.json': [around('@@@langfusePrompt:name=part|label=production@@@'), version('part', 'text', part)],
        };
        expect(await ours(files, given)).toEqual([['system', new TextPromptClient(around(part)).compile(given)]]);
      },
    );
    await fc.assert(agrees, RUNS);
  });
});

test('generated Dotprompt files with a partial', async () => {
  const piece = fc.constantFrom(
    ...[
      'x',
      ' ',
      '\n',
      '"',
      '<&>',
      'é',
      '{{a}}',
      '{{[first name]}}',
      '{{~a~}}',
      '{{> tone}}',
      '{{json items}}',
      '{{! c }}',
    ],
    ...[
      '\\{{a}}',
      'x\\\\{{a}}',
      '{{#if flag}}\nyes\n{{else}}\nno\n{{/if}}',
      '{{#each items}}{{@index}} {{n}}\n{{/each}}',
    ],
  );
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => `${pieces.join('')}.`);
  const agrees = fc.asyncProperty(text, turns(text, ['user', 'model']), values, async (first, rest, input) => {
    const source = `---\nmodel: openai/gpt-5\n---\n${first}${rest.map(([role, body]) => `{{role "${role}"}}${body}`).join('')}`;
    const { messages } = await new Dotprompt({ partials: { tone: 'kind to {{a}}' } }).render(source, { input });
    expect(await ours({ 'p.prompt': source, '_tone.prompt': 'kind to {{a}}' }, input)).toEqual(
      messages.map(({ role, content }) => pair(role, content.map((part) => part.text).join(''))),
    );
  });
  await fc.assert(agrees, RUNS);
});
