import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { BIN, project, spawnCli, startCli } from './support/cli.js';
import { eventually } from './support/eventually.js';
import { freshDatabase, hasPostgres } from './support/postgres.js';
import { startOpenAi } from './support/providers/index.js';

/** Starts a command that serves, and gives what it announces. */
async function serving(args: string[], options: Parameters<typeof startCli>[1]) {
  const started = startCli([...args, '--port', '0', '--json'], options);
  const announced = await eventually(() => JSON.parse(started.seen.stdout));
  return { ...started, announced };
}

async function releaseStory(store: string[]) {
  const { dir, write } = project();
  const cuecard = async (...args: string[]) => {
    const result = await spawnCli([...store, ...args, '--json'], { cwd: dir, env: { CUECARD_CACHE_DIR: dir } });
    expect(result).toMatchObject({ status: 0, stderr: '' });
    return result.json;
  };
  await cuecard('init');
  write(
    'prompts/grader.prompt',
    '---\nbind: { agentId: reply-grader }\noutput: { schema: { reasoning: string, "verdict(enum)": [pass, fail] } }\n---\n{{role "system"}}Be strict.',
  );
  await cuecard('push', 'prompts', '--label', 'production');
  const run = await cuecard('run', '--agent', 'reply-grader', 'Hi', '--model', 'simulated');
  expect(run.prompt).toMatchObject({ name: 'grader', version: 2, reason: 'agent' });
  await cuecard('feedback', run.id, 'correct=0');
  expect(await cuecard('runs')).toMatchObject([{ id: run.id, feedback: { correct: 0 } }]);
  await cuecard('rollback', 'grader');
  expect(await cuecard('list')).toMatchObject([{ name: 'grader', live: 1, latest: 2 }]);
}

describe('from init to a rollback', () => {
  it('on SQLite', () => releaseStory([]));

  it.skipIf(!hasPostgres())('on Postgres', async () => releaseStory(['--store', await freshDatabase()]));

  it('against a server, which shows its first key once and ends cleanly on SIGTERM', async () => {
    const options = { cwd: project().dir };
    const { child, ended, announced } = await serving(['serve'], options);
    const remote = ['--store', announced.url, '--key', announced.firstKey.secret];
    await releaseStory(remote);

    const made = await spawnCli([...remote, 'keys', 'create', 'ci', '--role', 'editor']);
    const env = { CUECARD_URL: announced.url, CUECARD_KEY: made.stdout.trim(), CUECARD_CACHE_DIR: options.cwd };
    expect((await spawnCli(['promote', 'grader', '2', '--json'], { env })).json.error.code).toBe('forbidden');
    await spawnCli([...remote, 'keys', 'revoke', 'ci']);
    expect((await spawnCli(['list', '--json'], { env })).json.error.code).toBe('unauthorized');

    child.kill('SIGTERM');
    expect((await ended).status).toBe(0);
    expect((await serving(['serve'], options)).announced.firstKey).toBeUndefined();
  });
});

it('keeps admin keys and sign-in links out of output that is no terminal', async () => {
  const cwd = project().dir;
  async function output(env) {
    const { child, ended, seen } = startCli(['serve', '--port', '0'], { cwd, env });
    await eventually(() => expect(seen.stdout).toContain('is serving'));
    child.kill('SIGTERM');
    await ended;
    expect(seen.stdout + seen.stderr).not.toMatch(/cue_|token=/);
    return seen.stderr;
  }
  expect(await output({})).toContain('cuecard keys create NAME --role admin');
  expect(await output({ CUECARD_ADMIN_KEY: `cue_${'a'.repeat(24)}` })).not.toMatch(/admin/i);
  expect((await spawnCli(['keys', 'revoke', 'admin', '--json'], { cwd })).json.error.code).toBe('last_admin_key');
  expect((await spawnCli(['keys', 'revoke', 'admin', '--force'], { cwd })).status).toBe(0);
});

it('init prints commands that a shell runs with no key', async () => {
  const { dir } = project();
  const { json } = await spawnCli(['init', 'my prompts', '--store', "it's.db", '--json'], { cwd: dir });
  const script = json.next.map(({ command }: { command: string }) => command).join('\n');
  const env = { NODE: process.execPath, BIN };
  const printed = execFileSync('/bin/sh', ['-ec', `cuecard() { "$NODE" "$BIN" "$@"; }\n${script}`], {
    cwd: dir,
    env,
    stdio: 'pipe',
  });
  expect(String(printed)).toContain('clean (simulated)');
});

describe('pipes', () => {
  const large = () => project({ 'big.prompt': `${'line of a long prompt\n'.repeat(40_000)}THE END` });

  it('gives a slow reader all of a large output', async () => {
    const { child, ended } = startCli(['render', 'big.prompt', '--json'], { cwd: large().dir });
    child.stdout.pause();
    await sleep(1000);
    child.stdout.resume();
    expect((await ended).json.messages[0].content).toMatch(/THE END$/);
  });

  it('is quiet when the reader goes away', async () => {
    const { child, ended } = startCli(['render', 'big.prompt'], { cwd: large().dir });
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await ended).toMatchObject({ status: 0, stderr: '' });
  });

  it("waits for a shell's slow pipe, even when the prompt could do without it", () => {
    const { dir } = project({ 'joke.prompt': 'Tell a joke.' });
    const script = '(sleep 3; echo Late) | "$NODE" "$BIN" run joke.prompt --model simulated --json';
    const env = { PATH: process.env.PATH, NODE: process.execPath, BIN };
    const printed = execFileSync('/bin/sh', ['-c', script], { cwd: dir, env, stdio: 'pipe' });
    expect(JSON.parse(String(printed)).messages.at(-1).content).toBe('Late');
  });

  it('fails a run that went on without the input that a parent program then sends', async () => {
    const server = await startOpenAi(() => new Promise(() => {}));
    onTestFinished(() => server.close());
    const env = { OPENAI_BASE_URL: server.baseURL, OPENAI_API_KEY: server.apiKey };
    const cwd = project({ 'joke.prompt': 'Tell a joke.' }).dir;
    const { child, seen, ended } = startCli(['run', 'joke.prompt', '--model', 'openai/gpt-5.6'], {
      cwd,
      env,
      stdin: null,
    });
    await eventually(() => expect(seen.stderr).toContain('Nothing came'));
    child.stdin.write('Late');
    expect(await ended).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('too late') });
  });

  it('does not hang on a silent stdin when the prompt needs no input, and makes no store for a file', async () => {
    const { dir } = project({ 'joke.prompt': 'Tell a joke.' });
    const { status, stdout } = await spawnCli(['run', 'joke.prompt', '--model', 'simulated'], {
      cwd: dir,
      stdin: null,
    });
    expect([status, stdout]).toEqual([0, expect.stringContaining('simulated reply')]);
    expect(readdirSync(dir)).toEqual(['joke.prompt']);
  });
});

describe('demo', () => {
  it("says what is simulated, leaves nothing behind, and keeps clear of a project's settings", async () => {
    const { dir } = project();
    const hook = await startOpenAi(() => 'unused');
    onTestFinished(() => hook.close());
    const settings = { CUECARD_URL: 'real.db', CUECARD_WEBHOOK_URL: hook.baseURL, CUECARD_WEBHOOK_SECRET: 'secret' };
    const { status, stdout, stderr } = await spawnCli(['demo'], {
      cwd: dir,
      env: { ...settings, HOME: dir, TMPDIR: dir },
    });
    expect([status, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/simulated.*fallback.*grader@1.*Repairs.*Rolled back.*Promoted/s);
    expect([readdirSync(dir), hook.calls]).toEqual([[], []]);
  });

  it('calls a named model for the first two steps only', async () => {
    const server = await startOpenAi(() => '{"reasoning": "From the provider.", "verdict": "fail"}');
    onTestFinished(() => server.close());
    const env = { OPENAI_BASE_URL: server.baseURL, OPENAI_API_KEY: server.apiKey };
    const { stdout } = await spawnCli(['demo', '--model', 'openai/gpt-5.6'], { env });
    expect(stdout).toMatch(/From the provider\..*Rolled back.*Promoted/s);
    expect(server.calls).toHaveLength(2);
  });

  it('serves its data behind a sign-in link', async () => {
    const { child, ended, announced } = await serving(['demo', '--serve'], {});
    expect(announced.signInLink).toContain(`${announced.url}/sign-in#token=`);
    const reply = await fetch(`${announced.url}/api/prompts`, {
      headers: { authorization: `Bearer ${announced.key}` },
    });
    expect(await reply.json()).toMatchObject({ folders: expect.arrayContaining([{ path: 'support', count: 3 }]) });
    child.kill('SIGINT');
    expect((await ended).status).toBe(0);
  });
});
