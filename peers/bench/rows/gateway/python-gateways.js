// Gateways from PyPI, each in a process of its own. CUECARD_BENCH_PYTHON names a Python that has them installed.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { offlineEnv } from '../../harness/offline.js';
import { scratch } from '../../harness/scratch.js';
import { API_KEY } from './work.js';

export const PYTHON = process.env.CUECARD_BENCH_PYTHON;

/** Runs a program in a folder that holds its configuration, until this process ends. */
function launch([program, ...args], { baseURL, files, env, stdout = 'ignore' }) {
  const cwd = scratch();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const stdio = ['pipe', stdout, 'inherit'];
  const child = spawn(program, args, { cwd, env: { ...offlineEnv(baseURL, cwd), ...env }, stdio });
  child.on('exit', () => process.exit(1));
  process.on('exit', () => child.kill('SIGKILL'));
  return child;
}

/** One worker, which checks its master key and has no database. */
export async function startLiteLlm(baseURL, { expanded }) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');

  const key = `sk-${randomBytes(32).toString('hex')}`;
  const litellm_params = { model: `openai/${expanded.model}`, api_base: baseURL, api_key: API_KEY };
  const config = { model_list: [{ model_name: expanded.model, litellm_params }] };
  const flags = ['--config', 'config.yaml', '--host', '127.0.0.1', '--port', port];
  const { pid } = launch([join(dirname(PYTHON), 'litellm'), ...flags], {
    baseURL,
    files: { 'config.yaml': JSON.stringify(config) },
    env: {
      LITELLM_MASTER_KEY: key,
      LITELLM_LOCAL_MODEL_COST_MAP: 'True',
      LITELLM_MODE: 'PRODUCTION',
      LITELLM_LOG: 'ERROR',
    },
  });
  const url = `http://127.0.0.1:${port}`;
  while (!(await fetch(`${url}/health/liveliness`).catch(() => undefined))) await sleep(200);
  return { url, pid, headers: { authorization: `Bearer ${key}` }, body: expanded };
}

const TENSORZERO = `
import sys, types, tensorzero
client = tensorzero.patch_openai_client(types.SimpleNamespace(), config_file="config.toml", async_setup=False)
print("listening", client.base_url, flush=True)
sys.stdin.read()`;

/** The Rust gateway inside its Python package, with no database, so it records nothing. */
export async function startTensorZero(baseURL, { expanded }) {
  const config = `
[gateway]
disable_pseudonymous_usage_analytics = true
observability.enabled = false
[models.bench]
routing = ["loopback"]
providers.loopback = { type = "openai", model_name = "${expanded.model}", api_base = "${baseURL}" }`;
  const { pid, stdout } = launch([PYTHON, '-W', 'ignore', '-c', TENSORZERO], {
    baseURL,
    files: { 'config.toml': config },
    env: { OPENAI_API_KEY: API_KEY, RUST_LOG: 'error' },
    stdout: 'pipe',
  });
  const url = await new Promise((resolve) => {
    createInterface(stdout).on('line', (line) => line.startsWith('listening') && resolve(line.split(' ')[1]));
  });
  return { url: url.replace(/\/v1\/?$/, ''), pid, body: { ...expanded, model: 'tensorzero::model_name::bench' } };
}
