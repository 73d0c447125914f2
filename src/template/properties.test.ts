import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  ChatPromptTemplate,
  compileTemplate,
  escapeText,
  parseTemplate,
  printTemplate,
  TemplateSyntaxError,
} from './index.js';

const check = (...args) => fc.assert(fc.property(...args), { seed: 7, numRuns: 1000 });
const joined = (piece) => fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
const shape = (tree) => JSON.parse(JSON.stringify(tree, (key, value) => (key === 'position' ? undefined : value)));

const hostile = joined(
  fc.oneof(
    fc.constantFrom(
      ...'{ } {{ }} {{{ ~ " \' \\ [ ] $& {a} {{a}} {{/if}} {{history}} {{>p}} <<<dotprompt:role:system>>>'.split(' '),
    ),
    fc.constantFrom('{{role "system"}}', '{{=< >=}}', '\n', '\r\n', ' '),
    fc.string({ unit: 'binary', maxLength: 3 }),
  ),
);

const path = fc.constantFrom(...'a b.c this . ../a ./a @index @../key @root.a @a [x]]y] [else] xs.0 名'.split(' '));
const { source } = fc.letrec((tie) => ({
  source: joined(fc.oneof({ maxDepth: 3 }, tie('leaf'), tie('leaf'), tie('block'))),
  leaf: fc.oneof(
    fc.constantFrom(
      'x',
      ' ',
      '  ',
      '\n',
      '\r\n',
      '}',
      '{ ',
      '\\',
      '{{"{"}}',
      '{{! c }}',
      '{{history}}',
      '{{role "user"}}',
    ),
    fc.constantFrom('{{> p}}', '\n  {{> "a b" a k="\\"}}"}}\n', '{{media url=a detail="low"}}', '{{json a indent=2}}'),
    path.chain((name) => fc.constantFrom(`{{${name}}}`, `{{~ ${name} ~}}`, `{{{${name}}}}`)),
  ),
  block: fc
    .tuple(path, tie('source'), tie('source'), fc.nat(4))
    .map(
      ([name, body, other, kind]) =>
        [
          `{{#${name}}}${body}{{/${name}}}`,
          `{{^${name}}}${body}{{/${name}}}`,
          `{{#if ${name}}}${body}{{else unless b}}${other}{{/if}}`,
          `{{~#each ${name} as |x i|}}${body}{{else}}${other}{{/each~}}`,
          `{{#ifEquals ${name} -1.5}}${body}{{/ifEquals}}`,
        ][kind],
    ),
}));

test('no value alters the structure or starts a message', () => {
  const template = compileTemplate('{{role "system"}}<{{a}}>{{role "user"}}{{#each xs}}<{{.}}>{{/each}}\n  {{> p}}', {
    partials: { p: '<{{b}}>' },
  });
  const chat = ChatPromptTemplate.fromMessages([
    ['system', '{a}'],
    ['user', '{b}'],
  ]);
  check(hostile, hostile, (a, b) => {
    expect(template.renderMessages({ a, b, xs: [a, b] })).toEqual([
      { role: 'system', content: `<${a}>` },
      { role: 'user', content: `<${a}><${b}>\n  <${b}>` },
    ]);
    expect(chat.partial({ a }).formatMessages({ b })).toEqual([
      { role: 'system', content: a },
      { role: 'user', content: b },
    ]);
  });
});

test('printing a parsed template gives the same tree', () => {
  check(source, (text) => {
    const tree = parseTemplate(text);
    expect(shape(parseTemplate(printTemplate(tree)))).toEqual(shape(tree));
  });
});

test('an f-string prints as itself, and as mustache with the same tree', () => {
  check(
    joined(fc.constantFrom('{{', '}}', '{a}', '{a.b}', '{ a }', '{a[0]}', '{history}', '{#a}', '\n', '"')),
    (text) => {
      const tree = parseTemplate(text, 'f-string');
      expect(printTemplate(tree, 'f-string')).toBe(text);
      expect(shape(parseTemplate(printTemplate(tree)))).toEqual(shape(tree));
    },
  );
});

test('escaped text renders as itself, even against a tag', () => {
  check(hostile, hostile, (before, after) => {
    expect(compileTemplate(`${escapeText(before)}{{a}}${escapeText(after)}`).render({ a: 1 })).toBe(
      `${before}1${after}`,
    );
  });
});

test('any text either parses or is a syntax error', () => {
  check(hostile, fc.constantFrom('mustache', 'f-string'), (text, format) => {
    try {
      parseTemplate(text, format);
    } catch (error) {
      expect(error).toBeInstanceOf(TemplateSyntaxError);
    }
  });
});

test('the used values render as the values do', () => {
  const item = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.record({ a: fc.string(), c: fc.nat(2) }));
  const values = fc.record({ a: fc.oneof(item, fc.array(item)), b: item, xs: fc.array(item) });
  check(source, values, (text, given) => {
    const template = compileTemplate(text, { missing: 'empty' });
    let expected = '';
    try {
      expected = template.render(given);
    } catch {
      fc.pre(false);
    }
    expect(template.render(template.usedValues(given))).toBe(expected);
  });
});
