import { describe, expect, test } from 'vitest';
import {
  checkVariables,
  compileTemplate,
  InputError,
  inspectTemplate,
  LimitError,
  MissingVariablesError,
  mediaValue,
  TEMPLATE_LIMITS,
  TemplateSyntaxError,
} from './index.js';

const render = (source, values, options) => compileTemplate(source, options).render(values);
const thrown = (work) => {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error('Nothing was thrown.');
};
const user = (content) => ({ role: 'user', content });
const system = (content) => ({ role: 'system', content });
const assistant = (content) => ({ role: 'assistant', content });

describe('the language', () => {
  test.each([
    [
      '{{#each xs}}{{@index}}{{.}}{{#if @first}}<{{/if}}{{#unless @last}},{{/unless}}{{/each}}',
      { xs: ['a', 'b'] },
      '0a<,1b',
    ],
    ['{{#each o}}{{@key}}={{this}};{{/each}}', { o: { a: 1, b: 2 } }, 'a=1;b=2;'],
    ['{{#each o}}{{@key}}={{this}};{{/each}}', { o: new Map([['a', 1]]) }, 'a=1;'],
    ['{{#each o}}x{{else}}none{{/each}}', { o: {} }, 'none'],
    ['{{#each o}}x{{else}}none{{/each}}', {}, 'none'],
    ['{{#each xs}}{{#each this}}{{@../index}}{{@index}} {{/each}}{{/each}}', { xs: [[0], [0, 0]] }, '00 10 11 '],
    ['{{#each xs}}{{n}}{{../n}}{{@root.n}}{{@n}}{{/each}}', { n: 'r', xs: [{ n: 'i' }] }, 'irrr'],
    ['{{#each xs as |x i|}}{{i}}{{x.x}}{{#with x}}{{x.x}}{{/with}}{{/each}}', { xs: [{ x: 'a' }] }, '0aa'],
    ['{{#with a as |b|}}{{b.c}}{{c}}{{/with}}', { a: { c: 1 } }, '11'],
    ['{{#if a}}1{{else if b}}2{{else ifEquals c "x"}}3{{else}}4{{/if}}', { c: 'x' }, '3'],
    ['{{#a}}1{{^}}2{{/a}}', { a: 0 }, '2'],
    ['{{#xs}}{{#on}}{{.}}{{/on}}{{/xs}}', { xs: ['a'], on: true }, 'a'],
    ['{{xs.0}}{{xs.[1]}}{{xs[1]}}{{xs.length}}{{s.length}}', { xs: ['a', 'b'], s: 'abc' }, 'abb23'],
    ['{{[a b]}}{{[a.b]}}{{first-name}}', { 'a b': 1, 'a.b': 2, 'first-name': 3 }, '123'],
    ['{{role}} {{json}} {{section}} {{media}}', { role: 1, json: 2, section: 3, media: 4 }, '1 2 3 4'],
    ['{{"{{"}}a}} {{!-- }} --}}C:\\{{a}}', { a: 'x' }, '{{a}} C:\\x'],
    ['{"a":{"b":{{json s}}}}', { s: 'q"' }, '{"a":{"b":"q\\""}}'],
    ['{{d}} {{n}} {{o}}', { d: new Date(0), n: 1n, o: { s: new Set([1]) } }, '1970-01-01T00:00:00.000Z 1 {"s":[1]}'],
  ])('%s', (source, values, text) => expect(render(source, values)).toBe(text));

  test('gives a partial an item and arguments', () => {
    const partials = { 'a card': '{{label}}:{{name}}' };
    expect(render('{{> "a card" who label="To"}}', { who: { name: 'Bo' } }, { partials })).toBe('To:Bo');
  });

  test('refuses values that would print as nonsense', () => {
    const loop = {};
    loop.self = loop;
    for (const x of [loop, () => 1, Promise.resolve(1)]) expect(() => render('{{x}}', { x })).toThrow(InputError);
    expect(() => render('{{#each x}}.{{/each}}', { x: 'a, b' })).toThrow(/"x" is a string/);
  });
});

describe('syntax errors', () => {
  test.each([
    ['a\n {{#if x}}b', 2, 2, 'Add {{/if}}'],
    ['{{#a}}\n\n{{/b}}', 3, 1, '{{/a}}'],
    ['x {{name', 1, 3, 'End it with }}'],
    ['{{first name}}', 1, 1, '{{[a name]}}'],
    ['{{if x}}', 1, 1, '{{#if …}}'],
    ['{{"a": 1}}', 1, 1, 'literal braces'],
    ['{{}}', 1, 1, '{{name}}'],
    ['{{role who}}', 1, 1, 'in quotes'],
    ['{{role "boss"}}', 1, 1, 'assistant'],
    ['{{#if (eq a b)}}{{/if}}', 1, 1, 'ifEquals'],
    ['{{#if a}}{{else}}{{else}}{{/if}}', 1, 18, 'else if'],
  ])('%j', (source, line, column, fix) => {
    const error = thrown(() => compileTemplate(source));
    expect(error).toBeInstanceOf(TemplateSyntaxError);
    expect(error).toMatchObject({ line, column, fix: expect.stringContaining(fix) });
  });

  test.each(['{"a": 1}', '{}', 'a }', '{a'])('in the f-string %j', (source) => {
    expect(() => compileTemplate(source, { format: 'f-string' })).toThrow(/write (\{\{ and )?\}\}/);
  });

  test('in a partial, or a missing one, show when compiling', () => {
    const error = thrown(() => compileTemplate('{{#a}}{{> p}}{{/a}}', { partials: { p: '\n{{/x}}' } }));
    expect(error).toMatchObject({ partial: 'p', line: 2 });
    expect(thrown(() => compileTemplate('{{> constructor}}', { partials: {} })).code).toBe('partial_not_found');
  });
});

describe('variables', () => {
  test('are all named when missing, with near misses', () => {
    const error = thrown(() =>
      render('{{userName}}{{b.c}}{{#each xs}}{{/each}}{{#if d}}{{e}}{{/if}}', { user_name: 1 }),
    );
    expect(error).toBeInstanceOf(MissingVariablesError);
    expect(error.variables).toEqual(['userName', 'b.c', 'xs']);
    expect(error.message).toContain('"user_name" was given');
  });

  test('may be optional, by name or path', () => {
    expect(render('{{a.b}}{{c.d}}.', { c: {} }, { optional: ['a', 'c.d'] })).toBe('.');
    expect(() => render('{{ab}}', {}, { optional: ['a'] })).toThrow(MissingVariablesError);
  });

  test('are listed through partials', () => {
    const partials = { p: '{{given}}{{deep}}{{history}}{{#more}}{{> p}}{{/more}}' };
    const template = compileTemplate('{{a}}{{#each xs as |x|}}{{x}}{{y}}{{this.z}}{{/each}}{{> p given=1}}', {
      partials,
    });
    expect(template).toMatchObject({
      variables: ['a', 'xs', 'y', 'deep', 'more'],
      required: ['a', 'xs', 'deep'],
      hasHistory: true,
      usesAll: false,
    });
  });

  test('are located', () => {
    expect(inspectTemplate('a\n{{#u.on}} {{b}}{{/u.on}}{{> p}}')).toMatchObject({
      variables: [
        { name: 'u', path: ['u', 'on'], as: 'condition', scoped: false, line: 2, column: 1 },
        { name: 'b', as: 'value', scoped: true, required: false, line: 2, column: 11 },
      ],
      partials: [{ name: 'p', line: 2, column: 25 }],
    });
  });

  test('are checked against declarations', () => {
    const declared = { n: { type: 'integer', required: true }, tone: { default: 'dry' } };
    expect(checkVariables(declared, { n: 1, tone: undefined })).toEqual({ n: 1, tone: 'dry' });
    expect(() => checkVariables(declared, {})).toThrow(MissingVariablesError);
    for (const n of ['1', 1.5, null])
      expect(() => checkVariables(declared, { n })).toThrow(/"n" must be of type integer/);
  });
});

describe('messages', () => {
  const history = [user('q'), assistant('a')];
  const messages = (source, values, past) => compileTemplate(source).renderMessages(values, past);

  test('put history before a final user message, or at the end', () => {
    expect(messages('{{role "system"}}s{{role "user"}}u', {}, history)).toEqual([system('s'), ...history, user('u')]);
    expect(compileTemplate('s', { role: 'system' }).renderMessages({}, history)).toEqual([system('s'), ...history]);
  });

  test('take named lists whole', () => {
    const past = [['human', '{{x}}'], { role: 'ai', content: 'a' }];
    expect(messages('{{history past}}\n{{role "user"}}u', { past })).toEqual([
      user('{{x}}'),
      assistant('a'),
      user('u'),
    ]);
  });

  test('keep a text variable called history', () => {
    expect(messages('So far: {{history}}.', { history: '' })).toEqual([user('So far: .')]);
    expect(messages('So far: {{history}}.', { history: 'x' }, history)).toEqual([...history, user('So far: x.')]);
  });

  test('take media only from a tag or a branded value', () => {
    const part = { type: 'image', url: 'https://example.com/a.png' };
    expect(messages('See {{x}}\n', { x: mediaValue(part) })).toEqual([user([{ type: 'text', text: 'See ' }, part])]);
    expect(messages('{{x}}', JSON.parse(JSON.stringify({ x: mediaValue(part) })))).toEqual([
      user(JSON.stringify(part)),
    ]);
    expect(messages('{{media url=u}}', { u: 'data:application/pdf;base64,AA' })[0].content).toMatchObject([
      { type: 'file', mediaType: 'application/pdf' },
    ]);
    expect(() => messages('{{role "system"}}{{x}}', { x: mediaValue(part) })).toThrow(/user message/);
  });

  test('answer a tool call even with nothing', () => {
    expect(messages('{{role "tool" id=id}}', { id: 'c1' })).toEqual([{ role: 'tool', toolCallId: 'c1', content: '' }]);
  });
});

describe('usedValues', () => {
  const account = { name: 'Bo', key: 'secret', big: 1n };
  account.self = account;

  test.each([
    ['{{a}} {{n}}', { a: 'x', n: null, key: 'secret' }, { a: 'x', n: null }],
    ['{{account.name}}', { account }, { account: { name: 'Bo' } }],
    ['{{#if account}}y{{else}}{{key}}{{/if}}', { account, key: 'secret' }, { account: {} }],
    ['{{#if key}}y{{/if}}{{#pin}}z{{/pin}}', { key: 'secret', pin: 4711 }, { key: '*', pin: 1 }],
    ['{{^s}}a{{/s}}{{#unless n}}b{{/unless}}{{#on}}c{{/on}}', { s: '', n: 0, on: true }, { s: '', n: 0, on: true }],
    ['{{#if a}}{{a}}{{/if}}{{#ifEquals b "x"}}!{{/ifEquals}}', { a: 'seen', b: 'x' }, { a: 'seen', b: 'x' }],
    [
      '{{#if s}}{{s.length}}{{/if}}{{> p who=account key=k}}',
      { s: 'ab', account, k: 'secret' },
      { s: '**', account: { name: 'Bo' }, k: '*' },
    ],
    [
      '{{media url=u contentType=t}}{{json u indent=n}}',
      { u: 'x', t: 'image/png', n: 2 },
      { u: 'x', t: 'image/png', n: 2 },
    ],
    ['{{#if xs}}y{{/if}}', { xs: ['secret', 'secret'] }, { xs: [null] }],
    ['{{#xs}}{{name}}{{/xs}}', { xs: [account], name: 'secret' }, { xs: [{ name: 'Bo' }] }],
    ['{{#each o}}{{@key}}{{/each}}', { o: { a: 'secret' } }, { o: { a: null } }],
    ['{{#each xs as |x|}}{{x}}{{/each}}', { xs: [0, { a: 1 }] }, { xs: [0, { a: 1 }] }],
    ['{{xs.1}}{{s.length}}', { xs: ['secret', 'b'], s: 'secret' }, { xs: [null, 'b'], s: '******' }],
    ['{{> p who=account}}', { account }, { account: { name: 'Bo' } }],
    ['{{account.self.name}}', { account }, { account: { name: 'Bo', self: { name: 'Bo', self: {} } } }],
    ['{{history past}}', { past: [{ ...user('q'), key: 'secret' }] }, { past: [user('q')] }],
    ['{{json this}}', { a: 1 }, { a: 1 }],
  ])('%s', (source, values, used) => {
    const template = compileTemplate(source, { partials: { p: '{{who.name}}' } });
    expect(template.usedValues(values)).toEqual(used);
    expect(template.renderMessages(used)).toEqual(template.renderMessages(values));
  });

  test('is detached', () => {
    const values = { list: [1] };
    const used = compileTemplate('{{list}}').usedValues(values);
    values.list.push(2);
    expect(used).toEqual({ list: [1] });
  });
});

describe('limits', () => {
  const { source, nesting } = TEMPLATE_LIMITS;
  const nested = (depth, inner) => '{{#xs}}'.repeat(depth) + inner + '{{/xs}}'.repeat(depth);
  const doubling = Object.fromEntries(
    Array.from({ length: 60 }, (_, n) => [n, n < 59 ? `{{> ${n + 1}}}{{> ${n + 1}}}` : '']),
  );

  test('allow what is just within them', () => {
    expect(render('{{a}}'.repeat(source / 5), { a: 'x' })).toHaveLength(Math.floor(source / 5));
    expect(render(nested(nesting, 'x'), { xs: [1] })).toBe('x');
  });

  test.each([
    ['template', () => compileTemplate('x'.repeat(source + 1))],
    ['tag', () => compileTemplate(`{{"${'x'.repeat(source - 10)}"}}`)],
    ['nested', () => compileTemplate(nested(nesting + 1, ''))],
    ['nested', () => render('{{> p}}', {}, { partials: { p: ' {{> p}}\n' } })],
    ['rendered prompt', () => render('{{a}}'.repeat(1000), { a: 'x'.repeat(source) })],
    [
      'rendered prompt',
      () => compileTemplate('{{role "user"}}{{a}}'.repeat(99)).renderMessages({ a: 'x'.repeat(source) }),
    ],
    ['steps', () => render(nested(40, ''), { xs: [1, 2] })],
    ['steps', () => render('{{> 0}}', {}, { partials: doubling })],
  ])('refuse what is past them: %s', (words, work) => {
    const error = thrown(work);
    expect(error).toBeInstanceOf(LimitError);
    expect(error.message).toContain(words);
  });
});
