import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { openForTest } from '../../../test/support/engines.js';

const schema = { type: 'object', properties: { verdict: { type: 'string' } } };
const node = (kind, kwargs) => ({ lc: 1, type: 'constructor', id: ['langchain', 'prompts', kind], kwargs });

async function imported(contents) {
  const cuecard = await openForTest();
  const report = await cuecard.import(
    Object.entries(contents).map(([name, text]) => ({
      name,
      text: typeof text === 'string' ? text : JSON.stringify(text),
    })),
  );
  return {
    cuecard,
    report,
    notes: report.prompts.flatMap(({ notes }) => notes).join('\n'),
    version: (name) => cuecard.catalog.prompts.get(name).versions.at(-1),
    render: async (reference, context) =>
      (
        await cuecard.render({ prompt: reference.id ? reference : { id: reference } }, undefined, { context })
      ).messages.map(({ role, content }) => [role, content]),
  };
}

describe('Dotprompt', () => {
  it('finds a partial beside its prompt, and reports what is defined in code', async () => {
    const { render, notes } = await imported({
      'mail/reply.prompt':
        '---\nconfig: { codeExecution: true }\noutput: { schema: Reply }\n---\nBe {{> tone}}{{> end}}',
      'mail/_tone.prompt': 'kind',
      'chat/_tone.prompt': 'brisk',
      'parts/_end.prompt': '.',
    });
    expect(await render('mail/reply')).toEqual([['user', 'Be kind.']]);
    expect(notes).toMatch(/codeExecution.*\n.*output.schema/);
  });
});

describe('Langfuse', () => {
  const text = (name, version, prompt, rest) => ({
    name,
    version,
    type: 'text',
    prompt,
    labels: ['production'],
    ...rest,
  });
  const tag = (selector) => `@@@langfusePrompt:name=parts/tone|${selector}@@@`;
  const tones = [text('parts/tone', 1, 'old {{x}}', { labels: [] }), text('parts/tone', 4, 'new')];

  it('pins what a prompt includes, by version or by label', async () => {
    const { render, version } = await imported({
      'a.json': [
        text('one', 1, `A\n${tag('version=1')}\nB`),
        text('both', 1, `${tag('label=production')} ${tag('version=1')}`),
      ],
      'b.json': tones,
    });
    expect(version('one').partials).toEqual({
      'parts/tone': { name: 'parts/tone', version: 1, template: 'old {{x}}' },
    });
    expect(await render('one', { x: 1 })).toEqual([['system', 'A\nold 1\nB']]);
    expect(await render('both', { x: 1 })).toEqual([['system', 'new old 1']]);
  });

  it('takes a later export, in which a label has moved and tags have changed', async () => {
    const { cuecard } = await imported({ 'a.json': [...tones, text('one', 1, tag('label=production'))] });
    const later = [
      ...tones.map((tone) => ({ ...tone, labels: [] })),
      text('parts/tone', 5, 'newer'),
      text('one', 1, tag('label=production'), { tags: ['t'] }),
    ];
    const { prompts } = await cuecard.import([{ name: 'a.json', text: JSON.stringify(later) }]);
    expect(prompts.filter(({ created }) => created)).toMatchObject([{ version: 5, labels: ['production'] }]);
  });

  it.each([
    [[text('a', 1, tag('version=9')), ...tones], /version 9, which is not among the files/],
    [[text('parts/tone', 1, tag('version=1'))], /includes itself/],
    [[text('a', 1, [{ role: 'narrator', content: 'x' }])], /role "narrator"/],
    [[text('a', 1, 'x'), text('a', 2, 'y')], /"production" is on two versions/],
  ])('refuses what it cannot render as Langfuse would: %#', async (prompts, cause) => {
    await expect(imported({ 'a.json': prompts })).rejects.toThrow(cause);
  });

  it("takes a tool's message", async () => {
    const messages = [
      ['user', 'Add'],
      ['tool', '4'],
    ];
    const { render } = await imported({
      'a.json': text(
        'a',
        1,
        messages.map(([role, content]) => ({ role, content })),
      ),
    });
    expect(await render('a')).toEqual(messages);
  });

  it('renames what Cuecard forbids, and makes nothing live that was not', async () => {
    const { cuecard, notes } = await imported({
      'a.json': text('me@work', 2, 'x', { labels: ['v1', 'latest', 'beta'] }),
    });
    expect((await cuecard.prompts.get('me-work')).labels).toEqual({ 'label-v1': 2, beta: 2 });
    expect(notes).toMatch(/Renamed from "me@work".*\n.*"v1" is now "label-v1".*\n.*none is live/);
  });

  it('sorts the config, and keeps the rest without its secrets', async () => {
    const config = {
      model: 'claude-x',
      temperature: 0.2,
      top_p: 7,
      max_tokens: '99',
      stop: 'END',
      response_format: { type: 'json_schema', json_schema: { name: 'r', schema } },
      tools: [{ type: 'function', function: { name: 'look', parameters: schema } }],
      tool_choice: { type: 'function', function: { name: 'look' } },
      team: { owner: 'ada', apiKey: 'HIDDEN', db: 'postgres://u:HIDDEN@h/d', headers: { 'x-a': 'HIDDEN' } },
    };
    const { version, report } = await imported({
      'a.json': text('a', 1, 'x', { config, tags: ['t'], commitMessage: 'Why' }),
    });
    expect(version('a')).toMatchObject({ model: 'anthropic/claude-x', output: schema, note: 'Why' });
    expect(version('a').tools).toEqual([{ name: 'look', parameters: schema }]);
    expect(version('a').settings).toEqual({
      temperature: 0.2,
      maxOutputTokens: 99,
      stopSequences: ['END'],
      toolChoice: { name: 'look' },
    });
    expect(version('a').metadata).toEqual({ config: { top_p: 7, team: { owner: 'ada' } }, tags: ['t'] });
    expect(JSON.stringify(report)).not.toContain('HIDDEN');
  });

  it('keeps braces that name no variable as text', async () => {
    const { render } = await imported({
      'a.json': [text('a', 1, 'As {{"k": 1}} {{x}}'), text('b', 1, '{{x}} {{#open}} {{')],
    });
    expect(await render('a', { x: 'X' })).toEqual([['system', 'As {{"k": 1}} X']]);
    expect(await render('b', { x: 'X' })).toEqual([['system', 'X {{#open}} {{']]);
  });
});

describe('LangChain', () => {
  const prompt = node('PromptTemplate', {
    template: '{a} {b:.2f}',
    input_variables: ['b'],
    partial_variables: { a: 'A', api_key: 'HIDDEN' },
  });
  const bound = (kind, kwargs) => ({
    commit_hash: 'abc',
    manifest: node('PromptPlayground', {
      first: prompt,
      last: node('RunnableBinding', {
        bound: node(kind, kwargs),
        kwargs: { tools: [{ name: 'look', input_schema: schema }] },
      }),
    }),
  });

  it("takes partial variables and a bound model from LangSmith's commit, and no secret", async () => {
    const secrets = {
      openai_api_key: { lc: 1, type: 'secret', id: ['HIDDEN'] },
      api_key: 'HIDDEN',
      default_headers: { a: 'HIDDEN' },
    };
    const { version, render, notes } = await imported({
      'p.json': bound('ChatOpenAI', { model_name: 'gpt-5', temperature: 0, ...secrets }),
    });
    expect(version('p')).toMatchObject({
      model: 'openai/gpt-5',
      settings: { temperature: 0 },
      tools: [{ name: 'look', parameters: schema }],
    });
    expect(JSON.stringify(version('p'))).not.toContain('HIDDEN');
    expect(await render('p', { b: '1.50' })).toEqual([['user', 'A 1.50']]);
    expect(notes).toContain('{b:.2f} loses its format');
  });

  it.each([
    ['AzureChatOpenAI', { model: 'gpt-5' }],
    ['ChatOpenAI', { model: 'gpt-5', openai_api_base: 'http://127.0.0.1:1/v1' }],
  ])('does not send to the provider what %s sent elsewhere', async (kind, kwargs) => {
    const { version } = await imported({ 'p.json': bound(kind, kwargs) });
    expect([version('p').model, version('p').metadata.config.model]).toEqual([undefined, 'gpt-5']);
  });

  it('reads the older files, and not their parts as prompts of their own', async () => {
    const { render, report } = await imported({
      'few.yaml':
        '_type: few_shot\nprefix_path: prefix.txt\nsuffix: "In: {word}"\nexamples: data/e.json\nexample_prompt_path: data/p.yaml',
      'prefix.txt': 'Antonyms {{}}',
      'data/e.json': [
        { i: 'hot', o: 'cold' },
        { i: 'up', o: 'down' },
      ],
      'data/p.yaml': 'input_variables: [i, o]\ntemplate: "{i}: {o}"',
    });
    expect(report.prompts).toMatchObject([{ name: 'few', variables: ['word'] }]);
    expect(await render('few', { word: 'big' })).toEqual([['user', 'Antonyms {}\n\nhot: cold\n\nup: down\n\nIn: big']]);
  });

  // The files and the messages were recorded from LangChain's Python package.
  const python = JSON.parse(
    readFileSync(new URL('../../../test/fixtures/langchain-python.json', import.meta.url), 'utf8'),
  );
  it.each(python.cases)('renders as Python did: $case', async ({ file, text, messages }) => {
    const { render } = await imported({ [file]: text });
    expect(await render('p', python.values)).toEqual(messages.map(({ role, content }) => [role, content]));
  });

  it('declares every variable beside an optional placeholder', async () => {
    const messages = [
      node('MessagesPlaceholder', { variable_name: 'chat', optional: true }),
      node('HumanMessagePromptTemplate', { prompt: node('PromptTemplate', { template: '{q}' }) }),
    ];
    const { version, render } = await imported({ 'p.json': node('ChatPromptTemplate', { messages }) });
    expect(version('p').variables).toEqual({ chat: { required: false }, q: {} });
    expect(await render('p', { q: 'Q' })).toEqual([['user', 'Q']]);
  });

  it('takes jinja2 only where it is plain variables', async () => {
    const jinja = (template) => imported({ 'p.json': node('PromptTemplate', { template, template_format: 'jinja2' }) });
    expect(await (await jinja('{ {{ user.name }} }\n')).render('p', { user: { name: 'N' } })).toEqual([
      ['user', '{ N }'],
    ]);
    for (const code of ['{% if a %}x{% endif %}', '{{ a | upper }}', '{{ a.b() }}']) {
      await expect(jinja(code)).rejects.toThrow(/Only plain variables carry over from jinja2/);
    }
  });

  it.each([
    [node('BashProcess', {}), /BashProcess is not a prompt/],
    [{ lc: 1, type: 'not_implemented', id: ['FewShotPromptTemplate'] }, /did not write out/],
    [{ _type: 'few_shot', example_prompt: { template: 'x' } }, /chosen by code/],
    [{ _type: 'prompt', template_path: 'run.py' }, /must name a .txt file/],
  ])('refuses code: %#', async (value, cause) => {
    await expect(imported({ 'p.json': value })).rejects.toThrow(cause);
  });
});

describe('OpenAI', () => {
  const id = `pmpt_${'ab'.repeat(24)}`;
  const response = (city, text, version = '2') => ({
    object: 'response',
    model: 'gpt-5',
    temperature: 1,
    tools: [],
    reasoning: { effort: 'low', summary: null },
    text: { format: { type: 'json_schema', name: 'r', schema }, verbosity: 'medium' },
    prompt: { id, version, variables: { city: { type: 'input_text', text: city } } },
    instructions: [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }],
  });
  const log = (...responses) => responses.map((item) => JSON.stringify(item)).join('\n');

  it('keeps the id, the numbers and the live version of a migration file, which wins over a log', async () => {
    const versions = ['2', '7'].map((version) => ({
      version,
      messages: [
        { role: 'developer', content: `V${version} {{city}}` },
        { role: 'user', content: 'Go' },
      ],
      config: { model: 'gpt-5', max_output_tokens: 50, tools: [{ type: 'web_search' }] },
    }));
    const { render, version, notes } = await imported({
      'm.json': { openai_prompt_id: id, name: 'Guide', production_version: '2', versions },
      'log.jsonl': log(response('Rome', 'Other')),
    });
    expect(await render(id, { city: 'Oslo' })).toEqual([
      ['system', 'V2 Oslo'],
      ['user', 'Go'],
    ]);
    expect(version(id)).toMatchObject({
      version: 7,
      description: 'Guide',
      model: 'openai/gpt-5',
      settings: { maxOutputTokens: 50 },
    });
    expect(notes).toContain('not sent to the model: tools');
  });

  it("finds the responses among a logger's, a stream's and a batch's lines", async () => {
    const guide = (version) => response('Oslo', `V${version} Oslo`, version);
    const { report } = await imported({
      'log.jsonl': log(
        { level: 'info', message: 'started' },
        { type: 'response.completed', response: guide('2') },
        { custom_id: 'a', response: { status_code: 200, body: guide('5') } },
        { object: 'chat.completion' },
      ),
    });
    expect(report.prompts).toMatchObject([2, 5].map((version) => ({ name: id, version, variables: ['city'] })));
  });

  it("makes a variable of a caller's image, and keeps the prompt's own", async () => {
    const image = (image_url) => ({ type: 'input_image', image_url, detail: 'auto' });
    const logged = (url) => ({
      object: 'response',
      prompt: { id, version: '1', variables: { photo: image(url) } },
      instructions: [{ role: 'user', content: [image('https://example.com/logo.png'), image(url)] }],
    });
    const { version } = await imported({
      'log.jsonl': log(logged('https://example.com/ada.png'), logged('https://example.com/bo.png')),
    });
    expect(version(id).template).toMatch(/^\{\{role "user"\}\}\{\{media url="[^"]*logo.png"[^}]*\}\}\{\{photo\}\}$/);
  });

  it('finds the template that explains every logged response', async () => {
    const guide = (city) => response(city, `Guide to ${city}. Compare with Rome. Romeo {x}`);
    const { version, notes } = await imported({
      'log.jsonl': log(guide('Rome'), { object: 'response' }, guide('Oslo')),
    });
    expect(version(id).template).toBe('{{role "developer"}}Guide to {{city}}. Compare with Rome. Romeo {x}');
    expect([version(id).version, version(id).settings, version(id).output]).toEqual([
      2,
      { reasoningEffort: 'low' },
      schema,
    ]);
    expect(notes).toContain('check city');
    await expect(imported({ 'log.jsonl': log(guide('Rome'), response('Oslo', 'Other')) })).rejects.toThrow(
      /No one template/,
    );
  });
});
