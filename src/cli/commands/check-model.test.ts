import { afterEach, expect, test, vi } from 'vitest';
import { cli, project } from '../../../test/support/cli.js';
import { closing } from '../../../test/support/closing.js';
import { startOpenAi } from '../../../test/support/providers/index.js';

const CALL = { toolCalls: [{ name: 'get_population', arguments: { village: 'Ashby' } }] };

/** A simulated model that does everything right, but for the kinds of call that `answers` overrides. */
async function check(answers = {}, ...flags) {
  const script = {
    text: 'Paris.',
    stream: 'It is Paris.',
    schema: '{"name": "Ada", "age": 36}',
    tool: CALL,
    ...answers,
  };
  const provider = await closing(
    startOpenAi(({ messages, body, stream }) => {
      if (messages.at(-1).role === 'tool') return script.afterTool ?? messages.at(-1).text;
      if (body.tools) return (messages.length > 2 && script.afterExamples) || script.tool;
      if (messages[0].text.includes('JSON Schema')) return script.schema;
      return stream ? script.stream : script.text;
    }),
  );
  vi.stubEnv('CUECARD_COMPATIBLE_BASE_URL', provider.baseURL);
  vi.stubEnv('CUECARD_COMPATIBLE_API_KEY', provider.apiKey);
  return cli(['check', '--model', 'compatible/llama', ...flags]);
}

afterEach(() => vi.unstubAllEnvs());

test('passes a model that does all four, and opens no store', async () => {
  const { status, stdout } = await check({}, '--store', project().path('missing/store.db'));
  expect(stdout).toMatch(/^text +passed.*\nschema +passed.*as it came.\nstream +passed.*\ntool +passed.*result\.\n$/);
  expect(status).toBe(0);
});

test.each([
  ['text', { text: 'lorem ipsum' }, { reply: 'lorem ipsum' }],
  ['schema', { schema: 'Ada is 36.' }, { code: 'invalid_output', reply: 'Ada is 36.' }],
  ['stream', { stream: { text: 'x'.repeat(200), fault: 'cut' } }, { code: 'model_stream_cut' }],
  ['stream', { stream: 'lorem ipsum' }, { reply: 'lorem ipsum' }],
  ['tool', { tool: 'About 500.' }, { message: expect.stringContaining('did not call'), reply: 'About 500.' }],
  ['tool', { afterTool: 'About 500.' }, { message: expect.stringContaining("lacks the tool's result") }],
  ['tool', { afterTool: CALL }, { code: 'tool_rounds_exceeded' }],
  ['tool', { tool: { status: 400, error: { message: 'No jinja' } } }, { message: expect.stringContaining('No jinja') }],
])('fails %s alone, and says why: %j', async (feature, answers, finding) => {
  const { status, json } = await check(answers, '--json');
  expect(json).toMatchObject({ ok: false, model: 'compatible/llama' });
  expect(json.features.filter(({ status }) => status !== 'passed')).toMatchObject([
    { feature, status: 'failed', ...finding },
  ]);
  expect(status).toBe(1);
});

test('says what help a model needed', async () => {
  const { status, stdout } = await check({ schema: '{name: "Ada", "age": 36}', tool: 'Few.', afterExamples: CALL });
  expect(stdout).toContain('after repairs: unquoted_key');
  expect(stdout).toContain('only after examples');
  expect(status).toBe(0);
});

test('shows the reply that failed', async () => {
  expect((await check({ schema: 'Ada is 36.' })).stdout).toContain('The last reply for "schema"\n  Ada is 36.');
});

test('stops after a first call that the provider refuses', async () => {
  const { status, json } = await check({ text: { status: 401 } }, '--json');
  expect(json.features.map(({ status }) => status)).toEqual(['failed', 'skipped', 'skipped', 'skipped']);
  expect(status).toBe(1);
});

test('reports a mistake in the set-up as an error', async () => {
  const { status, json } = await cli(['check', '--model', 'nobody/llama', '--json']);
  expect([status, json.error.code]).toEqual([1, 'unknown_model']);
  expect((await cli(['check', 'prompts', '--model', 'simulated'])).status).toBe(2);
  expect((await cli(['check', '--model', ''])).status).not.toBe(0);
});
