import { existsSync, readdirSync } from 'node:fs';
import { PassThrough } from 'node:stream';
import type { Command } from 'commander';
import { expect, it } from 'vitest';
import { cli, project } from '../../test/support/cli.js';
import { Cli } from './cli.js';
import { createProgram } from './program.js';

it('takes --store and --json before, between and after the words of a command', async () => {
  const { store, run } = project();
  await run('migrate');
  for (const line of [
    ['--store', store, '--json', 'rollout', 'status'],
    ['rollout', '--json', '--store', store, 'status'],
    ['--json', 'rollout', 'status', `--store=${store}`],
  ]) {
    expect(await cli(line)).toMatchObject({ status: 0, stdout: '[]\n', stderr: '' });
  }
});

it.each([
  [[]],
  [['lst']],
  [['show']],
  [['list', '--nope']],
  [['promote', 'a', 'two']],
  [['rollback']],
  [['run']],
  [['runs', 'prune']],
])('exits with 2 on the wrong usage %j, and says so as JSON when asked', async (line) => {
  const { run } = project();
  expect(await run(...line)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('--help') });
  expect((await run(...line, '--json')).json).toMatchObject({ error: { code: 'usage' } });
});

it("exits with 1 on a failure, with the error's facts as JSON", async () => {
  const { run } = project();
  await run('migrate');
  const { status, json, stderr } = await run('show', 'nope', '--json');
  expect(status).toBe(1);
  expect(json.error).toMatchObject({
    code: 'prompt_not_found',
    fault: 'caller',
    message: expect.stringContaining('nope'),
  });
  expect(stderr).toContain(json.error.message);
});

it('makes no store for a command that only looks', async () => {
  const { run, dir, path } = project();
  const looks = [
    ['show', 'a'],
    ['log'],
    ['stats', 'a'],
    ['check'],
    ['types'],
    ['agents'],
    ['keys'],
    ['runs', 'export'],
  ];
  for (const line of [...looks, ['pull', path('out')], ['promote', 'a', '1'], ['run', 'a', 'hi']]) {
    expect((await run(...line, '--json')).json.error.code).toBe('store_not_found');
  }
  for (const command of ['list', 'runs']) {
    expect(await run(command, '--json')).toMatchObject({
      stdout: '[]\n',
      stderr: expect.stringContaining('no store at'),
    });
  }
  expect((await run('migrate', '--sql')).stdout).toMatch(/create table.*prompt_templates/i);
  expect(readdirSync(dir)).toEqual([]);
});

it('never repeats an address that may hold a password', async () => {
  const { status, stdout, stderr } = await cli(['migrate', '--store', 'host=db password=hunter2', '--json']);
  expect(status).toBe(1);
  expect(stdout + stderr).not.toContain('hunter2');
  expect(existsSync('host=db password=hunter2')).toBe(false);
});

it('colours a terminal, and nothing else', async () => {
  const { run, store, write } = project();
  await run('push', write('a.prompt', 'Hi'));
  expect((await cli(['list', '--store', store], { terminal: true })).stdout).toContain('\x1b[2mNAME');
  expect((await run('list')).stdout).not.toContain('\x1b');
});

it('has help with examples for every command, which describes every option', async () => {
  const stream = new PassThrough();
  const below = (parent: Command, words: string[]): [Command, string[]][] =>
    parent.commands.flatMap((command) => [
      [command, [...words, command.name()]],
      ...below(command, [...words, command.name()]),
    ]);

  for (const [command, words] of below(createProgram(new Cli({ stdin: stream, stdout: stream, stderr: stream })), [])) {
    const { status, stdout } = await cli([...words, '--help']);
    expect(status).toBe(0);
    expect(stdout).toMatch(command.commands.length > 0 ? /Commands:/ : /Examples:\n.*cuecard/);
    expect(command.options.filter(({ description }) => !description).map(({ long }) => long)).toEqual([]);
  }
});
