import { Ajv2020 } from 'ajv/dist/2020.js';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { eventually } from '../../../test/support/eventually.js';
import { startOpenAi } from '../../../test/support/providers/index.js';
import { runRecord } from '../../../test/support/runs.js';
import { startTestServer, type TestServer } from '../../../test/support/server.js';

const output = { type: 'object', properties: { verdict: { enum: ['pass', 'fail'] } }, required: ['verdict'] };
const grader = { name: 'team/grader', template: 'Grade {{subject}}.', model: 'openai/gpt-5.6', output };
const call = { prompt: { id: grader.name }, context: { subject: 'the reply' }, input: 'Thanks!' };

let server: TestServer;
let provider: Awaited<ReturnType<typeof startOpenAi>>;
/** What the provider says, when it is not a pass. */
let answer: unknown;
let document: { paths: object; components: object };
const ajv = new Ajv2020({ strict: false });

/** A successful request, whose fields and reply must both be as the OpenAPI document says. */
async function api(method: string, path: string, fields?: object) {
  const url = method === 'GET' ? `/api${path}?${new URLSearchParams(fields)}` : `/api${path}`;
  const { status, body } = await server.api('admin', method, url, method === 'GET' ? undefined : fields);
  const { requestBody, responses } = document.paths[`/api${path}`][method.toLowerCase()];
  expect(Object.keys(responses), JSON.stringify(body)).toContain(String(status));
  for (const [part, value] of [
    [requestBody, fields],
    [responses[status], body],
  ]) {
    const schema = part?.content?.['application/json']?.schema;
    if (schema && !ajv.validate({ ...schema, components: document.components }, value)) {
      expect.fail(`${path}: ${ajv.errorsText()}`);
    }
  }
  return body;
}

const eventsOf = (text: string) => [...text.matchAll(/^data: (.*)$/gm)].map(([, json]) => JSON.parse(json));

beforeAll(async () => {
  provider = await startOpenAi(() => answer ?? '{"verdict":"pass"}');
  server = await startTestServer({ providers: { openai: provider.config }, limits: { bodyBytes: 100_000 } });
  document = (await server.api(undefined, 'GET', '/api/openapi.json')).body;
  await api('POST', '/prompts/save', { prompt: grader });
  await api('POST', '/prompts/save', { prompt: { ...grader, template: 'Grade {{subject}} kindly.' } });
});
afterAll(() => Promise.all([server.close(), provider.close()]));

describe('calls', () => {
  it("runs, records, takes feedback, and shows the run's messages again", async () => {
    const run = await api('POST', '/run', call);
    expect(run.output).toEqual({ verdict: 'pass' });
    expect((await api('POST', '/render', call)).messages).toEqual(run.messages);
    await api('POST', '/feedback', { runId: run.id, metrics: { correct: true } });
    expect(await api('GET', '/runs/get', { id: run.id })).toMatchObject({ source: 'live', feedback: { correct: 1 } });
    expect(await api('GET', '/runs/messages', { id: run.id })).toEqual({ messages: run.messages });
    await api('POST', '/runs/review', { id: run.id, verdict: 'approved' });
    expect((await api('GET', '/stats', { name: grader.name })).versions).toMatchObject([{ version: 1, runs: 1 }]);
    expect(await api('GET', '/stats/series', { name: grader.name })).toHaveLength(1);
    expect(await api('POST', '/stats/health', { names: [grader.name] })).toMatchObject([{ runs: 1 }]);
  });

  it('shows the messages of a draft, of the generic prompt, and of a version since deactivated', async () => {
    await api('POST', '/agents/save', { agent: { name: 'Helper', description: 'Helps', model: grader.model } });
    await api('POST', '/prompts/save', { prompt: { ...grader, name: 'brief' }, release: false });
    const runs = [
      await api('POST', '/run', { ...call, prompt: undefined, draft: grader, source: 'live' }),
      await api('POST', '/run', { agent: 'Helper', input: { question: 1 } }),
      await api('POST', '/run', { ...call, prompt: 'brief@1', history: [{ role: 'user', content: 'Earlier' }] }),
    ];
    await api('POST', '/prompts/deactivate', { name: 'brief', version: 1, force: true });
    for (const { id, messages } of runs) expect(await api('GET', '/runs/messages', { id })).toEqual({ messages });
    expect((await api('GET', '/runs', { source: 'playground' })).items).toMatchObject([{ id: runs[0].id }]);
    expect((await api('POST', '/explain', { agent: 'Helper' })).prompt.reason).toBe('fallback');
  });

  it('returns tool calls without executing them', async () => {
    answer = { toolCalls: [{ name: 'look', arguments: '{}' }] };
    const draft = { ...grader, tools: [{ name: 'look', parameters: { type: 'object', properties: {} } }] };
    expect((await api('POST', '/run', { ...call, prompt: undefined, draft })).toolCalls).toMatchObject([
      { name: 'look' },
    ]);
    answer = undefined;
  });

  it('streams, and ends with the run or with the error', async () => {
    const stream = (body) => server.api('app', 'POST', '/api/run/stream', body);
    const events = eventsOf((await stream(call)).body);
    expect([events[0].type, events.at(-1).run.output]).toEqual(['start', { verdict: 'pass' }]);
    expect((await stream({ prompt: 'nothing' })).status).toBe(404);
    answer = 'No idea.';
    const { error } = eventsOf((await stream(call)).body).at(-1);
    expect(error).toMatchObject({ name: 'OutputError', runId: expect.any(String), attempts: { length: 3 } });
    answer = undefined;
  });

  it.each(['/api/run', '/api/run/stream'])('aborts the model call when the client of %s leaves', async (path) => {
    answer = { fault: 'hang' };
    const leave = new AbortController();
    const headers = { authorization: `Bearer ${server.keys.app}` };
    fetch(server.url + path, { method: 'POST', headers, body: JSON.stringify(call), signal: leave.signal }).catch(
      () => {},
    );
    await eventually(() => expect(provider.openRequests()).toBe(1));
    leave.abort();
    await eventually(() => expect(provider.openRequests()).toBe(0));
    answer = undefined;
  });

  it("keeps the provider's key out of the reply and the record", async () => {
    answer = { status: 401, error: { message: `Incorrect API key: ${provider.apiKey}` } };
    const { status, body } = await server.api('app', 'POST', '/api/run', call);
    expect(status).toBe(502);
    expect(JSON.stringify([body, await api('GET', '/runs/get', { id: body.error.runId })])).not.toContain(
      provider.apiKey,
    );
    answer = undefined;
  });
});

it('diffs, pulls, checks and declares', async () => {
  const { changes } = await api('GET', '/prompts/diff', { from: grader.name, to: `${grader.name}@2` });
  expect(changes).toMatchObject([{ field: 'template', after: 'Grade {{subject}} kindly.' }]);
  expect((await api('GET', '/prompts/file', { ref: `${grader.name}@2` })).text).toContain('kindly');
  await api('POST', '/prompts/push', { batch: { prompts: [{ name: 'zebra', template: 'Z' }] } });
  const first = await api('GET', '/prompts/pull', { limit: 1 });
  expect(first.items).toMatchObject([{ name: grader.name, version: 1 }]);
  expect(await api('GET', '/prompts/pull', { cursor: first.next })).toMatchObject({
    items: [{ name: 'zebra' }],
    next: null,
  });
  expect((await api('GET', '/prompts/types')).text).toContain('subject');
  await api('POST', '/agents/save', { agent: { name: 'Lost', defaultPromptTemplateId: 'nowhere' } });
  expect((await api('POST', '/prompts/check', {})).problems).toContainEqual(
    expect.objectContaining({ rule: 'dangling-default' }),
  );
});

it('takes a version from a request to a rollout, in the shapes that it documents', async () => {
  const version = { name: grader.name, version: 2 };
  expect(await api('GET', '/prompts/preview-promotion', version)).toMatchObject({ previous: 1, risks: [] });
  await api('POST', '/rollouts/start', version);
  expect((await api('GET', '/rollouts/status', { name: grader.name })).state).toBe('running');
  expect(await api('GET', '/prompts/preview-rollback', { name: grader.name })).toMatchObject({
    version: 1,
    previous: 1,
    endsRollout: true,
  });
  const { id } = await api('POST', '/release-requests', version);
  expect((await api('POST', '/release-requests/approve', { id })).state).toBe('approved');
  for (const path of [
    '/prompts',
    '/agents',
    '/log',
    '/rollouts',
    '/release-requests',
    '/keys',
    '/processes',
    '/runs',
  ]) {
    expect((await api('GET', path, { limit: 1 })).items).toHaveLength(1);
  }
  expect((await api('GET', '/catalog')).complete).toBe(true);
  await api('POST', '/prompts/rollback', { name: grader.name });
});

it('rejects a malformed record alone', async () => {
  const good = runRecord();
  const bad = [
    null,
    runRecord({ repairs: [null] }),
    runRecord({ content: { variables: {}, attempts: 'many' } }),
    runRecord({ createdAt: Date.now() + 1e10 }),
    runRecord({ usage: null }),
  ];
  const { body } = await server.api('app', 'POST', '/api/runs', { batch: { runs: [...bad, good], feedback: [7] } });
  expect(body.rejected).toHaveLength(6);
  expect((await api('GET', '/runs', { prompt: 'grader' })).items).toMatchObject([{ id: good.id }]);
});

const deep = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;

it.each([
  [409, 'conflict', '/prompts/save', JSON.stringify({ prompt: grader, expectedVersion: 1 })],
  [409, 'conflict', '/prompts/promote', JSON.stringify({ name: grader.name, version: 2, expectedVersion: 7 })],
  [400, 'invalid_input', '/prompts/push', '{"batch":{},"dryrun":true}'],
  [400, 'invalid_input', '/prompts/save', '[]'],
  [400, 'invalid_json', '/prompts/save', '{"prompt":'],
  [400, 'invalid_json', '/prompts/save', Buffer.from([0x22, 0xff, 0x22])],
  [400, 'missing_variables', '/render', JSON.stringify({ prompt: grader.name })],
  [400, 'invalid_input', '/run', JSON.stringify({ ...call, settings: { baseURL: 'http://127.0.0.1:1' } })],
  [400, 'invalid_input', '/run', JSON.stringify({ ...call, context: 'text' })],
  [404, 'route_not_found', '/nothing', '{}'],
  [413, 'limit_exceeded', '/prompts/save', ' '.repeat(100_001)],
  [413, 'limit_exceeded', '/prompts/save', new Blob([' '.repeat(100_001)]).stream()],
  [413, 'limit_exceeded', '/render', `{"prompt":"team/grader","context":{"subject":1},"input":{"a":${deep}}}`],
  [413, 'limit_exceeded', '/prompts/save', `{"prompt":{"name":"x","template":"x","metadata":{"a":${deep}}}}`],
])('answers %i %s to a bad POST %s (%#)', async (status, code, path, body) => {
  const headers = { authorization: `Bearer ${server.keys.admin}` };
  const response = await fetch(`${server.url}/api${path}`, { method: 'POST', headers, body, duplex: 'half' });
  expect([response.status, (await response.json()).error]).toMatchObject([status, { code }]);
});
