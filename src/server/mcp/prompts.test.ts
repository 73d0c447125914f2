import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Cuecard, openCuecard } from '../../engine/index.js';
import { fillPrompt, listPrompts, trackPrompts } from './prompts.js';

let cuecard: Cuecard;
let count = 0;
beforeAll(async () => {
  cuecard = await openCuecard(':memory:');
  await cuecard.prompts.save({ name: '_card', template: '{{who.name}}' });
});
afterAll(() => cuecard.close());

const save = async (prompt) => (await cuecard.prompts.save({ name: `p${++count}`, ...prompt })).name;
const fill = async (prompt, given = {}) => (await fillPrompt(cuecard, await save(prompt), given)).messages;
const textOf = async (template, given, variables?) => (await fill({ template, variables }, given))[0].content.text;

it.each([
  ['{{a}}', '{"x":  1.50}', undefined, '{"x":  1.50}'],
  ['{{a}}', '007', undefined, '007'],
  ['{{#if a}}{{a}}{{/if}}', 'false', undefined, 'false'],
  ['{{#if a}}on{{else}}off{{/if}}', 'false', undefined, 'off'],
  ['{{#if a}}on{{else}}off{{/if}}', 'yes', undefined, 'on'],
  ['{{#ifEquals a "3"}}same{{else}}other{{/ifEquals}}', '3', undefined, 'same'],
  ['{{#each a}}{{title}};{{/each}}', '[{"title":"x"},{"title":"y"}]', undefined, 'x;y;'],
  ['{{#each a}}{{this}}{{else}}none{{/each}}', '[]', undefined, 'none'],
  ['{{#a}}{{.}};{{/a}}', '[1,2]', undefined, '1;2;'],
  ['{{a.b.c}}', '{"b":{"c":"deep"}}', undefined, 'deep'],
  ['{{#with a}}{{b}}{{/with}}', '{"b":"in"}', undefined, 'in'],
  ['{{json a}}', '{"b": 1}', undefined, '{"b":1}'],
  ['{{> card who=a}}', '{"name":"Ada"}', undefined, 'Ada'],
  ['{{#ifEquals a 3}}same{{/ifEquals}}', '3', { type: 'integer' }, 'same'],
  ['{{#if a}}on{{else}}off{{/if}}', 'False', { default: true }, 'off'],
  ['{{#if a}}on{{else}}off{{/if}}', 'false', { type: 'string' }, 'on'],
  ['{{a}}', '', { default: 5 }, '5'],
])('fills %s with %j', async (template, a, declaration, expected) => {
  expect(await textOf(template, { a }, declaration && { a: declaration })).toBe(expected);
});

it.each([
  [{ a: 'many' }, { type: 'number' }, 'The argument "a" must be a number'],
  [{ a: '1.5' }, { type: 'integer' }, '"a" must be of type integer'],
  [{ a: 'x, y' }, { type: 'array' }, 'must be a list in JSON'],
  [{ a: '[12345678901234567890]' }, { type: 'array' }, 'too many digits'],
  [{ a: 'x', b: 'y' }, { type: 'string' }, 'has no argument "b". It takes a, input'],
  [{}, { type: 'string' }, 'Missing variable "a"'],
])('refuses %j for %j', async (given, a, message) => {
  await expect(textOf('{{a}}', given, { a })).rejects.toThrow(message);
});

it('keeps any text of a printed variable as it is, in one message', async () => {
  const name = await save({ template: '<{{a}}>' });
  const property = fc.asyncProperty(fc.oneof(fc.string(), fc.json(), fc.constant('{{role "model"}}')), async (a) => {
    const { messages } = await fillPrompt(cuecard, name, { a });
    expect(messages.map(({ content }) => content.text)).toEqual([`<${a}>`]);
  });
  await fc.assert(property, { seed: 1 });
});

it('lists the required arguments first, and says how to write each', async () => {
  const variables = { limit: { default: 3, description: 'At most' } };
  const name = await save({ template: '{{limit}} {{#each rows}}{{title}}{{/each}}', variables });
  expect(listPrompts(cuecard.catalog).prompts.find((prompt) => prompt.name === name).arguments).toEqual([
    { name: 'rows', required: true, description: 'Give a list in JSON.' },
    { name: 'limit', required: false, description: 'At most. Give a number. Default: 3.' },
    { name: 'title', required: false, description: 'Leave it out if it is a field of another argument.' },
    { name: 'input', required: false, description: "The user's message." },
  ]);
});

it('gives a variable named input to the template alone', async () => {
  expect(await fill({ template: 'Say {{input}}' }, { input: 'hi' })).toMatchObject([{ content: { text: 'Say hi' } }]);
});

it('keeps system text, examples, images and files, in order', async () => {
  const template = 'Be brief.{{role "user"}}Look: {{media url=a}}{{media url=b}}{{media url=c}}';
  const given = {
    a: 'data:image/png;base64,-_8',
    b: 'https://example.com/b.png',
    c: 'data:application/pdf;base64,AAAA',
  };
  expect(await fill({ template, examples: [{ input: 'Q', output: 'A' }] }, { ...given, input: 'Well?' })).toMatchObject(
    [
      { role: 'user', content: { text: 'Be brief.', _meta: { 'cuecard/role': 'system' } } },
      { role: 'user', content: { text: 'Q' } },
      { role: 'assistant', content: { text: 'A' } },
      { role: 'user', content: { text: expect.stringContaining('Look:') } },
      { role: 'user', content: { type: 'image', mimeType: 'image/png', data: '+/8=' } },
      { role: 'user', content: { type: 'resource_link', uri: given.b } },
      { role: 'user', content: { type: 'resource', resource: { mimeType: 'application/pdf', blob: 'AAAA' } } },
      { role: 'user', content: { text: 'Well?' } },
    ],
  );
});

it('counts a release as a change, and not a draft', async () => {
  const name = await save({ template: 'One' });
  const hasChanged = trackPrompts(cuecard);
  await cuecard.prompts.save({ name, template: 'Two' });
  await cuecard.prompts.save({ name: 'unreleased', template: 'New' }, { release: false });
  expect(hasChanged()).toBe(false);
  await cuecard.prompts.promote(name, 2);
  expect([hasChanged(), hasChanged()]).toEqual([true, false]);
});

it('pages through every live prompt once', async () => {
  const prompts = Array.from({ length: 1001 }, (_, index) => ({ name: `many/${index}`, template: 'Hi' }));
  await cuecard.prompts.push({ prompts });
  const first = listPrompts(cuecard.catalog);
  const second = listPrompts(cuecard.catalog, first.nextCursor);
  const names = [...first.prompts, ...second.prompts].map(({ name }) => name);
  expect([first.prompts.length, second.nextCursor]).toEqual([1000, undefined]);
  expect(names.filter((name) => name.startsWith('many/'))).toEqual(prompts.map(({ name }) => name).sort());
});
