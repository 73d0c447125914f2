import { describe, expect, it } from 'vitest';
import { openForTest } from '../../../test/support/engines.js';
import { folderWith } from '../../../test/support/folder-with.js';

// Files that their own tools accept, though no specification describes them.

/** Imports a folder that holds one prompt. */
async function imported(files) {
  const texts = Object.entries(files).map(([name, text]) => [
    name,
    typeof text === 'string' ? text : JSON.stringify(text),
  ]);
  const cuecard = await openForTest();
  const { prompts, skipped } = await cuecard.import([folderWith(Object.fromEntries(texts))]);
  expect(prompts).toHaveLength(1);
  const [{ name, notes }] = prompts;
  return {
    skipped,
    notes: notes.join('\n'),
    version: cuecard.catalog.prompts.get(name).versions.at(-1),
    render: async (variables) => (await cuecard.render({ prompt: { id: name, variables } })).messages.at(-1).content,
  };
}

const withMatter = (matter, body = 'Hi') => imported({ 'p.prompt': `---\n${matter}\n---\n${body}` });

describe('a .prompt file', () => {
  it('keeps a schema beside an unknown key, and around a type defined in code', async () => {
    const { version, notes, render } = await withMatter(
      `input: { schema: { boat?: string, crew?(array): Sailor } }
output: { constrained: true, schema: { knots: number, route: Route } }`,
      'Sail{{boat}}',
    );
    expect(version.output.properties).toEqual({ knots: { type: 'number' }, route: {} });
    expect(await render({})).toBe('Sail');
    expect(notes).toMatch(/Sailor.*\n.*output.constrained.*\n.*Route/);
  });

  it.each([
    ['temperature: 0.2', /"temperature"/],
    ['name: Help @ work', /"name" cannot hold/],
    ['domain: billing', /"domain"/],
    ['variables: [a]', /"variables"/],
    ['examples: [Say hello]', /"examples\[0\]"/],
    ['output: { schema: { a: { type: string, required: true } } }', /schema cannot be used/],
    ['input: { a: string }', /"input.a"/],
    ['tools: [{ googleSearch: {} }]', /"tools\[0\]"/],
    ['toolDefs: [{ name: tide, inputSchema: Port }]', /"Port"/],
    ['model: vertexai/gemini-2.5-flash', /unknown provider "vertexai"/],
  ])('comes in with a note on %s', async (matter, note) => {
    const { notes, render } = await withMatter(matter);
    expect(notes).toMatch(note);
    expect(await render()).toBe('Hi');
  });

  it('has its model and settings respelt', async () => {
    const { version, notes } = await withMatter('model: gemini-2.5-flash\nconfig: { max_tokens: 9, stop: END }');
    expect(version.model).toBe('google/gemini-2.5-flash');
    expect(version.settings).toEqual({ maxOutputTokens: 9, stopSequences: ['END'] });
    expect(notes).toBe('');
  });
});

it.each(['{{#if a}}', '{{{a}}}', '{{> tone}}', '{% for a in b %}', '{{ a | upper }}'])(
  'says that %s in a text file is not read',
  async (tag) => {
    expect((await imported({ 'p.md': `Hi ${tag}` })).notes).toContain(tag);
  },
);

it.each([
  ['t.csv', 'Title,Prompt Text,Description,Model,Version\nPilot,Steer,For ships,gpt-4o,1.2.0'],
  ['t.json', [{ name: 'Pilot', prompt: 'Steer', description: 'For ships', model: 'gpt-4o', version: '1.2.0' }]],
])('loses nothing of a hand-kept %s', async (name, text) => {
  const { version, render } = await imported({ [name]: text });
  expect(version).toMatchObject({ version: 1, description: 'For ships', model: 'openai/gpt-4o' });
  expect(JSON.stringify(version.metadata)).toContain('1.2.0');
  expect(await render()).toBe('Steer');
});

it("skips other tools' YAML and a saved model, but not a prompt with a strange tag", async () => {
  const { skipped } = await imported({
    'p.md': 'Hi',
    'site.yml': 'key: !ENV [KEY]',
    'chart.yaml': '{{- if .Values.on }}\nkind: Pod\n{{- end }}',
    'llm.json': { _type: 'openai', temperature: 0 },
  });
  expect(skipped).toHaveLength(3);
  await expect(imported({ 'p.yaml': '_type: prompt\ntemplate: !include a' })).rejects.toThrow(/Invalid YAML/);
});

describe('LangChain', () => {
  const prompt = { input_variables: ['ship', 'ports'], template: '{ship.name} to {ports[1]}' };
  const node = { lc: 1, type: 'constructor', id: ['PromptTemplate'], kwargs: prompt };

  it.each([
    ['a save() file', prompt],
    ['dumps() saved with json.dump()', JSON.stringify(JSON.stringify(node))],
    ['a chain', { _type: 'llm_chain', prompt }],
  ])("reads %s, with Python's attributes and items", async (_, file) => {
    const { render } = await imported({ 'p.json': file });
    expect(await render({ ship: { name: 'Tern' }, ports: ['Oslo', 'Cork'] })).toBe('Tern to Cork');
  });

  it("keeps a chain's model and its prompt's description", async () => {
    const llm = { _type: 'openai-chat', model_name: 'gpt-4o', temperature: 0 };
    const { version } = await imported({
      'p.json': { _type: 'llm_chain', llm, prompt: { ...prompt, description: 'Routes' } },
    });
    expect(version).toMatchObject({ model: 'openai/gpt-4o', settings: { temperature: 0 }, description: 'Routes' });
  });
});

describe("LangChain's files", () => {
  it.each([
    ['template: "Tell me a\nlong joke.\n\nAbout \\"{x}\\"."', 'Tell me a long joke.\nAbout "cats".'],
    ["template:\n  'It''s\n  about {x}.'", "It's about cats."],
    ["template:\n    'It''s\nabout {x}.'", "It's about cats."],
    ["template: 'It''s\nabout {x}.' # why", "It's about cats."],
    ['template: |-\n  Say: "a\n  {x}"', 'Say: "a\ncats"'],
  ])('reads %j as PyYAML does', async (yaml, text) => {
    const { render } = await imported({ 'p.yaml': `_type: prompt\ninput_variables: [x]\n${yaml}\n` });
    expect(await render({ x: 'cats' })).toBe(text);
  });

  const node = (kind, kwargs) => ({ lc: 1, type: 'constructor', id: [kind], kwargs });
  const messages = [node('HumanMessage', { content: 'A joke.' })];
  const structured = (schema_) => imported({ 'p.json': node('StructuredPrompt', { messages, schema_ }) });
  const parameters = { type: 'object', properties: { joke: { type: 'string' } } };

  it.each([
    { name: 'Joke', parameters },
    { name: 'Joke', input_schema: parameters },
    { type: 'function', function: { name: 'Joke', parameters } },
  ])('takes the output schema from %j', async (schema) => {
    expect((await structured(schema)).version.output).toEqual(parameters);
  });

  it('says that a Pydantic class was not saved, and what to do', async () => {
    const { notes } = await structured({ lc: 1, type: 'not_implemented', id: ['__main__', 'Joke'], repr: '<class>' });
    expect(notes).toMatch(/^Its output schema is code.*model_json_schema[^\n]*$/);
  });
});
