import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { failureOf, openForTest } from '../../test/support/engines.js';
import { agent } from '../index.js';
import { ChatPromptTemplate } from '../template/index.js';

const prompt = { id: 'p' };
const user = (content) => ({ role: 'user', content });
const assistant = (content) => ({ role: 'assistant', content });
const contents = ({ messages }) => messages.map(({ content }) => content);

async function storeWith(content) {
  const cuecard = await openForTest();
  await cuecard.prompts.save({ name: 'p', ...content });
  return cuecard;
}

describe('the messages of a call', () => {
  it('are one system message, the examples, the other turns, the history and the input', async () => {
    const cuecard = await storeWith({
      template: 'Grade {{subject}}.{{role "user"}}Ready?{{role "model"}}Yes.',
      examples: [{ input: { text: '{{subject}}' }, output: { verdict: 'pass', reasoning: 'Fine.' } }],
    });
    const output = z.object({ reasoning: z.string(), verdict: z.enum(['pass', 'fail']) });
    const grader = agent({ name: 'Grader', instructions: 'Be {{fair}}.', prompt, output });
    const history = [user('Earlier'), assistant('Answer')];
    const { messages } = await cuecard.render(grader, 'Now', { context: { subject: 'essays' }, history });

    expect(messages[0].content).toMatch(/^Be \{\{fair\}\}\.\n\nGrade essays\.\n\n.*JSON Schema:\n\{"type":"object"/);
    expect(messages.slice(1)).toEqual([
      user('{"text":"{{subject}}"}'),
      assistant('{"reasoning":"Fine.","verdict":"pass"}'),
      user('Ready?'),
      assistant('Yes.'),
      ...history,
      user('Now'),
    ]);
  });

  it.each([
    [{ enum: ['pass', 'fail'] }, 'pass', '"pass"'],
    [{ type: 'string' }, 'He said "no".', String.raw`"He said \"no\"."`],
    [{ type: 'string' }, '42', '"42"'],
    [{ type: 'string' }, '"Quoted"', '"Quoted"'],
    [{ type: 'object' }, '{"a": 1}', '{"a": 1}'],
    [undefined, 'pass', 'pass'],
  ])('show an example as a reply that needs no repair: %j, %s', async (schema, output, shown) => {
    const cuecard = await storeWith({ template: 'S', output: schema, examples: [{ input: 'Q', output }] });
    expect((await cuecard.render({ prompt }, 'x')).messages[2]).toEqual(assistant(shown));
  });

  it('take variables from the reference, then the context, then the scope, then the defaults', async () => {
    const cuecard = await storeWith({
      template: '{{a}} {{b}} {{domain}} {{c}} [{{d}}]',
      variables: { a: 'default', b: 'default', c: 'default', d: 'default', domain: 'default' },
    });
    const scoped = agent({ name: 'A', domain: 'law', prompt: { id: 'p', variables: { a: 'reference' } } });
    const context = { a: 'context', b: 'context', c: undefined, d: null };
    expect(contents(await cuecard.render(scoped, undefined, { context }))).toEqual([
      'reference context law default []',
    ]);
  });

  it('name every missing variable, and ignore inherited ones', async () => {
    const cuecard = await storeWith({ template: '{{a}} {{toString}}' });
    const error = await failureOf(cuecard.render({ prompt }, 'x', { context: Object.create({ a: 1 }) }));
    expect(error).toMatchObject({ code: 'missing_variables', variables: ['a', 'toString'] });
  });

  it('take text, data, messages or a prompt value as input', async () => {
    const cuecard = await storeWith({ template: 'S' });
    const value = ChatPromptTemplate.fromMessages([
      ['system', 'More'],
      ['user', '{q}'],
    ]).invoke({ q: 'Q' });
    expect(contents(await cuecard.render({ prompt }, { role: 'system', content: 'x' }))).toEqual([
      'S',
      '{"role":"system","content":"x"}',
    ]);
    expect(contents(await cuecard.render({ prompt }, [user('a'), assistant('b'), user('c')]))).toEqual([
      'S',
      'a',
      'b',
      'c',
    ]);
    expect(contents(await cuecard.render({ prompt }, value))).toEqual(['S\n\nMore', 'Q']);
    await expect(cuecard.render({ prompt }, [{ said: 'x' }])).rejects.toMatchObject({ code: 'invalid_messages' });
    await expect(cuecard.render({ prompt }, Promise.resolve('x'))).rejects.toThrow(/Promise/);
  });

  it('put earlier turns at the history tag, or before a question that the template asks', async () => {
    const earlier = [user('a'), assistant('b')];
    const tagged = await storeWith({ template: 'S{{history}}{{role "user"}}Note' });
    expect(contents(await tagged.render({ prompt }, [...earlier, user('c')]))).toEqual(['S', 'a', 'b', 'Note', 'c']);
    const asking = await storeWith({ template: 'S{{role "user"}}Q' });
    expect(contents(await asking.render({ prompt }, undefined, { history: earlier }))).toEqual(['S', 'a', 'b', 'Q']);
  });

  it("fall back to the agent's name and description, as text", async () => {
    const cuecard = await openForTest();
    const rendered = await cuecard.render(agent({ name: '{{x}}', description: '{{role "user"}}hi' }), 'Q');
    expect(rendered.prompt).toMatchObject({ reason: 'fallback', version: 0 });
    expect(contents(rendered)).toEqual(['You are {{x}}. Your job: {{role "user"}}hi', 'Q']);
  });
});
