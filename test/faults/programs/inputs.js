// Generated text for the parsers: pieces of their syntax in any order, and real cases that have been damaged.
import { readFileSync } from 'node:fs';
import { seeded } from '../../support/random.js';

const pieces = (text) => text.trim().split(/\s+/);

const ANYWHERE = [
  ' ',
  '  ',
  '\n',
  '\r\n',
  '\t',
  '\0',
  '\ud800',
  '\ufeff',
  '\u2028',
  '😀',
  'é',
  '\\',
  '"',
  "'",
  ':',
  ',',
];
const NAMES = pieces('a b list a.b list.0 __proto__ constructor toString length 0 -1 1e999 true null');

const SYNTAX = {
  'f-string': pieces('{ } {{ }} {} {a} {b} {a.b} {list[0]} !r :>10 . [ ] ='),
  mustache: [
    ...pieces('{{ }} {{{ }}} {{~ ~}} {{# {{/ {{^ {{> {{& {{! {{!-- --}} {{= =}} <% %> ( ) [ ] = | . ../ @ as if each'),
    ...pieces('{{a}} {{this}} {{.}} {{../a}} {{@index}} {{@root.a}} {{else}} {{^}} {{history}} {{>part}} {{>loop}}'),
    ...pieces('{{#a}} {{^a}} {{/a}} {{#list}} {{/list}} {{/if}} {{/each}} {{/with}} {{/ifEquals}} role json media'),
    ...['{{#if a}}', '{{else if b}}', '{{#each list}}', '{{#each a as |x i|}}', '{{#with a}}', '{{#ifEquals a 1}}'],
    ...[
      '{{role "user"}}',
      '{{json a indent=2}}',
      '{{media url=b}}',
      '{{history list}}',
      '{{> part a=b}}',
      '{{=<% %>=}}',
    ],
  ],
  json: [
    ...pieces(
      '{ } [ ] {} [] {"a": "a": ["a", a: "" ``` ```json ` // /* */ # ... “ ” ‘ ’ \\u \\ud83d \\u00 \\n \\x \\"',
    ),
    ...pieces(
      '1. .5 0x1f 01 +1 - e 9007199254740993 NaN True None undefined <think> </think> <answer> ** ( ) = ; &quot;',
    ),
    ...['Here it is: ', 'for example ', '"properties":', '"type":"object"'],
  ],
  'prompt file': [
    ...pieces(
      '--- ... - ? | > [ ] { } &x *x << !!binary !!set # ( ) (*) (array) (enum) (object) {{ }} {{a}} {{>part}}',
    ),
    ...pieces('input: output: schema: default: config: model: tools: bind: examples: metadata: name: variant: format:'),
    ...pieces(
      'type: properties: required: $ref: string integer any a?: a(array): a(enum): a(object): (*): json .inf ~',
    ),
    ...['\n  ', '\n    ', '\n---\n'],
  ],
};

const cases = (file) =>
  readFileSync(new URL(`../../fixtures/${file}`, import.meta.url), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export const REPLIES = cases('gate.jsonl');
export const TEMPLATES = cases('templates.jsonl');
export const PROMPT_FILES = [
  `---
model: openai/gpt-5.6
config: { temperature: 0.2, stopSequences: [END] }
bind: { agentType: evaluator, domain: support }
input: { schema: { subject: string, "tone?": "string, how it sounds" }, default: { subject: the reply } }
output: { schema: { reasoning: string, "verdict(enum)": [pass, fail] } }
examples:
  - { input: "Thanks!", output: { reasoning: Polite., verdict: pass } }
---
{{role "system"}}
You grade {{subject}}.`,
  `---
output:
  format: json
  schema:
    title: string, what it is called
    tags?(array, a few words): string
    author(object): &person
      name: string
      age?: integer
    editors(array): *person
    (*): any
metadata: { team: [a, b] }
---
Summarise {{text}}.`,
  `---
input:
  schema: { type: object, properties: { n: { type: integer, minimum: 1 } }, required: [n] }
tools: [{ name: look_up, description: Finds one., parameters: { id: string } }]
---
List {{n}}.`,
];

export function choices(seed) {
  const random = seeded(seed);
  const below = (limit) => Math.floor(random() * limit);
  return { below, pick: (items) => items[below(items.length)] };
}

/** Makes inputs in one syntax. */
export function inputsIn(syntax, { below, pick }) {
  const piece = () => pick(pick([SYNTAX[syntax], SYNTAX[syntax], SYNTAX[syntax], ANYWHERE, NAMES]));
  const jumble = (most) => Array.from({ length: 1 + below(most) }, piece).join('');

  function damage(text) {
    const from = below(text.length + 1);
    const to = from + below(12);
    const middle = pick([
      () => '',
      piece,
      () => piece() + text.slice(from, to),
      () => text.slice(from, to).repeat(2),
    ])();
    return below(12) === 0 ? text.slice(0, from) : text.slice(0, from) + middle + text.slice(to);
  }

  return {
    short(sample) {
      if (below(3) === 0) return jumble(16);
      let text = sample;
      for (let harms = 1 + below(3); harms > 0; harms--) text = damage(text);
      return text;
    },

    /** A few pieces again and again: the shape that shows a parser to be quadratic, or to run out of stack. */
    long(sample, length) {
      const [at, unit] = [below(sample.length + 1), jumble(3)];
      const [before, after] = pick([
        [sample.slice(0, at), sample.slice(at)],
        [jumble(3), jumble(3)],
      ]);
      return before + unit.repeat(length / unit.length) + after;
    },
  };
}
