import { expect, test } from 'vitest';
import { serveWith, startGateway } from '../../../test/support/gateway.js';

const model = 'openai/gpt-5.6';
const MADE = [
  { type: 'code_interpreter_call', id: 'ci_1', status: 'completed', container_id: 'cntr_made', code: '', outputs: [] },
  { type: 'file_search_call', id: 'fs_1', status: 'completed', queries: [], results: [{ file_id: 'file-cited' }] },
  {
    type: 'message',
    id: 'msg_1',
    role: 'assistant',
    content: [
      {
        type: 'output_text',
        text: 'Done',
        annotations: [
          { type: 'container_file_citation', container_id: 'cntr_made', file_id: 'cfile_made' },
          { type: 'file_path', file_id: 'file-made' },
          { type: 'file_citation', file_id: 'file-cited' },
        ],
      },
    ],
  },
];

/** A gateway before a simulated OpenAI, whose every response has these items. */
async function gateway({ output = MADE, sharedIds = [] as string[] } = {}) {
  const received: string[] = [];
  const response = { id: 'resp_1', object: 'response', status: 'completed', output };
  const choices = [{ index: 0, finish_reason: 'stop', message: { role: 'assistant', content: 'Done' } }];
  const baseURL = await serveWith(({ url = '' }, reply) => {
    received.push(url);
    reply
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify(url.includes('chat') ? { choices } : response));
  });
  const started = await startGateway([], { sharedIds, providers: { openai: { baseURL, apiKey: 'k' } } });
  await started.cuecard.prompts.save({ name: 'look', template: '{{role "user"}}{{media url=paper}}', model });
  const send = async ([path, body]: Use, key = started.server.keys.app) => {
    const before = received.length;
    const { status } = await started.call(path, body, { key });
    return [status, received.length - before];
  };
  return { ...started, send, other: started.server.keys.admin };
}

type Use = [path: string, body: object];
const user = (part: object) => [{ role: 'user', content: [part] }];
const withTool = (tool: object): Use => ['/responses', { model, input: 'q', tools: [tool] }];
const withFile = (file_id: string): Use => ['/responses', { model, input: user({ type: 'input_file', file_id }) }];
const search = (id: string) => withTool({ type: 'file_search', vector_store_ids: [id] });
const [PASSED, REFUSED] = [
  [200, 1],
  [404, 0],
];

test.each([false, true])('what a response made serves only its key (stream %s)', async (stream) => {
  const { call, send, other } = await gateway();
  await call('/responses', { model, input: 'q', store: false, stream });
  const file = { type: 'input_file', file_id: 'file-made' };
  const uses: Use[] = [
    withFile('cfile_made'),
    ['/responses', { model, input: user({ type: 'input_image', file_id: 'file-made' }) }],
    ['/responses', { model, input: [{ type: 'function_call_output', call_id: 'c', output: [file] }] }],
    ['/responses', { model, input: [{ ...MADE[0], id: undefined }] }],
    withTool({ type: 'code_interpreter', container: 'cntr_made' }),
    withTool({ type: 'code_interpreter', container: { type: 'auto', file_ids: ['cfile_made'] } }),
    withTool({ type: 'shell', environment: { type: 'container_reference', container_id: 'cntr_made' } }),
    withTool({ type: 'image_generation', input_image_mask: { file_id: 'file-made' } }),
    ['/responses', { prompt: { id: 'look', variables: { paper: 'file-made' } } }],
    ['/chat/completions', { model, messages: user({ type: 'file', file: { file_id: 'file-made' } }) }],
    ['/responses/input_tokens', { model, input: user(file) }],
    ['/conversations', { items: user(file) }],
    ['/../api/run', { prompt: 'look', context: { paper: 'file-made' } }],
  ];
  for (const use of uses) expect([use, await send(use, other), await send(use)]).toEqual([use, REFUSED, PASSED]);
});

test.each([
  { anthropic: { container: { id: 'its' } } },
  { google: { cachedContent: 'its' } },
  { compatible: { file_ids: ['its'] } },
])('the options %j serve no key until their id is named', async (providerOptions) => {
  const settings = { providerOptions };
  const uses: Use[] = [
    ['/../api/run', { draft: { name: 'd', template: 'Hi', model }, input: 'q', settings }],
    ['/../api/run', { draft: { name: 'd', template: 'Hi', model, settings }, input: 'q' }],
  ];
  const [closed, shared] = [await gateway(), await gateway({ sharedIds: ['its'] })];
  for (const use of uses) {
    expect([await closed.send(use, closed.other), await shared.send(use, shared.other)]).toEqual([REFUSED, PASSED]);
  }
});

test("an eval may not use another key's file", async () => {
  const { call, send, other } = await gateway({ sharedIds: ['file-shared'] });
  await call('/responses', { model, input: 'q' });
  const evalOn = (paper: string): Use => [
    '/../api/evals/run',
    { versions: ['look'], rows: [{ input: 'q', paper, expected: 'Done' }] },
  ];
  expect([await send(evalOn('file-made'), other), await send(evalOn('file-shared'), other)]).toEqual([REFUSED, PASSED]);
});

test("the operator's own serve no key until they are named", async () => {
  const { call, send, other } = await gateway({ sharedIds: ['vs_manual'] });
  expect([await send(search('vs_manual')), await send(search('vs_manual'), other)]).toEqual([PASSED, PASSED]);
  expect(await send(withFile('file-cited'))).toEqual(REFUSED);
  const { error } = (await call(...search('vs_payroll'))).body;
  expect(error.message).toMatch(/'vs_payroll' not found.*CUECARD_SHARED_IDS/);
});

test('a prefix shares what no key made, and using it does not make it theirs', async () => {
  const output = [{ ...MADE[0], container_id: 'cntr_ours' }, ...MADE];
  const { send, other } = await gateway({ output, sharedIds: ['cntr_*'] });
  const using = (container: string) => withTool({ type: 'code_interpreter', container });
  expect([await send(using('cntr_ours')), await send(using('cntr_ours'), other)]).toEqual([PASSED, PASSED]);
  expect([await send(using('cntr_made')), await send(using('cntr_made'), other)]).toEqual([PASSED, REFUSED]);
});

test("citations that are sent back, and the client's own JSON, refer to nothing", async () => {
  const { send, other } = await gateway();
  const parameters = { type: 'object', properties: {}, default: { file_id: 'mine' } };
  const body = {
    model,
    input: [MADE[2]],
    metadata: { file_id: 'mine' },
    tools: [{ type: 'function', name: 'f', parameters }],
  };
  expect(await send(['/responses', body], other)).toEqual(PASSED);
});
