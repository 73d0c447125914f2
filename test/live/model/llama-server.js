// A real SmolLM2 on llama.cpp's server. The first use downloads and converts it; later ones find it in the cache.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, renameSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const CACHE = join(homedir(), '.cache', 'cuecard-tests');
const INSTALL = 'It needs llama.cpp and Python 3 on the PATH: see "A real model" in CONTRIBUTING.md.';
const here = (name) => join(import.meta.dirname, name);

function run(program, ...args) {
  try {
    execFileSync(program, args, { stdio: 'pipe', maxBuffer: 64 * 1024 * 1024 });
  } catch (error) {
    const reason = error.code === 'ENOENT' ? INSTALL : `${error.stdout}${error.stderr}`.slice(-2000);
    throw new Error(`The local model could not be set up, because ${program} failed. ${reason}`);
  }
}

/** The model's GGUF file. It is made in a scratch folder, so an interrupted run leaves no half of one in its place. */
function modelFile(name, quantisation) {
  const file = join(CACHE, `${name}-${quantisation}.gguf`);
  if (existsSync(file)) return file;
  console.error(`Downloading and converting ${name} into ${CACHE}`);
  mkdirSync(CACHE, { recursive: true });
  const scratch = mkdtempSync(join(CACHE, 'converting-'));
  const [python, full, quantised] = ['bin/python', 'full.gguf', 'quantised.gguf'].map((path) => join(scratch, path));
  try {
    run('python3', '-m', 'venv', scratch);
    run(python, '-m', 'pip', 'install', '-r', here('requirements.txt'));
    run(python, here('to_gguf.py'), `HuggingFaceTB/${name}`, full);
    run('llama-quantize', full, quantised, quantisation);
    renameSync(quantised, file);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  return file;
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * Serves a model on loopback. `size` is 135M, 360M or 1.7B. llama.cpp's own variables apply, such as LLAMA_ARG_THREADS.
 * It samples greedily unless a request sets a temperature.
 */
export async function startLlamaServer(size, { quantisation = 'Q8_0', contextSize = 2048 } = {}) {
  run('llama-server', '--version');
  const name = `SmolLM2-${size}-Instruct`;
  const port = await freePort();
  const options = {
    '--model': modelFile(name, quantisation),
    '--alias': name,
    '--chat-template-file': here('chat-template.jinja'),
    '--host': '127.0.0.1',
    '--port': port,
    '--ctx-size': contextSize,
    '--parallel': 1,
    '--temp': 0,
    '--cache-ram': 1024,
  };
  const logFile = join(CACHE, `${name}.log`);
  const log = openSync(logFile, 'w');
  const server = spawn('llama-server', Object.entries(options).flat().map(String), { stdio: ['ignore', log, log] });
  closeSync(log);
  const exited = once(server, 'exit');
  process.once('exit', () => server.kill());
  async function close() {
    server.kill();
    await exited;
  }

  const baseURL = `http://127.0.0.1:${port}/v1`;
  const deadline = Date.now() + 300_000;
  while (!(await fetch(`${baseURL}/health`).catch(() => undefined))?.ok) {
    if (server.exitCode !== null || server.signalCode !== null || Date.now() > deadline) {
      await close();
      throw new Error(`llama-server did not start. Its log is ${logFile}.`);
    }
    await sleep(100);
  }
  return { name, baseURL, close };
}
