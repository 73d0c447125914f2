import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compileTemplate } from '../../template/index.js';
import { hashContent, parsePromptFile, printPromptFile, toPromptContent } from '../index.js';

const pieces = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
const SPACE = [' ', '\t', '\n', '\r\n', '\r', '\u00a0', '\ufeff', '\u2028'];
const template = pieces(
  ...SPACE,
  ...[
    'a',
    '---',
    '# ',
    '{{x}}',
    '{{role "system"}}',
    '{{role "system"~}}',
    '{{role "user"}}',
    '{{! c }}',
    '{{#if x}}\ny{{/if}}',
  ],
);
const text = pieces(...SPACE, ...'a1,:#?()*"\'|>-.\\\u0085\u0007😀', '---', 'null', 'string');
const key = fc.oneof(
  text,
  fc.constantFrom(
    'a',
    'b',
    '__proto__',
    '<<',
    'type',
    'properties',
    '1',
    'x.y',
    'input.schema',
    'inputSchema',
    'cuecard.exact',
  ),
);
const record = (value) => fc.array(fc.tuple(key, value), { maxLength: 3 }).map(Object.fromEntries);
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const { json, schema } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(text, fc.boolean(), fc.constant(null), fc.double({ noNaN: true, noDefaultInfinity: true })),
    fc.array(tie('json'), { maxLength: 2 }),
    record(tie('json')),
  ),
  schema: fc.oneof(
    { maxDepth: 2 },
    some({ type: fc.constantFrom('string', 'integer', ['number', 'null']), description: text }),
    fc.constantFrom({ enum: ['a', null] }, { const: 1 }, { anyOf: [{ type: 'string' }, { type: 'null' }] }),
    tie('schema').map((items) => ({ type: 'array', items })),
    record(tie('schema')).map((properties) => ({ type: 'object', properties, additionalProperties: false })),
    record(tie('schema')).map((properties) => ({ properties, required: Object.keys(properties) })),
  ),
}));
const type = fc.constantFrom('string', 'integer', 'array', 'object');
const variable = fc.oneof(
  some({ type, required: fc.boolean(), description: text }),
  fc.record({ default: json, required: fc.boolean() }, { requiredKeys: ['default'] }),
);

async function roundTrip(draft, name) {
  const content = toPromptContent(draft);
  const printed = await printPromptFile({ ...content, name });
  for (const saved of [printed, `\ufeff${printed.replaceAll('\n', '\r\n')}`]) {
    const parsed = await parsePromptFile(saved, { name });
    expect(toPromptContent(parsed)).toEqual(content);
    expect(hashContent(parsed)).toBe(hashContent(content));
  }
}

const runs = (numRuns) => ({ seed: 7, numRuns });

it('reads back any template, also after an editor changed the line endings', async () => {
  const drafts = fc.record({ template, model: fc.constantFrom(undefined, 'a/b') });
  await fc.assert(fc.asyncProperty(drafts, fc.constantFrom('p', '_p'), roundTrip), runs(1500));
});

it('reads back any examples, variables, metadata and pins', async () => {
  const drafts = some({
    examples: fc.array(fc.record({ input: json, output: json }), { maxLength: 2 }),
    variables: record(variable),
    metadata: record(json),
    description: text,
    partials: record(fc.record({ name: text, version: fc.nat(), template })),
    bind: some({ agentType: text, domain: text }),
    signals: some({ confidence: text, grounding: record(fc.constant('quote')) }),
    settings: some({ temperature: fc.constant(0), stopSequences: fc.array(text, { maxLength: 2 }) }),
  });
  await fc.assert(
    fc.asyncProperty(drafts, (draft) => roundTrip({ template: 'x', ...draft }, 'p')),
    runs(400),
  );
});

it('reads back any schema, in its own key order', async () => {
  const check = (output, parameters) => roundTrip({ template: 'x', output, tools: [{ name: 't', parameters }] }, 'p');
  await fc.assert(fc.asyncProperty(schema, fc.option(schema), check), runs(120));
});

it("renders a file's body exactly as it would render with the user speaking first", async () => {
  const check = async (body) => {
    fc.pre(body.trim() !== '' && !/^---|\r|\ufeff|^\s+\{\{[#!]/m.test(body));
    const { template } = await parsePromptFile(body, { name: 'p' });
    const render = (source, role) => compileTemplate(source, { role }).renderMessages({ x: 1 });
    expect(render(template, 'system')).toEqual(render(body, 'user'));
  };
  await fc.assert(fc.asyncProperty(template, check), runs(500));
});

it('writes a file as a person would', async () => {
  const file = `---
model: openai/gpt-5.6
config:
  temperature: 0
input:
  schema:
    tags(array, what to look for): string
    tone?(enum):
      - kind
      - curt
  default:
    tone: kind
output:
  schema:
    score: number, from 0 to 1
tools:
  - search
acme.owner: support
---
{{role "system"}}
Grade it.
`;
  expect(await printPromptFile(await parsePromptFile(file, { name: 'p' }))).toBe(file);
  expect(await printPromptFile({ template: 'Grade it.\n' })).toBe('{{role "system"}}Grade it.\n');
});
