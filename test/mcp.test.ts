// MCP's own client against a real server and the built command line.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Ajv2020 } from 'ajv/dist/2020.js';
import Sqlite from 'better-sqlite3';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startServer } from '../src/server/index.js';
import { openStore } from '../src/store/index.js';
import { BIN, startCli } from './support/cli.js';
import { closing } from './support/closing.js';
import { eventually } from './support/eventually.js';
import { startTestServer, type TestServer } from './support/server.js';

const READING = ['list_prompts', 'get_prompt', 'diff_prompt', 'render_prompt', 'read_manual'];
const EDITING = [
  ...['list_runs', 'get_run', 'get_stats', 'list_datasets'],
  ...['save_draft', 'run_eval', 'list_eval_rows', 'request_release'],
];
/** The protocol before and after its 2026 revision. */
const ERAS = { 2025: 'legacy', 2026: { pin: '2026-07-28' } };

const folder = mkdtempSync(join(tmpdir(), 'cuecard-mcp-'));
const url = join(folder, 'cuecard.db');
const bind = { agentType: 'evaluator' };
let server: TestServer;
let count = 0;

beforeAll(async () => {
  await (await openStore(url)).close();
  const sql = new Sqlite(url);
  sql.exec(`INSERT INTO prompt_templates (prompt_template_id, name, version, agent_type, system_prompt) VALUES
    ('row-1', NULL, 1, 'seeded', 'Old'), ('row-2', NULL, 2, 'seeded', 'New'),
    ('broken-1', 'broken', 1, NULL, '{{#if open}}')`);
  sql.close();

  server = await startTestServer({ url, model: 'simulated' });
  const { prompts, agents, rollouts } = server.cuecard;
  await prompts.save({ name: '_tone', template: 'Be kind.' });
  await prompts.save({ name: 'support/reply', template: '{{> tone}} {{#each topics}}{{this}};{{/each}}' });
  for (const template of ['One', 'Two', 'Three']) await prompts.save({ name: 'grader', template, bind });
  await prompts.promote('grader', 3, { label: 'staging' });
  await rollouts.start('grader', { version: 2, share: 0.5, metric: 'correct' });
  await prompts.save({ name: 'unreleased', template: 'Not yet' }, { release: false });
  await agents.save({ name: 'Grader', type: 'evaluator' });
  await agents.save({ name: 'Writer', type: 'writer' });
});
afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

const onStdio = (env) =>
  new StdioClientTransport({
    command: process.execPath,
    args: [BIN, 'mcp'],
    env: { CUECARD_CACHE_DIR: folder, CUECARD_MODEL: 'simulated', ...env },
    stderr: 'ignore',
  });
const overHttp = (key, options = {}) =>
  new StreamableHTTPClientTransport(new URL('/mcp', server.url), {
    requestInit: { headers: { authorization: `Bearer ${key}` } },
    ...options,
  });
const WAYS = {
  http: overHttp,
  'stdio to a server': (key) => onStdio({ CUECARD_URL: server.url, CUECARD_KEY: key }),
  'stdio on a file': () => onStdio({ CUECARD_URL: url }),
};

async function connect(transport, era = 2025) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: ERAS[era] } });
  const changed = vi.fn();
  client.setNotificationHandler('notifications/prompts/list_changed', changed);
  await client.connect(transport);
  onTestFinished(() => client.close());
  async function call(name, fields = {}) {
    const { content, isError } = await client.callTool({ name, arguments: fields });
    if (isError) throw new Error(content[0].text);
    return name === 'read_manual' ? content[0].text : JSON.parse(content[0].text);
  }
  const names = async () => (await client.listPrompts()).prompts.map(({ name }) => name);
  return { client, call, changed, names };
}

it.each([
  ...['app', 'editor', 'admin'].flatMap((role, index) => [
    ['http', role, 2025],
    ['http', role, 2026],
    ['stdio to a server', role, 2025 + (index % 2)],
  ]),
  ['stdio on a file', 'no', 2025],
  ['stdio on a file', 'no', 2026],
])('lists, fills, calls and hears of changes over %s, with %s key, in the protocol of %i', async (way, role, era) => {
  const { client, call, changed, names } = await connect(WAYS[way](server.keys[role]), era);
  expect((await names()).filter((name) => !name.startsWith('new/'))).toEqual(['grader', 'row-1', 'support/reply']);
  const filled = await client.getPrompt({ name: 'support/reply', arguments: { topics: '["a","b"]', input: 'Hi' } });
  expect(filled.messages.map(({ content }) => content.text)).toEqual(['Be kind. a;b;', 'Hi']);
  await expect(client.getPrompt({ name: 'unreleased' })).rejects.toMatchObject({ code: -32602 });

  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual([...READING, ...(role === 'app' ? [] : EDITING)].sort());
  expect(await call('get_prompt', { name: 'grader' })).toMatchObject({ live: 1, labels: { staging: 3 } });
  const name = `new/${++count}`;
  const prompt = { name, template: 'Hello' };
  if (role === 'app') {
    for (const tool of EDITING) await expect(call(tool), tool).rejects.toThrow('forbidden');
    await expect(call('render_prompt', { draft: prompt })).rejects.toThrow('forbidden');
    await server.cuecard.prompts.save(prompt, { release: false });
  } else {
    const createdBy = role === 'no' ? expect.any(String) : role;
    expect(await call('save_draft', { prompt })).toMatchObject({ version: 1, createdBy });
    const report = await call('run_eval', { versions: [`${name}@1`], rows: [{ input: 'Hi', expected: 'Hi' }] });
    expect((await call('list_eval_rows', { id: report.id })).items).toHaveLength(1);
    expect(await call('request_release', { name, version: 1 })).toMatchObject({ state: 'open' });
  }
  expect(await names()).not.toContain(name);

  if (era === 2026) await client.listen({ promptsListChanged: true });
  else if (way === 'http') await eventually(() => expect(changed).toHaveBeenCalledOnce());
  changed.mockClear();
  await server.cuecard.prompts.promote(name, 1);
  await eventually(() => expect(changed).toHaveBeenCalledOnce());
  expect(await names()).toContain(name);
});

describe('what is live', () => {
  /** What every agent and every name gives, in each environment and to users on both sides of the rollout. */
  async function snapshot() {
    const { cuecard } = server;
    await cuecard.refresh();
    const ids = ['grader', 'support/reply', '_tone', 'unreleased', 'fresh', 'rival', 'for-writer', 'row-1', 'row-2'];
    const targets = ['Grader', 'Writer', ...ids.map((id) => ({ prompt: { id } }))];
    const calls = ['production', 'staging'].flatMap((environment) =>
      targets.flatMap((target) =>
        [undefined, 'a', 'b', 'c', 'd'].map((unit) =>
          cuecard
            .forEnvironment(environment)
            .render(target, 'Hi', { unit, tenant: 'acme', context: { topics: [] } })
            .catch(() => 'nothing'),
        ),
      ),
    );
    const routing = [...cuecard.catalog.prompts.values()]
      .filter(({ labels }) => Object.keys(labels).length > 0)
      .map(({ name, labels, rollout }) => ({ name, labels, rollout }))
      .sort((a, b) => a.name.localeCompare(b.name));
    return { calls: await Promise.all(calls), routing, agents: [...cuecard.catalog.agents] };
  }

  it.each(Object.keys(WAYS))("is the same after every tool, over %s with an admin's key", async (way) => {
    const { client, call } = await connect(WAYS[way](server.keys.admin));
    const { id } = await server.cuecard.run('Grader', 'Hi');
    await server.cuecard.flush();
    const template = `Draft ${++count}`;
    const before = await snapshot();
    expect(before.calls.filter((rendered) => rendered !== 'nothing').length).toBeGreaterThan(60);

    const used = new Set();
    async function attempt(tool, fields = {}) {
      used.add(tool);
      const result = await call(tool, fields).catch((error) => error);
      expect(await snapshot(), `${tool} ${JSON.stringify(fields)}`).toEqual(before);
      return result;
    }
    const allowed = async (tool, fields?) => {
      const result = await attempt(tool, fields);
      expect(result).not.toBeInstanceOf(Error);
      return result;
    };
    const refused = async (tool, fields) => expect(await attempt(tool, fields)).toBeInstanceOf(Error);

    for (const prompt of [
      { name: 'fresh' },
      { name: 'for-writer', bind: { agentType: 'writer' } },
      { name: 'rival', bind: { agentId: 'Grader', tenant: 'acme' } },
      { name: 'grader', bind },
      { name: '_tone' },
      { name: 'unreleased' },
    ]) {
      const { version } = await allowed('save_draft', { prompt: { ...prompt, template } });
      await allowed('request_release', { name: prompt.name, version });
    }
    const prompt = { name: 'fresh', template };
    for (const extra of [{ release: true }, { force: true }, { label: 'staging' }, { actor: 'someone' }]) {
      await refused('save_draft', { prompt, ...extra });
      await refused('request_release', { name: 'fresh', version: 1, ...extra });
    }
    await attempt('save_draft', { prompt: { name: 'rival', template, bind, draft: false, labels: ['production'] } });
    for (const name of ['row-1', 'row-2']) await refused('save_draft', { prompt: { name, template } });
    for (const tool of ['promote', 'constructor']) await expect(call(tool)).rejects.toThrow('There is no tool');

    const rows = [{ input: 'Hi', expected: 'Hi' }];
    const report = await allowed('run_eval', { agent: 'Grader', versions: ['grader@2', { draft: prompt }], rows });
    await allowed('list_eval_rows', { id: report.id });
    await allowed('render_prompt', { draft: prompt });
    await allowed('diff_prompt', { from: 'grader@1', to: 'grader@2' });
    await allowed('get_run', { id });
    for (const tool of ['get_prompt', 'get_stats']) await allowed(tool, { name: 'grader' });
    for (const tool of ['list_prompts', 'list_runs', 'list_datasets', 'read_manual']) await allowed(tool);
    expect([...used].sort()).toEqual((await client.listTools()).tools.map(({ name }) => name).sort());
  });
});

it('describes each tool with a schema that stands alone, and saves a version as it was read', async () => {
  const { client, call } = await connect(overHttp(server.keys.editor));
  const { tools } = await client.listTools();
  const ajv = new Ajv2020({ strict: false });
  const fits = Object.fromEntries(tools.map(({ name, inputSchema }) => [name, ajv.compile(inputSchema)]));
  const [prompt] = (await call('get_prompt', { name: 'support/reply' })).versions;
  expect(prompt).not.toHaveProperty('draft');
  const attempts = [{ prompt }, { prompt: {} }, { prompt, force: true }];
  expect(attempts.map((fields) => fits.save_draft(fields))).toEqual([true, false, false]);
  expect(await call('save_draft', { prompt })).toMatchObject({ name: 'support/reply', template: prompt.template });
});

it('lists the runs that failed', async () => {
  const { runId } = await server.cuecard.run({ prompt: { id: 'support/reply' } }, 'Hi').catch((error) => error);
  const { call } = await connect(overHttp(server.keys.editor));
  const { items } = await call('list_runs', { prompt: 'support/reply', outcome: 'failed' });
  expect(items).toMatchObject([{ id: runId, error: { code: 'missing_variables' } }]);
});

it('offers every page of the manual, and no other file', async () => {
  const { client, call } = await connect(overHttp(server.keys.app));
  const pages = readdirSync('docs', { recursive: true }).filter((file) => file.endsWith('.md'));
  const { resources } = await client.listResources();
  expect(resources.map(({ name }) => name).sort()).toEqual(
    ['README.md', ...pages.map((page) => `docs/${page}`)].sort(),
  );
  const text = readFileSync(resources[1].name, 'utf8');
  expect((await client.readResource({ uri: resources[1].uri })).contents[0].text).toBe(text);
  expect(await call('read_manual', { page: `${resources[1].name}#top` })).toBe(text);
  expect(await call('read_manual', { page: 'quick-start' })).toMatch(/^# Quick start/);
  await expect(call('read_manual', { page: '../package.json' })).rejects.toThrow('page_not_found');
});

it("serves the versions of the key's environment", async () => {
  const { secret } = await server.cuecard.keys.create({ name: 'preview', role: 'app', environment: 'staging' });
  for (const way of ['http', 'stdio to a server']) {
    const { client } = await connect(WAYS[way](secret));
    expect((await client.getPrompt({ name: 'grader' })).messages[0].content.text).toBe('Three');
  }
});

it.each(['http', 'stdio to a server'])('refuses a key once it is revoked, over %s', async (way) => {
  const { name, secret } = await server.cuecard.keys.create({ name: `key ${++count}`, role: 'editor' });
  const { client, call, names } = await connect(WAYS[way](secret), 2026);
  const subscription = await client.listen({ promptsListChanged: true });
  expect(await names()).toContain('grader');
  await server.cuecard.keys.revoke(name);
  for (const request of [names, () => client.getPrompt({ name: 'grader' }), () => call('list_runs')]) {
    await expect(request()).rejects.toThrow(/revoked|401/);
  }
  if (way === 'http') await subscription.closed;
});

it.each([2025, 2026])('works when each request goes to another replica, in the protocol of %i', async (era) => {
  const replica = await closing(startServer({ url, port: 0, logLevel: 'silent' }));
  let turn = 0;
  const inTurn = (_, init) => fetch(`${[server, replica][turn++ % 2].url}/mcp`, init);
  const { client, call, changed, names } = await connect(overHttp(server.keys.editor, { fetch: inTurn }), era);
  if (era === 2026) await client.listen({ promptsListChanged: true });
  else await eventually(() => expect(changed).toHaveBeenCalled());

  for (const { cuecard } of [server, replica]) {
    const name = `new/${++count}`;
    changed.mockClear();
    await call('save_draft', { prompt: { name, template: 'Hello' } });
    await call('render_prompt', { prompt: `${name}@1` });
    await cuecard.prompts.promote(name, 1);
    for (const listed of [await names(), await names()]) expect(listed).toContain(name);
    await eventually(() => expect(changed).toHaveBeenCalled());
  }
});

it.each([2025, 2026])('lets a server close while a client listens, in the protocol of %i', async (era) => {
  const replica = await startServer({ url, port: 0, logLevel: 'silent', limits: { shutdownMs: 600_000 } });
  const transport = overHttp(server.keys.app, { fetch: (_, init) => fetch(`${replica.url}/mcp`, init) });
  const { client, changed } = await connect(transport, era);
  if (era === 2026) await client.listen({ promptsListChanged: true });
  else await eventually(() => expect(changed).toHaveBeenCalled());
  await expect(replica.close()).resolves.toBeUndefined();
});

it('writes only the protocol to stdout, and ends when stdin does', async () => {
  const { child, seen, ended } = startCli(['mcp', '--store', url], { stdin: null });
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send({ id: 1, method: 'initialize', params });
  child.stdin.write('{"not":"a message"}\n');
  send({ id: 2, method: 'prompts/get', params: { name: 'broken' } });
  await eventually(() => expect(seen.stdout).toContain('"id":2'));
  child.stdin.end();
  const { status, stdout } = await ended;
  expect(status).toBe(0);
  const messages = stdout.trim().split('\n');
  expect(messages.map((line) => JSON.parse(line))).toMatchObject([
    { id: 1, result: {} },
    { id: 2, error: {} },
  ]);
});

it('is not loaded for the help, or by a server that is not asked for it', async () => {
  const hook = `export function resolve(specifier, context, next) {
    if (specifier.startsWith('@modelcontextprotocol/')) throw new Error('It was loaded.');
    return next(specifier, context);
  }`;
  const asModule = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
  const register = `(await import('node:module')).register(${JSON.stringify(asModule(hook))})`;
  const env = { NODE_OPTIONS: `--import="${asModule(register)}"`, CUECARD_URL: url };
  const serving = startCli(['serve', '--port', '0'], { env });
  const [help, mcp] = await Promise.all([startCli(['--help'], { env }).ended, startCli(['mcp'], { env }).ended]);
  expect([help.status, mcp.stderr]).toEqual([0, expect.stringContaining('It was loaded.')]);
  await eventually(() => expect(serving.seen.stdout).toContain('is serving'));
});
