import { expect, it } from 'vitest';
import { parsePromptFile } from '../index.js';

const parse = (text, options) => parsePromptFile(text, { name: 'p', ...options });
const matter = (yaml, options) => parse(`---\n${yaml}\n---\nHi`, options);

const GRADER = `---
bind: { agentType: evaluator, domain: support }
input: { schema: { subject: string }, default: { subject: the reply } }
output: { schema: { reasoning: string, "verdict(enum)": [pass, fail] } }
examples:
  - { input: "Thanks, fixed!", output: { reasoning: Polite and complete., verdict: pass } }
---
{{role "system"}}
You grade {{subject}}.
`;

it('reads bindings, defaults, a schema and examples', async () => {
  expect(await parse(GRADER)).toEqual({
    name: 'p',
    template: '{{role "system"}}\nYou grade {{subject}}.',
    bind: { agentType: 'evaluator', domain: 'support' },
    variables: { subject: { type: 'string', default: 'the reply' } },
    output: {
      type: 'object',
      properties: { reasoning: { type: 'string' }, verdict: { enum: ['pass', 'fail'] } },
      required: ['reasoning', 'verdict'],
      additionalProperties: false,
    },
    examples: [{ input: 'Thanks, fixed!', output: { reasoning: 'Polite and complete.', verdict: 'pass' } }],
  });
});

it.each([
  ['a BOM and CRLF', `\ufeff${GRADER.replaceAll('\n', '\r\n')}`],
  ['CR alone', GRADER.replaceAll('\n', '\r')],
  ['a header above it', `# Licence\n\n${GRADER}`],
  ['spaces after the dashes', GRADER.replaceAll('---', '--- ')],
  ['blank lines around it', `\n${GRADER}\n\n`],
])('reads a file with %s like a clean one', async (_, text) => {
  expect(await parse(text)).toEqual(await parse(GRADER));
});

it('gives text before any role to the user, except in a partial', async () => {
  expect((await parse('Hi')).template).toBe('{{role "user"}}Hi');
  expect((await parse('Hi', { name: 'a/_p' })).template).toBe('Hi');
  expect((await parse('# Title\n---\nHi')).template).toBe('{{role "user"}}# Title\n---\nHi');
});

it.each([
  ['greet.formal', 'variant: formal', 'greet.formal'],
  ['greet.formal', 'name: greet', 'greet.formal'],
  ['greet', 'variant: formal', 'greet.formal'],
  ['a/file', 'name: other', 'other'],
  ['_tone', 'name: tone', '_tone'],
])('names %s with "%s" as %s', async (name, yaml, expected) => {
  expect((await matter(yaml, { name })).name).toBe(expected);
});

it.each([
  ['\ufeff\n', 1, 1, /is empty/],
  ['---\nmodel: a\nHi', 1, 1, /never closed/],
  ['---\nmodel: a\nmodel: b\n---\n', 3, 1, /Invalid YAML: the key "model" is repeated/],
  ['---\nmodel: !env X\n---\n', 2, 8, /Invalid YAML/],
  ['---\n- a\n---\n', 2, 1, /keys and values/],
  ['---\nm: &m { a: *m }\n---\n', 1, 1, /contains itself/],
  ['# x\n---\nmodel: a\nexmaples: []\n---\n', 4, 1, /Write it as "examples"/],
  ['---\ntemperature: 1\n---\n', 2, 1, /config: \{ temperature/],
  ['---\nconfig:\n  seed: 1\n  max_tokens: 5\n---\n', 4, 3, /"config.max_tokens".*maxOutputTokens/],
  ['---\noutput:\n  schema:\n    a: strng\n---\n', 4, 5, /Did you mean string/],
  ['---\ninput:\n  schema: { n: integer }\n  default: { n: x }\n---\n', 4, 14, /must be of type integer/],
  [GRADER.replace('verdict: pass', 'verdict: meh'), 6, 32, /does not fit the output schema/],
  ['---\nmodel: a\n---\n\n  Hi {{#if x}}', 5, 6, /never closed/],
  ['Hi\n {{/if}}', 2, 2, /closes nothing/],
])('places the fault of file %#', async (text, line, column, reason) => {
  const error = await parse(text, { path: 'dir/p.prompt' }).catch((thrown) => thrown);
  expect(error).toMatchObject({ path: 'dir/p.prompt', line, column, reason: expect.stringMatching(reason) });
});

it('reads a field called "type" as a field', async () => {
  const { output } = await matter('output: { schema: { type: string, description: string } }');
  expect(output.required).toEqual(['type', 'description']);
});

it('joins tools and toolDefs', async () => {
  const { tools } = await matter('tools: [a, b]\ntoolDefs: [{ name: b, inputSchema: { q: string } }]');
  expect(tools.map(({ name, parameters }) => [name, parameters.required])).toEqual([
    ['b', ['q']],
    ['a', undefined],
  ]);
});

it('can report what it cannot carry over, and go on', async () => {
  const skipped = [];
  const yaml = 'config: { seed: 1, safety: 2 }\ninput: { schema: In, default: { a: 1 } }\noutput: { schema: Out }';
  const prompt = await matter(yaml, { onSkip: ({ path }) => skipped.push(path.join('.')) });
  expect(skipped).toEqual(['input.schema', 'config.safety', 'output.schema']);
  expect(prompt).toMatchObject({ settings: { seed: 1 }, variables: { a: { default: 1 } } });
});

it.each([
  ['model:\u00a0x\ndescription: y', /no-break space/],
  ['output:\n  schema:\n    a:\u00a0string', /no-break space/],
  ['config:\n  seed: 1\n\ttopK: 2', /not tabs/],
  ['description: Note: this', /Put quotes/],
])('names the slip in %j', async (yaml, hint) => {
  await expect(matter(yaml)).rejects.toThrow(hint);
});
