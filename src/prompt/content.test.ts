import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { checkLabel, checkName, hashContent, readVariables, toPromptContent, toStoredAgent } from './index.js';

const verdict = { type: 'object', properties: { verdict: { enum: ['pass', 'fail'] } }, required: ['verdict'] };

describe('toPromptContent', () => {
  it('gives one plain form, which it then leaves alone', () => {
    const content = toPromptContent({
      name: 'grader',
      template: 'Grade {{subject}}.',
      variables: { subject: 'the reply', strict: { type: 'boolean', required: false } },
      output: z.object({ verdict: z.enum(['pass', 'fail']) }),
      tools: [{ name: 'search', parameters: z.object({ q: z.string() }) }],
      examples: [],
      bind: { agentType: 'evaluator', domain: null },
      settings: {},
      model: null,
    });
    expect(Object.keys(content)).toEqual(['template', 'variables', 'output', 'tools', 'bind']);
    expect(content.variables).toEqual({
      subject: { default: 'the reply' },
      strict: { type: 'boolean', required: false },
    });
    expect(content.tools[0].parameters.required).toEqual(['q']);
    expect(JSON.stringify(toPromptContent(content))).toBe(JSON.stringify(content));
  });

  it('takes a version that was read, but not one that is malformed', () => {
    const row = {
      id: 'a@1',
      name: 'a',
      version: 1,
      hash: 'h',
      active: true,
      draft: true,
      created: true,
      template: 'x',
    };
    expect(toPromptContent(row)).toEqual({ template: 'x' });
    expect(() => toPromptContent({ ...row, problem: { column: 'few_shot_json', message: 'Bad.' } })).toThrow(
      /"a@1".*few_shot_json/,
    );
  });

  const cycle = {};
  cycle.self = cycle;
  it.each([
    [{ exmaples: [] }, /"exmaples" is not a known key. Did you mean "examples"/],
    [{ bind: { agent_type: 'x' } }, /Did you mean "agentType"/],
    [{ labels: ['staging'] }, /"labels" is not a known key/],
    [{ template: undefined }, /"template" must be text/],
    [{ template: 'a\0b' }, /NUL character at offset 1/],
    [{ examples: [{ input: { a: '\ud800' }, output: '' }] }, /"examples\[0\].input.a" holds half of a surrogate/],
    [{ template: '{{#if a}}' }, /never closed/],
    [{ template: 'x'.repeat(2 ** 20 + 1) }, /longer than/],
    [{ output: { type: 'strng' } }, /"output" is not valid/],
    [
      { output: verdict, examples: [{ input: 'a', output: { verdict: 'meh' } }] },
      /"examples\[0\].output" does not fit/,
    ],
    [{ output: verdict, examples: [{ input: 'a', output: "{verdict: 'pass'}" }] }, /does not fit/],
    [{ examples: [{ input: 'a' }] }, /needs an "output"/],
    [{ settings: { baseURL: 'x' } }, /never set a URL/],
    [{ metadata: { at: new Date(0) } }, /plain JSON, not an instance of Date/],
    [{ metadata: { n: Number.NaN } }, /not NaN/],
    [{ metadata: cycle }, /contains itself/],
    [{ tools: [{ name: 'a' }, { name: 'a' }] }, /repeats "a"/],
    [{ signals: { grounding: { a: 'quoted' } } }, /"signals.grounding.a" must be/],
  ])('refuses bad draft %#', (fields, message) => {
    expect(() => toPromptContent({ template: 'x', ...fields })).toThrow(message);
  });

  it("takes an example's answer as JSON text", () => {
    const examples = [{ input: 'a', output: '{"verdict":"pass"}' }];
    expect(toPromptContent({ template: 'x', output: verdict, examples }).examples).toEqual(examples);
  });
});

describe('readVariables', () => {
  it('tells a declaration from a default that is an object', () => {
    expect(readVariables({ user: { type: 'premium', id: 3 }, n: { type: 'integer', default: 2 }, none: null })).toEqual(
      {
        user: { default: { type: 'premium', id: 3 } },
        n: { type: 'integer', default: 2 },
        none: { default: null },
      },
    );
  });

  it.each([
    [{ a: { type: 'string', requird: true } }, /Did you mean "required"/],
    [{ a: { type: 'strng' } }, /must be one of string/],
    [{ a: { type: 'number', default: '3' } }, /must be of type number/],
    [['a'], /must be an object/],
  ])('refuses %j', (json, message) => expect(() => readVariables(json)).toThrow(message));

  it('keeps __proto__ as a name', () => {
    expect(Object.keys(readVariables(JSON.parse('{"__proto__": "x"}')))).toEqual(['__proto__']);
  });
});

describe('hashContent', () => {
  const hash = (fields) => hashContent({ template: 'x', ...fields });

  it('is the SHA-256 of the canonical JSON, which stores keep', () => {
    expect(hash({})).toBe('4ab4a93f40eaf63330e4da3d3ae75fae14614236d24f22b4eb1d888684b1cda8');
  });

  it('changes with every field', () => {
    const hashes = [
      {},
      { template: 'x ' },
      { partials: { p: { name: '_p', version: 1, template: 'y' } } },
      { examples: [{ input: 'a', output: 'b' }] },
      { variables: { a: {} } },
      { variables: { a: { default: null } } },
      { output: {} },
      { tools: [{ name: 't', parameters: {} }] },
      { model: 'a/b' },
      { settings: { seed: 0 } },
      { bind: { domain: 'd' } },
      { signals: { confidence: 'c' } },
      { description: 'd' },
      { metadata: { a: {} } },
    ].map(hash);
    expect(new Set(hashes).size).toBe(hashes.length);
  });

  it('counts the order of keys only where a model sees it', () => {
    const [ab, ba] = [
      { a: {}, b: {} },
      { b: {}, a: {} },
    ];
    expect(hash({ variables: ab, metadata: { m: ab }, examples: [], bind: {} })).toBe(
      hash({ metadata: { m: ba }, variables: ba }),
    );
    expect(hash({ output: { properties: ab } })).not.toBe(hash({ output: { properties: ba } }));
    expect(hash({ examples: [{ input: ab, output: '' }] })).not.toBe(hash({ examples: [{ input: ba, output: '' }] }));
    expect(hash({ variables: { v: { default: ab } } })).not.toBe(hash({ variables: { v: { default: ba } } }));
  });
});

describe('names', () => {
  it.each(['support/reply grader', '评分 100%', '../x'])('accepts %s', (name) => expect(checkName(name)).toBe(name));
  it.each(['', 'a@b', ' a', 'a\nb', 'x'.repeat(256), 3])('refuses name %#', (name) => {
    expect(() => checkName(name)).toThrow(/"name"/);
  });
  it.each(['3', 'v3', 'V3', 'latest', 'a@b', ''])('refuses the label "%s"', (label) => {
    expect(() => checkLabel(label)).toThrow(/"label"/);
  });
});

it('reads an agent, whose id defaults to its name', () => {
  expect(toStoredAgent({ name: 'Grader', domain: null, output: verdict })).toEqual({
    id: 'Grader',
    name: 'Grader',
    output: verdict,
  });
  expect(() => toStoredAgent({ name: 'a', modle: 'x' })).toThrow(/Did you mean "model"/);
  expect(() => toStoredAgent({})).toThrow(/"name" is required/);
});
