import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { runCli } from '../../src/cli/run-cli.js';
import { folderWith } from './folder-with.js';

export const BIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

function outcome(status: number | null, stdout: string, stderr: string) {
  return {
    status,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  };
}

/** Runs a command line in this process. With `terminal`, the output streams say that they are one with colours. */
export async function cli(args: string[], { stdin = '' as string | Readable, terminal = false } = {}) {
  const stream = () => Object.assign(new PassThrough(), { isTTY: terminal, hasColors: () => true });
  const [stdout, stderr] = [stream(), stream()];
  const written = Promise.all([text(stdout), text(stderr)]);
  const input = typeof stdin === 'string' ? Readable.from([Buffer.from(stdin)]) : stdin;
  const status = await runCli(args, { stdin: input, stdout, stderr });
  stdout.end();
  stderr.end();
  return outcome(status, ...(await written));
}

interface Spawning {
  cwd?: string;
  env?: Record<string, string>;
  /** Null leaves stdin open and silent. */
  stdin?: string | null;
}

/** Starts the built program, with none of the tester's keys or settings. */
export function startCli(args: string[], { cwd, env, stdin = '' }: Spawning = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  onTestFinished(() => void child.kill('SIGKILL'));
  if (stdin !== null) child.stdin.on('error', () => undefined).end(stdin);
  const seen = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (chunk) => {
      seen[name] += chunk;
    });
  }
  const ended = new Promise<ReturnType<typeof outcome>>((resolve) => {
    child.on('close', (status) => resolve(outcome(status, seen.stdout, seen.stderr)));
  });
  return { child, seen, ended };
}

export function spawnCli(args: string[], options?: Spawning) {
  return startCli(args, options).ended;
}

/** A folder with these files, removed after the test. */
export function project(files: Record<string, string> = {}) {
  const dir = folderWith(files);
  const path = (name: string) => join(dir, name);
  const write = (name: string, content: string) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
    return path(name);
  };
  const store = path('store.db');
  return { dir, path, write, store, run: (...args: string[]) => cli([...args, '--store', store]) };
}
