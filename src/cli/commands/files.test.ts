import { existsSync, readFileSync, rmSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { describe, expect, it } from 'vitest';
import { project } from '../../../test/support/cli.js';
import { openStore } from '../../store/index.js';

const FILES = {
  'prompts/_tone.prompt': 'Be brief.',
  'prompts/support/reply.prompt': '{{role "system"}}Answer {{topic}}. {{> tone}}',
  'prompts/grader.prompt': '{{role "system"}}Grade it.',
  'prompts/agents.yaml': 'id: writer\nname: Writer\ndefaultPromptTemplateId: support/reply\n',
};

async function pushed() {
  const made = project(FILES);
  const prompts = made.path('prompts');
  expect((await made.run('push', prompts)).status).toBe(0);
  const live = async () =>
    Object.fromEntries(
      (await made.run('list', '--json')).json.map(({ name, live }: Record<string, unknown>) => [name, live]),
    );
  return { ...made, prompts, live };
}

describe('push', () => {
  it('saves nothing when one file is wrong, and says where', async () => {
    const { run, write, prompts } = await pushed();
    write('prompts/grader.prompt', 'Changed');
    write('prompts/bad.prompt', 'Fine\n{{#if x}}');
    const { status, json } = await run('push', prompts, '--json');
    expect(status).toBe(1);
    expect(json.error.problems).toMatchObject([{ path: expect.stringContaining('bad.prompt'), line: 2 }]);
    expect((await run('show', 'grader@latest', '--json')).json.version).toBe(1);
  });

  it('releases a folder as one, and undoes it as one', async () => {
    const { run, write, prompts, live } = await pushed();
    write('prompts/grader.prompt', 'Grade it well.');
    rmSync(`${prompts}/support`, { recursive: true });
    const release = ['push', prompts, '--label', 'production', '--prune', '-m', 'Tidy', '--json'];

    expect((await run(...release, '--dry-run')).json).toMatchObject({ dryRun: true, pruned: ['support/reply'] });
    expect(await live()).toEqual({ _tone: 1, grader: 1, 'support/reply': 1 });
    const { json } = await run(...release);
    expect(await live()).toEqual({ _tone: 1, grader: 2, 'support/reply': null });
    expect((await run('log', 'grader', '--json')).json[0]).toMatchObject({ note: 'Tidy', release: json.release });
    await run('rollback', '--release', json.release);
    expect(await live()).toEqual({ _tone: 1, grader: 1, 'support/reply': 1 });
  });

  it('calls a prompt retired only when production prunes it', async () => {
    const { run, prompts } = await pushed();
    await run('push', prompts, '--label', 'staging');
    rmSync(`${prompts}/support`, { recursive: true });
    const { stdout } = await run('push', prompts, '--label', 'staging', '--prune');
    expect([stdout.includes('support/reply: staging removed'), stdout.includes('retired')]).toEqual([true, false]);
    expect((await run('push', prompts, '--label', 'production', '--prune')).stdout).toMatch(/retired +support\/reply/);
  });

  it('prunes nothing that another folder pushed', async () => {
    const { run, write, path } = await pushed();
    write('other/extra.prompt', 'Hi');
    expect((await run('push', path('other'), '--prune', '--json')).json.pruned).toEqual([]);
  });

  it('makes nothing live with --no-release, and no store with --dry-run', async () => {
    const { run, path, store } = project(FILES);
    expect((await run('push', path('prompts'), '--dry-run')).stdout).toContain('grader@1');
    expect(existsSync(store)).toBe(false);
    expect((await run('push', path('prompts'), '--no-release')).stdout).toMatch(/held back +agent writer/);
    expect((await run('list', 'grader', '--json')).json).toMatchObject([{ live: null }]);
  });

  it('names the live prompts that keep an outdated partial', async () => {
    const { run, write } = await pushed();
    const { json, stderr } = await run('push', write('prompts/_tone.prompt', 'Be warm.'), '--json');
    expect(json.outdated).toMatchObject([{ prompt: 'support/reply@1', name: '_tone', pinned: 1, current: 2 }]);
    expect(stderr).toContain('support/reply@1');
  });
});

describe('pull', () => {
  it.each([false, true])('gives files whose push changes nothing (newest version inactive: %s)', async (inactive) => {
    const { run, write, path } = await pushed();
    await run('push', write('prompts/grader.prompt', 'A draft.'), write('prompts/_tone.prompt', 'Be warm.'));
    if (inactive) await run('deactivate', 'grader', '2');
    await run('pull', path('out'));
    const { json } = await run('push', path('out'), '--json');
    expect(json.prompts.map(({ created }: { created: boolean }) => created)).toEqual([false, false, false]);
    expect(json).toMatchObject({ labels: [], agents: [{ change: 'unchanged' }] });
  });

  it('keeps edits that were never pushed, unless forced', async () => {
    const { run, write, prompts } = await pushed();
    const file = write('prompts/grader.prompt', 'An afternoon of work.');
    expect((await run('pull', prompts, '--json')).json.error.code).toBe('unpushed_edits');
    expect(readFileSync(file, 'utf8')).toBe('An afternoon of work.');
    await run('pull', prompts, '--force');
    expect(readFileSync(file, 'utf8')).toContain('Grade it.');
  });

  it('keeps edits to an agent too, but replaces a definition that is only out of date', async () => {
    const { run, write, path, prompts } = await pushed();
    await run('push', write('elsewhere/agents.yaml', 'id: writer\nname: Newer\n'));
    await run('pull', prompts);
    expect(readFileSync(path('prompts/agents.yaml'), 'utf8')).toContain('Newer');
    const file = write('prompts/agents.yaml', 'id: writer\nname: Mine\n');
    expect((await run('pull', prompts, '--json')).json.error.code).toBe('unpushed_edits');
    expect(readFileSync(file, 'utf8')).toContain('Mine');
  });

  it("gives a label's files, whose push to that label leaves a newer draft the newest", async () => {
    const { run, write, path } = await pushed();
    await run('push', write('prompts/grader.prompt', 'A draft.'));
    await run('pull', path('out'), '--label', 'production');
    const { json } = await run('push', path('out'), '--label', 'production', '--json');
    expect(json).toMatchObject({ labels: [], prompts: Array(3).fill({ version: 1, created: false }) });
  });

  it('writes the rest when a seeded row is malformed, as types does', async () => {
    const { run, path, store } = await pushed();
    new Sqlite(store)
      .exec("insert into prompt_templates (prompt_template_id, system_prompt, few_shot_json) values ('bad', 'Hi', '7')")
      .close();
    expect(await run('pull', path('out'))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('few_shot_json'),
    });
    expect(existsSync(path('out/grader.prompt'))).toBe(true);
    expect(await run('types')).toMatchObject({ status: 1, stdout: expect.stringContaining('topic') });
  });
});

describe('looking', () => {
  it('checks files with or without a store, and fails on an error', async () => {
    const { run, write, path } = project(FILES);
    expect((await run('check', path('prompts'), '--json')).json.ok).toBe(true);
    write('prompts/bad.prompt', '{{#if x}}');
    expect(await run('check', path('prompts'))).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/bad\.prompt:1:1: error/),
    });
  });

  it('says which version is live, and when SQL seeded one', async () => {
    const { run, store } = await pushed();
    new Sqlite(store)
      .exec(
        "insert into prompt_templates (prompt_template_id, name, version, system_prompt) values ('g', 'grader', 2, 'Hi')",
      )
      .close();
    await run('promote', 'grader', '2');
    expect((await run('show', 'grader')).stdout).toContain('grader@2 (live)');
    expect((await run('show', 'grader@1')).stdout).toContain('grader@1 (not live)');
    const { json } = await run('log', 'grader', '--json');
    expect(json.map(({ action }: { action: string }) => action)).toEqual(['promote', 'seed', 'promote', 'save']);
  });

  it('lists every prompt, past the size of a page', async () => {
    const { run, store: url } = project();
    const store = await openStore(url);
    await store.prompts.push({ prompts: Array.from({ length: 1001 }, (_, n) => ({ name: `p${n}`, template: 'Hi' })) });
    await store.close();
    expect((await run('list', '--json')).json).toHaveLength(1001);
  });

  it('compares a version with an unsaved file, which uses the partial files above it', async () => {
    const { run, write, path } = await pushed();
    const line = ['diff', 'support/reply', path('prompts/support/reply.prompt'), '--exit-code'];
    expect(await run(...line)).toMatchObject({ status: 0, stdout: expect.stringContaining('the same') });
    write('prompts/_tone.prompt', 'Be warm.');
    expect(await run(...line)).toMatchObject({ status: 1, stdout: expect.stringContaining('-Be brief.\n+Be warm.') });
  });

  it("shows a stored prompt's escape sequences as text", async () => {
    const { run, write } = await pushed();
    await run('push', write('odd.prompt', 'Hi \x1b]0;title\x07'), '-m', 'note \x1b[2J');
    for (const command of ['show', 'render', 'log']) {
      const { stdout } = await run(command, 'odd');
      expect(stdout).toContain('\\u001b');
      expect(stdout).not.toContain('\x1b');
    }
  });
});

describe('releasing', () => {
  it('refuses an unsafe promotion unless forced, and logs the override', async () => {
    const { run, write } = await pushed();
    await run('push', write('grader.prompt', 'Grade {{subject}}.'));
    expect(await run('promote', 'grader', '2', '--dry-run')).toMatchObject({
      status: 1,
      stdout: expect.stringContaining('subject'),
    });
    expect((await run('promote', 'grader', 'v2', '--json')).json.error.code).toBe('unsafe_promotion');
    expect((await run('promote', 'grader', 'latest', '--force')).stdout).toMatch(
      /^grader: production → version 2 \(was 1\)\nunsafe: .*"subject".*\nFor grader, no calls are recorded/,
    );
    expect((await run('log', 'grader')).stdout).toContain('promote production v1 → v2 (forced)');
    expect((await run('rollback', 'grader', '--expect', '1', '--json')).json.error.code).toBe('conflict');
    expect((await run('rollback', 'grader', '--dry-run', '--json')).json).toMatchObject({ version: 1, previous: 2 });
    expect((await run('rollback', 'grader', '--json')).json).toMatchObject({ version: 1, previous: 2 });
  });

  it('reaches labels, activation, requests and agents', async () => {
    const { run, write, live } = await pushed();
    await run('push', write('grader.prompt', 'Grade well.'), '--label', 'staging');
    expect((await run('deactivate', 'grader', '2')).status).toBe(1);
    await run('unlabel', 'grader', 'staging');
    await run('deactivate', 'grader', '2');
    expect((await run('show', 'grader@2')).stdout).toContain('(inactive)');
    await run('activate', 'grader', '2');

    const { id } = (await run('requests', 'open', 'grader', '2', '--json')).json;
    expect((await run('requests')).stdout).toContain('grader@2');
    await run('requests', 'approve', id);
    expect(await live()).toMatchObject({ grader: 2 });

    expect((await run('agents', 'show', 'writer')).stdout).toContain('support/reply');
    await run('agents', 'remove', 'writer');
    expect((await run('agents', '--json')).json).toEqual([]);
  });
});

it('init keeps edited files, and what the store has under the same names', async () => {
  const { run, write, path } = project();
  await run('push', write('mine/grader.prompt', 'Mine.'));
  const edited = write('prompts/reply-grader.yaml', 'id: reply-grader\nname: Edited\n');
  expect((await run('init', path('prompts'))).stdout).toMatch(/kept +\S+reply-grader\.yaml\nwrote +\S+grader\.prompt/);
  expect(readFileSync(edited, 'utf8')).toContain('Edited');
  expect((await run('list', '--json')).json).toMatchObject([{ name: 'grader', latest: 1 }]);
  expect((await run('init', path('prompts'), '--json')).json.pushed).toBeNull();
});

it('a file pushed alone is the prompt that its folder made of it', async () => {
  const { path, write, run } = project({ 'prompts/grader.prompt': 'Top', 'prompts/support/grader.prompt': 'One' });
  await run('push', path('prompts'));
  const { json } = await run('push', write('prompts/support/grader.prompt', 'Two'), '--json');
  expect(json.prompts).toMatchObject([{ name: 'support/grader', version: 2 }]);
});
