import { expect, test } from 'vitest';
import { startGateway, textIn, VERDICT } from '../../../test/support/gateway.js';

const greeter = { id: 'greeter', variables: { who: 'Ada' } };
const model = 'openai/gpt-5.6';
const lookup = { name: 'lookup', parameters: { type: 'object', properties: { q: { type: 'string' } } } };

test('a prompt is expanded around the input, echoed, and recorded', async () => {
  const { call, openai, cuecard } = await startGateway(['Hi Ada']);
  const prompt = { ...greeter, version: null };
  const nulls = { model: null, temperature: null, tools: null, previous_response_id: null };
  const reply = await call('/responses', { prompt, input: 'Hi', instructions: 'Be brief.', user: 'u1', ...nulls });

  expect(openai.calls[0]?.body).toEqual({
    model: 'gpt-5.6',
    user: 'u1',
    instructions: 'Be brief.\n\nYou greet Ada.',
    input: [
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: 'Good day' },
      { role: 'user', content: 'Hi' },
    ],
  });
  expect(reply.body.prompt).toEqual({ ...greeter, version: '1' });
  expect([reply.headers.get('x-cuecard-prompt'), reply.headers.get('x-cuecard-version')]).toEqual(['greeter', '1']);
  expect(await cuecard.runs.get(String(reply.headers.get('x-cuecard-run-id')))).toMatchObject({
    unit: 'u1',
    model,
    outcome: 'clean',
    prompt: { name: 'greeter', version: 1 },
    usage: { totalTokens: 15 },
    content: { variables: { who: 'Ada' }, output: 'Hi Ada' },
  });
});

test.each([
  [{ prompt: { id: 'p' } }, 'one'],
  [{ prompt: { prompt_id: 'p', version: '2' } }, 'two'],
  [{ prompt: { id: 'p', label: 'staging' } }, 'two'],
  [{ model: 'prompt/p' }, 'one'],
  [{ model: 'prompt/p@2' }, 'two'],
  [{ model: 'prompt/p@staging' }, 'two'],
  [{ model: 'prompt/p', prompt: { version: 2 } }, 'two'],
  [{ model: 'agent/a' }, 'one'],
  [{ model: 'agent/a', prompt: { id: 'p', version: 'latest' } }, 'two'],
])('%j chooses the same version on both routes', async (choice, system) => {
  const { call, openai, cuecard } = await startGateway(() => 'ok');
  await cuecard.prompts.save({ name: 'p', template: 'one', model, bind: { agentId: 'a' } });
  await cuecard.prompts.save({ name: 'p', template: 'two', model });
  await cuecard.prompts.promote('p', 2, { label: 'staging' });
  await cuecard.agents.save({ id: 'a', name: 'A' });
  await call('/responses', { ...choice, input: 'q' });
  await call('/chat/completions', { ...choice, messages: [{ role: 'user', content: 'q' }] });
  const sent = [
    { role: 'system', text: system },
    { role: 'user', text: 'q' },
  ];
  expect(openai.calls.map(({ messages }) => messages)).toEqual([sent, sent]);
});

test('a client with no `prompt` field gives variables in metadata, and the unit in a header', async () => {
  const { call, openai, cuecard } = await startGateway(['ok']);
  const body = {
    model: 'prompt/greeter',
    metadata: { who: 'Bo' },
    messages: [{ role: 'user', content: 'q' }],
    user: 'u',
  };
  await call('/chat/completions', body, { headers: { 'x-cuecard-unit': 'team-7', 'x-cuecard-session': 's' } });
  expect(openai.calls[0]?.messages[0]?.text).toBe('You greet Bo.');
  expect((await cuecard.runs.list()).items).toMatchObject([{ unit: 'team-7', sessionId: 's' }]);
});

test('text, image and file variables become parts', async () => {
  const { call, openai, cuecard } = await startGateway(() => 'ok', { sharedIds: ['file-1'] });
  await cuecard.prompts.save({ name: 'look', template: '{{role "user"}}{{ask}}{{photo}}{{paper}}', model });
  const photo = { type: 'input_image', image_url: 'https://example.com/a.png', detail: 'low' };
  const paper = { type: 'input_file', file_id: 'file-1' };
  const prompt = { id: 'look', variables: { ask: { type: 'input_text', text: 'What?' }, photo, paper } };
  await call('/responses', { prompt });
  await call('/chat/completions', { prompt });
  expect(openai.calls[0]?.body.input).toEqual([
    { role: 'user', content: [{ type: 'input_text', text: 'What?' }, photo, paper] },
  ]);
  expect(openai.calls[1]?.body.messages[0].content).toEqual([
    { type: 'text', text: 'What?' },
    { type: 'image_url', image_url: { url: photo.image_url, detail: 'low' } },
    { type: 'file', file: { file_id: 'file-1' } },
  ]);
});

test("the request's settings go over the stored ones key by key", async () => {
  const { call, openai, cuecard } = await startGateway(() => '{"verdict":"pass"}');
  const providerOptions = { openai: { store: false, reasoningSummary: 'auto' } };
  const settings = { temperature: 0.2, topP: 0.5, maxOutputTokens: 100, reasoningEffort: 'high', providerOptions };
  await cuecard.prompts.save({ name: 'p', template: 'x', output: VERDICT, model, settings });
  const own = { prompt: { id: 'p' }, model: 'gpt-5.4', temperature: 0, top_p: null };
  await call('/responses', {
    ...own,
    input: 'q',
    text: { verbosity: 'low', format: null },
    reasoning: { effort: 'none' },
  });
  await call('/chat/completions', { ...own, messages: [], max_tokens: 20, reasoning_effort: 'none' });

  const shared = { model: 'gpt-5.4', temperature: 0, top_p: 0.5, store: false };
  expect(openai.calls[0]?.body).toMatchObject({
    ...shared,
    max_output_tokens: 100,
    reasoning: { effort: 'none', summary: 'auto' },
    text: { verbosity: 'low', format: { type: 'json_schema', strict: true } },
  });
  expect(openai.calls[1]?.body).toMatchObject({
    ...shared,
    max_completion_tokens: 20,
    response_format: { type: 'json_schema' },
  });
  expect(openai.calls[1]?.body).not.toHaveProperty('max_tokens');
});

test.each(['gpt-5.6', 'anthropic/claude'])(
  'tools on %s: absent keeps the stored ones, and a list replaces them',
  async (model) => {
    const { call, openai, anthropic, cuecard } = await startGateway(() => 'ok');
    await cuecard.prompts.save({
      name: 'p',
      template: 'x',
      tools: [lookup],
      settings: { toolChoice: { name: 'lookup' } },
    });
    const answered = [
      { role: 'user', content: 'q' },
      { type: 'function_call', call_id: 'c', name: 'lookup', arguments: '{}' },
      { type: 'function_call_output', call_id: 'c', output: 'r' },
    ];
    for (const own of [
      {},
      { tools: [] },
      { tools: [{ type: 'function', ...lookup, name: 'mine' }] },
      { input: answered },
    ]) {
      expect((await call('/responses', { prompt: { id: 'p' }, model, input: 'q', ...own })).status).toBe(200);
    }
    const sent = [...openai.calls, ...anthropic.calls].map(({ body }) => [
      body.tools?.[0]?.name,
      body.tool_choice?.name,
    ]);
    expect(sent).toEqual([
      ['lookup', 'lookup'],
      [undefined, undefined],
      ['mine', undefined],
      ['lookup', undefined],
    ]);
  },
);

test('a request with no prompt goes through as it is, unknown fields included', async () => {
  const { call, openai } = await startGateway(() => 'ok', { lenient: true });
  const messages = [
    { role: 'developer', content: 'a', name: 'ops' },
    { role: 'system', content: 'b' },
    { role: 'user', content: [{ type: 'input_audio', input_audio: { data: 'AA', format: 'wav' } }] },
  ];
  const chat = { model: 'gpt-5.6', messages, n: 2, novelty: { a: 1 } };
  const responses = {
    model: 'gpt-5.6',
    input: 'q',
    instructions: '{{x}}',
    tools: [{ type: 'web_search' }],
    novelty: 1,
  };
  const reply = await call('/chat/completions', chat);
  await call('/responses', responses);
  expect(openai.calls.map(({ body }) => body)).toEqual([chat, responses]);
  expect([textIn(reply), reply.headers.has('x-cuecard-run-id'), reply.headers.has('x-cuecard-version')]).toEqual([
    'ok',
    true,
    false,
  ]);
});

test("the client's items keep their form and their place, around a history tag too", async () => {
  const { call, openai, cuecard } = await startGateway(['ok']);
  await cuecard.prompts.save({ name: 'p', template: 'S{{role "user"}}A{{history}}{{role "user"}}B', model });
  const input = [
    { role: 'developer', content: 'D' },
    { role: 'user', content: [{ type: 'input_text', text: '1', extra: true }] },
    { type: 'reasoning', id: 'rs_x', encrypted_content: 'e', summary: [] },
    { type: 'novel_item' },
    { role: 'user', content: '2' },
  ];
  await call('/responses', { prompt: { id: 'p' }, input });
  const [a, b] = ['A', 'B'].map((content) => ({ role: 'user', content }));
  expect(openai.calls[0]?.body).toMatchObject({
    instructions: 'S',
    input: [input[0], a, ...input.slice(1, 4), b, input[4]],
  });
});

test('a request cannot set the address, a header or the key', async () => {
  const { call, openai } = await startGateway(['ok']);
  const body = { model: 'gpt-5.6', input: 'q' };
  const elsewhere = { base_url: openai.baseURL, baseURL: openai.baseURL, api_base: openai.baseURL, api_key: 'k' };
  await call(
    '/responses',
    { ...body, ...elsewhere, extra_headers: { a: 'b' } },
    { headers: { 'openai-project': 'other' } },
  );
  expect(openai.calls[0]?.body).toEqual(body);
  expect(Object.keys(openai.calls[0]?.headers ?? {}).sort()).toEqual([
    'authorization',
    'connection',
    'content-length',
    'content-type',
    'host',
  ]);
});

test("a body too deep to print is the caller's fault", async () => {
  const { call } = await startGateway([]);
  const deep = `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`;
  for (const field of [`"novelty":${deep}`, `"text":{"format":{"type":"json_schema","schema":${deep}}}`]) {
    const { status, body } = await call('/responses', {}, { body: `{"model":"gpt-5.6",${field}}` });
    expect([status, body.error.message]).toEqual([413, expect.stringContaining('nested more than')]);
  }
});

test('/models lists live prompts and agents', async () => {
  const { call, cuecard } = await startGateway([]);
  await cuecard.prompts.save({ name: 'draft', template: 'x' }, { release: false });
  await cuecard.prompts.save({ name: '_partial', template: 'x' });
  await cuecard.agents.save({ id: 'a', name: 'A' });
  const { body } = await call('/models');
  expect(body.data.map(({ id }: { id: string }) => id)).toEqual(['agent/a', 'prompt/grader', 'prompt/greeter']);
  expect((await call('/models/prompt%2Fgrader')).body).toEqual(body.data[1]);
  expect((await call('/models/prompt/draft')).status).toBe(404);
});

test.each([
  [{ prompt: { id: 'nope' } }, 404, 'prompt_not_found', null],
  [{ prompt: { id: 'greeter', version: '9' } }, 404, expect.stringMatching(/not_found/), null],
  [{ model: 'agent/nope' }, 404, 'agent_not_found', null],
  [{ prompt: { id: 'greeter' } }, 400, 'missing_variables', null],
  [{ prompt: 'greeter' }, 400, 'invalid_type', 'prompt'],
  [{ prompt: {} }, 400, 'missing_required_parameter', 'prompt.id'],
  [{ prompt: { id: 'grader', version: 'x' } }, 400, expect.any(String), null],
  [{ prompt: { id: 'grader' }, model: 'prompt/greeter' }, 400, 'invalid_value', 'prompt'],
  [{ input: 'q' }, 400, 'missing_required_parameter', 'model'],
  [{ model: 'nowhere/x' }, 400, 'unknown_model', null],
  [{ model: 'x', input: [1] }, 400, 'invalid_type', 'input[0]'],
  [
    { model: 'x', text: { format: { type: 'json_schema', schema: { type: 5 } } } },
    400,
    'invalid_json_schema',
    'schema',
  ],
  [{ model: 'prompt/grader', background: true }, 400, 'unsupported_parameter', 'background'],
  [{ model: 'prompt/grader', n: 2 }, 400, 'unsupported_parameter', 'n'],
])('%j is refused before any model call, streamed or not', async (body, status, code, param) => {
  const { call, openai } = await startGateway([]);
  for (const stream of [false, true]) {
    const reply = await call('/responses', { ...body, stream });
    expect([reply.status, reply.body.error]).toEqual([
      status,
      { message: expect.any(String), type: 'invalid_request_error', code, param },
    ]);
  }
  expect(openai.calls).toEqual([]);
});
