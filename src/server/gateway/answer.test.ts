import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { openForTest } from '../../../test/support/engines.js';
import { eventually } from '../../../test/support/eventually.js';
import { serveWith, startGateway, textIn, UPSTREAMS, VERDICT } from '../../../test/support/gateway.js';
import type { Answers, Wire } from '../../../test/support/providers/loopback.js';
import { agent, hostedPrompts } from '../../index.js';

const ROUTES = ['/responses', '/chat/completions'];
const WAYS = ROUTES.flatMap((path) =>
  UPSTREAMS.flatMap((model) => [false, true].map((stream) => ({ path, model, stream }))),
);
const PASS = '{"verdict":"pass"}';
const CHECKED = { headers: { 'x-cuecard-stream': 'checked' } };
const SUCCESS = /response\.completed|"finish_reason":"|\[DONE\]/;

describe.each(WAYS)('$path on $model, stream $stream', ({ path, model, stream }) => {
  const chat = path !== '/responses';

  async function start(answers: Answers) {
    const gateway = await startGateway(answers);
    const input = { [chat ? 'messages' : 'input']: [{ role: 'user', content: 'q' }] };
    const options = chat && stream ? { stream_options: { include_usage: true } } : {};
    const body = (id: string, more = {}) => ({
      prompt: { id, variables: { who: 'Ada' } },
      model,
      stream,
      ...input,
      ...options,
      ...more,
    });
    const ask = async (id: string, more = {}, init = {}) => {
      const reply = await gateway.call(path, body(id, more), init);
      const last = reply.frames.at(-1);
      return { ...reply, whole: last?.response ?? last ?? reply.body };
    };
    const calls = () => [...gateway.openai.calls, ...gateway.anthropic.calls];
    return { ...gateway, ask, body, calls };
  }

  test('text and tool calls arrive', async () => {
    const { ask } = await start([
      'Good day to you, Ada',
      { toolCalls: [{ name: 'f', arguments: { a: 1 }, id: 'call_1' }] },
    ]);
    const reply = await ask('greeter');
    expect([textIn(reply), reply.whole.usage.total_tokens]).toEqual(['Good day to you, Ada', 15]);
    if (stream) expect(reply.frames.length).toBeGreaterThan(5);
    if (stream && !chat) expect(reply.frames.map((frame) => frame.sequence_number)).toEqual([...reply.frames.keys()]);

    const tool = { name: 'f', parameters: { type: 'object' } };
    const { text } = await ask('grader', { tools: [{ type: 'function', ...(chat ? { function: tool } : tool) }] });
    expect(text).toMatch(chat ? /"id":"call_1".*"finish_reason":"tool_calls"/s : /"call_id":"call_1"/);
  });

  test('a value amid prose is confirmed, or is an error', async () => {
    const explained = `Vielleicht so:\n${PASS}`;
    const { ask, calls } = await start([explained, PASS, explained, 'NO_ANSWER']);
    expect([textIn(await ask('grader')), calls().length]).toEqual([PASS, 2]);
    const { text } = await ask('grader');
    expect(text).toContain('"code":"invalid_output"');
    expect(text).not.toMatch(SUCCESS);
  });

  test("the output is the gate's: untouched if valid, else repaired or asked for again", async () => {
    const { ask, cuecard } = await start([
      `{ "verdict": "pass" }`,
      `Sure:\n\`\`\`json\n{verdict: 'pass',}\n\`\`\``,
      '{"verdict":"maybe"}',
      PASS,
    ]);
    const replies = [await ask('grader'), await ask('grader'), await ask('grader', {}, CHECKED)];
    expect(replies.map(textIn)).toEqual([`{ "verdict": "pass" }`, PASS, PASS]);
    expect(replies.map(({ whole }) => whole.usage.total_tokens)).toEqual([15, 15, 30]);
    for (const { text } of replies) expect(text).not.toMatch(/Sure|maybe/);
    expect((await cuecard.runs.list()).items.map(({ outcome }) => outcome).sort()).toEqual([
      'clean',
      'reasked',
      'repaired',
    ]);
  });

  test.each([{ text: '{"verdict":"maybe"}' }, { text: '{"verdict":', finish: 'length' }] as const)(
    '%j under a schema is a final error',
    async (answer) => {
      const { ask, calls } = await start(() => answer);
      const { status, headers, body, frames } = await ask('grader', {}, CHECKED);
      if (stream) expect(frames).toMatchObject([{ error: { type: 'server_error', code: 'invalid_output' } }]);
      else expect([status, headers.get('x-should-retry'), body.error.type]).toEqual([502, 'false', 'server_error']);
      expect([headers.has('x-cuecard-run-id'), headers.get('x-cuecard-version')]).toEqual([true, '1']);
      expect(calls()).toHaveLength(3);
    },
  );

  test('a refusal under a schema is a refusal, with no output', async () => {
    const { ask, calls, cuecard } = await start(() => ({ text: 'No.', finish: 'refusal' }));
    const reply = await ask('grader');
    expect([reply.status, textIn(reply), calls().length]).toEqual([200, '', 1]);
    expect(reply.text).toContain('"refusal":"No."');
    expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'failed', error: { code: 'refusal' } }]);
  });

  test("the request's own format decides what is checked", async () => {
    const { ask } = await start(['```json\n{"n": 1}\n```', 'plain', '```\n{"any": 1}\n```', 'Hm.', PASS]);
    const format = (type: string, fields?: object) =>
      chat ? { response_format: { type, json_schema: fields } } : { text: { format: { type, ...fields } } };
    const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] };
    expect(textIn(await ask('grader', format('json_schema', { name: 'n', schema })))).toBe('{"n":1}');
    expect(textIn(await ask('grader', format('text')))).toBe('plain');
    expect(textIn(await ask('greeter', format('json_object')))).toBe('{"any":1}');
    expect(textIn(await ask('grader', format('json_object')))).toBe(PASS);
  });

  test('without a schema, a cut-off is reported and not asked for again', async () => {
    const { ask, calls } = await start(() => ({ text: 'Once upon', finish: 'length' }));
    const reply = await ask('greeter');
    expect([reply.status, textIn(reply), calls().length]).toEqual([200, 'Once upon', 1]);
    expect(reply.text).toContain(
      chat ? '"finish_reason":"length"' : '"incomplete_details":{"reason":"max_output_tokens"}',
    );
  });

  test("the provider's failures keep their meaning, and lose its key", async () => {
    const answers: Answers = [];
    const { ask, openai, anthropic, calls } = await start(answers);
    const error = { message: `Bad ${openai.apiKey} ${anthropic.apiKey}` };
    answers.push(
      { status: 401, error },
      { status: 429, headers: { 'retry-after': '7' } },
      { status: 400, error },
      { status: 503 },
    );
    const replies = [await ask('greeter'), await ask('greeter'), await ask('greeter'), await ask('greeter')];
    expect(replies.map(({ status, headers }) => `${status} ${headers.get('x-should-retry')}`)).toEqual([
      '502 false',
      '429 true',
      '400 false',
      '502 true',
    ]);
    expect([replies[1]?.headers.get('retry-after'), calls().length]).toEqual(['7', 4]);
    expect(replies.map(({ text }) => text).join()).not.toMatch(/loopback/);
  });

  test('a client that leaves aborts the upstream call', async () => {
    const { open, body, calls, cuecard } = await start([{ text: 'x'.repeat(200), fault: stream ? 'stall' : 'hang' }]);
    const leaving = new AbortController();
    open(path, body('greeter'), { signal: leaving.signal }).catch(() => {});
    await eventually(() => expect(calls()).toHaveLength(1));
    leaving.abort();
    await calls()[0]?.closed;
    await eventually(async () =>
      expect((await cuecard.runs.list()).items).toMatchObject([{ error: { code: 'aborted' } }]),
    );
  });

  if (!stream) return;

  test.each(['cut', 'error', 'reset'] as const)('a stream that breaks (%s) ends in an error', async (fault) => {
    const { ask, cuecard } = await start([{ text: 'x'.repeat(200), fault }]);
    const reply = await ask('greeter');
    const { frames, text, headers } = reply;
    expect(frames.at(chat ? -1 : -2).error).toMatchObject({ type: 'server_error', message: expect.any(String) });
    expect(text).not.toMatch(SUCCESS);
    const run = await cuecard.runs.get(String(headers.get('x-cuecard-run-id')));
    expect(run?.content?.attempts).toEqual([{ text: textIn(reply) }]);
  });

  test('under a schema, plain JSON goes out as it is written', async () => {
    const { open, body } = await start([{ text: `{"verdict":"${'pass'.repeat(50)}`, fault: 'stall' }]);
    let text = '';
    for await (const piece of (await open(path, body('grader'))).body?.pipeThrough(new TextDecoderStream()) ?? []) {
      text += piece;
      if (text.includes('{\\"')) break;
    }
    expect(text).toMatch(/"(delta|content)":"\{/);
  });

  test('a stream with nothing sent yet is asked for again, and counts both attempts', async () => {
    const { ask } = await start(['It depends.', '{ "verdict": "pass" }']);
    const reply = await ask('grader');
    expect([textIn(reply), reply.whole.usage.total_tokens]).toEqual(['{ "verdict": "pass" }', 30]);
    expect(reply.text).toMatch(SUCCESS);
  });

  test('a stream that is held back is open meanwhile', async () => {
    const { open, body } = await start([{ text: 'Let me think. '.repeat(20), fault: 'stall' }]);
    const reader = (await open(path, body('grader'))).body?.pipeThrough(new TextDecoderStream()).getReader();
    expect((await reader?.read())?.value).toBe(': keep-alive\n\n');
    await reader?.cancel();
  });

  test.each([
    `${PASS} Anything else?`,
    '{ "verdict": "pass",\n}',
    `{"verdict":   'pass'}`,
    '{"verdict": "pass" // sure\n}',
  ])('a stream that strays from JSON is still repaired: %s', async (written) => {
    const { ask } = await start([written]);
    const reply = await ask('grader');
    expect(JSON.parse(textIn(reply))).toEqual({ verdict: 'pass' });
    expect(reply.text).toMatch(SUCCESS);
    if (chat) return;
    expect(reply.whole.output[0].content[0].text).toBe(textIn(reply));
    expect(reply.frames.map((frame) => frame.sequence_number)).toEqual([...reply.frames.keys()]);
  });

  test('prose after a value that was sent ends in an error', async () => {
    const { ask, calls } = await start([`${PASS}\nAttendez, non : elle échoue.`]);
    const { text } = await ask('grader');
    expect([text.includes('"code":"invalid_output"'), SUCCESS.test(text), calls().length]).toEqual([true, false, 1]);
  });

  test.each(['{"verdict":"maybe"}', '{"verdict":"PASS"}'])('%s, once sent, ends in an error', async (written) => {
    const { ask, calls, cuecard } = await start([written]);
    const reply = await ask('grader');
    expect([textIn(reply), calls().length]).toEqual([written, 1]);
    expect(reply.text).toContain('"code":"invalid_output"');
    expect(reply.text).not.toMatch(SUCCESS);
    expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'failed', error: { code: 'invalid_output' } }]);
  });

  test('text that was sent beside a tool call, and does not fit, fails the run as it does the stream', async () => {
    const { ask, cuecard } = await start([{ text: '{"verdict":"maybe"}', toolCalls: [{ name: 'look' }] }]);
    const tool = { name: 'look', parameters: { type: 'object' } };
    const { text } = await ask('grader', { tools: [{ type: 'function', ...(chat ? { function: tool } : tool) }] });
    const [{ outcome }] = (await cuecard.runs.list()).items;
    expect([text.includes('"code":"invalid_output"'), outcome]).toEqual([true, 'failed']);
  });
});

test("in a request's own schema, formats and the patterns that cannot be run are the client's to check", async () => {
  const properties = {
    // As Pydantic writes a `datetime`, and a `Decimal` with `max_digits`.
    at: { type: 'string', format: 'date-time' },
    price: { type: 'string', pattern: '^(?!^[-+.]*$)[+-]?0*(?:\\d{0,3}|(?=[\\d.]{1,6}0*$)\\d{0,3}\\.\\d{0,2}0*$)' },
    pair: { type: 'string', pattern: '^(.)\\1$' },
  };
  const schema = { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
  const written = '{"at":"2030-01-31T09:00:00","price":"19.99","pair":"aa"}';
  const { call, openai } = await startGateway([written]);
  const { status, body } = await call('/chat/completions', {
    model: 'gpt-5.6',
    messages: [{ role: 'user', content: 'q' }],
    response_format: { type: 'json_schema', json_schema: { name: 'sale', schema } },
  });
  expect([status, body.choices?.[0].message.content, openai.calls.length]).toEqual([200, written, 1]);
});

test('without a schema, a refusal is a refusal', async () => {
  const { call } = await startGateway(() => ({ text: 'No.', finish: 'refusal' }));
  for (const model of ['gpt-5.6', 'anthropic/claude']) {
    const chat = await call('/chat/completions', { model, messages: [{ role: 'user', content: 'q' }] });
    expect(chat.body.choices[0].message).toMatchObject({ content: null, refusal: 'No.' });
    const response = await call('/responses', { model, input: 'q' });
    expect(response.body.output[0].content).toEqual([{ type: 'refusal', refusal: 'No.' }]);
  }
});

test("an upstream's refusal of a field reaches the client in its own words", async () => {
  const { call } = await startGateway([]);
  const { status, body } = await call('/responses', { model: 'gpt-5.6', input: 'q', novelty: 1 });
  expect([status, body.error.code, body.error.param]).toEqual([400, 'unknown_parameter', 'novelty']);
});

test('the nulls that strict mode needs for optional fields never reach the client', async () => {
  const { call, cuecard } = await startGateway(() => '{"verdict":"pass","note":null}');
  const output = { ...VERDICT, properties: { ...VERDICT.properties, note: { type: 'string' } } };
  await cuecard.prompts.save({ name: 'p', template: 'x', output, model: 'openai/gpt-5.6' });
  const body = { prompt: { id: 'p' }, input: 'q', stream: true };
  expect(textIn(await call('/responses', body))).toBe(PASS);
  expect((await cuecard.runs.list()).items).toMatchObject([{ outcome: 'clean' }]);
});

test('a model without structured output still answers under a stored schema', async () => {
  const { call } = await startGateway(({ schema }) =>
    schema ? { status: 400, error: { message: 'response_format is unavailable' } } : PASS,
  );
  expect(textIn(await call('/chat/completions', { prompt: { id: 'grader' }, model: 'compatible/x' }))).toBe(PASS);
});

test("a custom tool's call ends the turn, under a schema too", async () => {
  const item = { type: 'custom_tool_call', id: 'ctc_1', call_id: 'c', name: 'shell', input: 'ls' };
  const { call } = await startGateway([{ raw: JSON.stringify({ id: 'resp_1', status: 'completed', output: [item] }) }]);
  expect((await call('/responses', { prompt: { id: 'grader' }, input: 'q' })).body.output).toEqual([item]);
});

test('a tool loop is translated for Gemini', async () => {
  const { call, google } = await startGateway([{ toolCalls: [{ name: 'f' }, { name: 'f' }] }, 'done']);
  const question = { role: 'user', content: 'q' };
  const body = { model: 'google/gemini-3.5-flash', tools: [{ type: 'function', name: 'f' }] };
  const { output } = (await call('/responses', { ...body, input: [question] })).body;
  const calls = output.filter(({ type }: Wire) => type === 'function_call');
  const results = calls.map(({ call_id }: Wire) => ({ type: 'function_call_output', call_id, output: 'r' }));
  expect(textIn(await call('/responses', { ...body, input: [question, ...output, ...results] }))).toBe('done');
  expect(google.calls[1]?.body.contents.map(({ parts }: Wire) => parts.length)).toEqual([1, 2, 2]);
  expect(google.calls[1]?.body.contents[1].parts[0].thoughtSignature).toBe('c2lnbmF0dXJl');
});

test("a provider's key is masked even in a success", async () => {
  const { call } = await startGateway(({ headers }) => ({
    raw: JSON.stringify({ output: [], echo: headers.authorization }),
  }));
  expect((await call('/responses', { model: 'gpt-5.6', input: 'q' })).body.echo).toBe('Bearer [redacted]');
});

test('usage is recorded, but streamed only to a Chat client that asks', async () => {
  const { call, cuecard } = await startGateway(['ok']);
  const { frames } = await call('/chat/completions', {
    model: 'gpt-5.6',
    messages: [{ role: 'user', content: 'q' }],
    stream: true,
  });
  expect(frames.map(({ choices }) => choices.length)).toEqual([1, 1, 1]);
  expect((await cuecard.runs.list()).items).toMatchObject([{ usage: { totalTokens: 15 } }]);
});

test.each([
  ['/responses', { tools: [{ type: 'web_search' }] }, 'tools[0]'],
  ['/responses', { background: true }, 'background'],
  ['/responses', { novelty: 1 }, 'novelty'],
  ['/responses', { input: [{ type: 'computer_call_output', call_id: 'c' }] }, 'input[0]'],
  ['/chat/completions', { n: 2 }, 'n'],
  ['/chat/completions', { logit_bias: { 1: 1 } }, 'logit_bias'],
  ['/chat/completions', { messages: [{ role: 'user', content: [{ type: 'input_audio' }] }] }, 'messages[0]'],
])('%s refuses to translate %j', async (path, fields, param) => {
  const { call, anthropic } = await startGateway([]);
  const { status, body } = await call(path, { model: 'anthropic/claude', ...fields });
  expect([status, body.error.code, body.error.param, anthropic.calls]).toEqual([
    400,
    'unsupported_parameter',
    param,
    [],
  ]);
});

test('a slow reader holds the upstream back', async () => {
  const frame = `data: ${JSON.stringify({ choices: [{ index: 0, delta: {} }], padding: 'x'.repeat(2 ** 16) })}\n\n`;
  const total = 900;
  let written = 0;
  const baseURL = await serveWith(async (_, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (; written < total && !response.destroyed; written++) await new Promise((done) => response.write(frame, done));
    response.end();
  });
  const { open } = await startGateway([], { providers: { compatible: { baseURL } } });

  const response = await open('/chat/completions', { model: 'compatible/x', messages: [], stream: true });
  for (let before = -1; written !== before; await sleep(300)) before = written;
  expect(written).toBeLessThan(total);
  await response.text();
  expect(written).toBe(total);
});

test('hostedPrompts runs a prompt that only this server holds', async () => {
  const { baseURL, apiKey, openai, cuecard } = await startGateway(({ schema }: Wire) =>
    schema ? PASS : 'Good day to you',
  );
  await cuecard.prompts.save({ name: 'greeter', template: 'You hail {{who}}.', model: 'openai/gpt-5.6' });
  await cuecard.prompts.promote('greeter', 2, { label: 'staging' });
  const local = await openForTest();
  const model = hostedPrompts({ baseURL, key: apiKey });
  const prompt = { id: 'greeter', label: 'staging', variables: { who: ['Ada', 7] } };
  const greeter = agent({ name: 'g', model, instructions: 'Be brief.', prompt });

  expect(await local.run(greeter, 'Hi')).toMatchObject({
    output: 'Good day to you',
    prompt: { name: 'greeter', version: 2 },
  });
  expect(openai.calls[0]?.messages[0]?.text).toBe('Be brief.\n\nYou hail ["Ada",7].');
  const outputs = [];
  for await (const event of local.stream(agent({ name: 'j', model, prompt: { id: 'grader' }, output: VERDICT }), 'q')) {
    if (event.type === 'done') outputs.push(event.run.output);
  }
  expect(outputs).toEqual([{ verdict: 'pass' }]);
  await expect(local.run(agent({ name: 'n', model, prompt: { id: 'nope' } }), 'q')).rejects.toThrow(/404.*nope/);
});
