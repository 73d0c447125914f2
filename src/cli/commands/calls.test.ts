import { existsSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { cli, project } from '../../../test/support/cli.js';
import { startOpenAi } from '../../../test/support/providers/index.js';

const TYPED = `---
input:
  schema: { zip?: string, count?: integer, formal?: boolean, "tags?(array)": string }
---
{{json zip}} {{json count}} {{#if formal}}formal{{else}}casual{{/if}} {{#each tags}}<{{this}}>{{/each}}`;

afterEach(() => vi.unstubAllEnvs());

async function starter() {
  const made = project();
  await made.run('init', made.path('prompts'));
  return made;
}

async function provider(answers: Parameters<typeof startOpenAi>[0]) {
  const server = await startOpenAi(answers);
  onTestFinished(() => server.close());
  vi.stubEnv('OPENAI_BASE_URL', server.baseURL);
  vi.stubEnv('OPENAI_API_KEY', server.apiKey);
  return server;
}

describe('variables', () => {
  const rendered = async (...options: string[]) => {
    const { run, write } = project();
    const { json, status } = await run('render', write('typed.prompt', TYPED), ...options, '--json');
    return json.messages?.[0].content ?? `${status}: ${json.error.message}`;
  };

  it('reads each --var as its declared type', async () => {
    const given = ['zip=01234', 'count=3', 'formal=False', 'tags=["a=b","c"]'].flatMap((pair) => ['--var', pair]);
    expect(await rendered(...given)).toBe('"01234" 3 casual <a=b><c>');
  });

  it('refuses a value that is not of that type, or that would be rounded', async () => {
    expect(await rendered('--var', 'formal=yes')).toMatch(/^2: --var formal is of type boolean/);
    expect(await rendered('--var', 'count=1.5')).toMatch(/^1: .*"count" must be of type integer/);
    expect(await rendered('--var', 'count=12345678901234567890')).toMatch(/^2: .*too many digits/);
  });

  it.each([
    ['v.json', '\ufeff{\r\n\t"zip": "1", "count": 2\r\n}\r\n'],
    ['v.yaml', '\ufeff---\r\nzip: "1"\r\ncount: 2\r\n'],
  ])('reads %s as Windows saves it, and lets --var win', async (name, text) => {
    expect(await rendered('--vars', project().write(name, text), '--var', 'count=5')).toBe('"1" 5 casual ');
  });

  it.each(['[1]', '{"a": ', '', '{"order": {"id": 12345678901234567890}}'])(
    'names the file when it holds %j',
    async (text) => {
      expect(await rendered('--vars', project().write('v.json', text))).toMatch(/^1: .*v\.json/);
    },
  );
});

describe('run', () => {
  it('prints the output alone on stdout, and records the run', async () => {
    const { run, store } = await starter();
    const server = await provider(['```json\n{"reasoning": "Fine", "verdict": "pass"}\n```']);
    const line = ['run', '--agent', 'reply-grader', '--model', 'openai/gpt-5.6', '--unit', 'u1', '--store', store];
    const { json, stderr } = await cli(line, { stdin: '\ufeffThanks\r\n' });
    expect(json).toEqual({ reasoning: 'Fine', verdict: 'pass' });
    expect(stderr).toContain('grader@1 · openai/gpt-5.6 · repaired (fence)');
    expect(server.calls[0]?.messages.at(-1)).toEqual({ role: 'user', text: 'Thanks' });
    expect((await run('runs', '--json')).json).toMatchObject([{ unit: 'u1', source: 'live', outcome: 'repaired' }]);
  });

  it('fails with every attempt, and records that too', async () => {
    const { run } = await starter();
    await provider(() => 'No idea.');
    const { status, json } = await run('run', 'grader', 'Hi', '--model', 'openai/gpt-5.6', '--json');
    expect(status).toBe(1);
    expect(json.error.attempts).toHaveLength(3);
    expect((await run('runs', 'show', json.error.runId)).stdout).toMatch(/Reply 3\n {2}No idea\.\n {2}Turned down/);
  });

  it('falls back along a list of models, and shows which failed', async () => {
    const { run } = await starter();
    await provider(() => ({ status: 402 }));
    await run('run', 'grader', 'Hi', '--model', 'openai/gpt-5.6,simulated');
    const [{ id }] = (await run('runs', '--json')).json;
    expect((await run('runs', 'show', id)).stdout).toMatch(/Model +simulated\nFell back from +openai\/gpt-5\.6\n/);
  });

  it('prints tool calls and executes none', async () => {
    const { run, write } = project();
    await provider([{ toolCalls: [{ name: 'lookup', arguments: '{}' }] }]);
    const file = write('tools.prompt', '---\ntools: [lookup]\n---\nFind it.');
    const { stdout, stderr } = await run('run', file, '--model', 'openai/gpt-5.6');
    expect(stdout).toBe('lookup({})\n');
    expect(stderr).toContain('1 tool call, not executed');
    expect((await run('runs', '--json')).json).toMatchObject([{ source: 'playground' }]);
  });

  it('waits for a slow pipe when the prompt needs its input', async () => {
    const { store } = await starter();
    const stdin = new PassThrough();
    setTimeout(() => stdin.end('Late'), 1300);
    const { json } = await cli(['run', 'grader', '--model', 'simulated', '--store', store, '--json'], { stdin });
    expect(json.messages.at(-1)).toEqual({ role: 'user', content: 'Late' });
  });

  it('leaves stdin alone when it is a terminal, or INPUT is given', async () => {
    const { store } = await starter();
    const line = ['render', 'grader', '--store', store, '--json'];
    const terminal = Object.assign(new PassThrough().end('Piped'), { isTTY: true });
    expect((await cli(line, { stdin: terminal })).json.messages.at(-1).role).toBe('assistant');
    expect((await cli([...line, 'Typed'], { stdin: 'Piped' })).json.messages.at(-1).content).toBe('Typed');
  });

  it("does not take a prompt's name beside --agent for the input", async () => {
    const { run } = await starter();
    expect((await run('render', 'grader@1', '--agent', 'reply-grader')).status).toBe(2);
    const { json } = await run('render', 'grader@1', 'Hi', '--agent', 'reply-grader', '--json');
    expect(json.prompt).toMatchObject({ version: 1, reason: 'reference' });
  });
});

it('renders a file with no store, as {prompt, messages}', async () => {
  const { run, write, store } = project();
  const { json } = await run('render', write('a.prompt', 'For {{domain}}'), '--domain', 'law', '--json');
  expect(json).toEqual({
    prompt: expect.objectContaining({ name: 'a' }),
    messages: [{ role: 'user', content: 'For law' }],
  });
  expect(existsSync(store)).toBe(false);
});

it('explains which prompt an agent in code gets', async () => {
  const { run, write } = project();
  const bound = (scope: string) => `---\nbind: { agentType: judge${scope} }\n---\nJudge.`;
  await run('push', write('any.prompt', bound('')), write('law.prompt', bound(', domain: law')));
  const { stdout } = await run('resolve', 'mine', '--type', 'judge', '--domain', 'law');
  expect(stdout).toMatch(/law@1 .* wins\nany@1 .* loses: 'law' has a more specific scope/);
});
