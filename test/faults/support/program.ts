import { fork } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { folderWith } from '../../support/folder-with.js';

export type Program = ReturnType<typeof startProgram>;

/**
 * Starts one of `../programs`, which import the built package as its users do. It gets a capped heap, a cache of its
 * own and none of the tester's keys, and is killed when the test ends.
 */
export function startProgram(name: string, { heapMb = 256, cacheDir = folderWith({}) } = {}) {
  const child = fork(fileURLToPath(new URL(`../programs/${name}.js`, import.meta.url)), {
    execArgv: [`--max-old-space-size=${heapMb}`, '--expose-gc'],
    env: { CUECARD_CACHE_DIR: cacheDir },
    silent: true,
  });
  let stderr = '';
  child.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  /** What the program has noted, up to the moment of its death. */
  const notes = [];
  const lines = createInterface(child.stdout).on('line', (line) => notes.push(JSON.parse(line)));
  const ended = new Promise<string | number>((resolve) => child.on('close', (code, signal) => resolve(signal ?? code)));
  const death = ended.then((how) => Promise.reject(new Error(`${name}.js ended with ${how}.\n${stderr}`)));
  death.catch(() => {});

  const waiting = new Map();
  child.on('message', ({ id, ...answer }) => waiting.get(id)(answer));

  /** Calls one of the program's actions. Rejects with the action's error, or if the program dies. */
  async function ask(action: string, ...args: unknown[]) {
    const answer = new Promise((resolve) => waiting.set(waiting.size, resolve));
    child.send({ id: waiting.size - 1, action, args }, () => {});
    const { value, error } = await Promise.race([answer, death]);
    if (error) throw Object.assign(new Error(), error);
    return value;
  }

  /** Resolves as soon as the notes meet a condition. */
  function noted(condition: () => boolean): Promise<unknown> {
    return Promise.race([death, new Promise((resolve) => lines.on('line', () => condition() && resolve(true)))]);
  }

  function kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<string | number> {
    child.kill(signal);
    return ended;
  }

  onTestFinished(async () => void (await kill()));
  return { child, ask, notes, noted, kill, ended };
}
