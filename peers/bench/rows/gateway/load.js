import { ok } from 'node:assert';
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { BY_CPU } from '../../harness/clock.js';

const run = promisify(execFile);
const SCRIPT = fileURLToPath(new URL('post.lua', import.meta.url));

/** Starts the simulated provider, and gives its process and its base URL. */
export async function startProvider({ stream = false } = {}) {
  const child = fork(new URL('provider.js', import.meta.url), [stream ? 'stream' : 'whole'], { execArgv: [] });
  const [port] = await once(child, 'message');
  return { pid: child.pid, baseURL: `http://127.0.0.1:${port}/v1` };
}

/** Starts a gateway, and holds it to the first core. Its provider and the load share the second. */
export async function underLoad(start, work) {
  const provider = await startProvider(work.own);
  const gateway = { pid: process.pid, ...(await start(provider.baseURL, work)) };
  await run('taskset', ['-apc', '1', provider.pid]);
  await run('taskset', ['-apc', '0', gateway.pid]);

  const url = gateway.url + work.path;
  const headers = { ...gateway.headers, 'content-type': 'application/json' };
  const body = JSON.stringify(gateway.body);
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  const text = (await response.toArray()).join('');
  ok(text.includes(work.own.stream ? '[DONE]' : 'solves the problem'), `The gateway answered ${text}`);

  async function round(seconds) {
    const flags = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
    const load = ['wrk', '-t1', '-c32', `-d${seconds}s`, '--timeout', '30s', '-s', SCRIPT, ...flags, url, '--', body];
    const before = cpuMicros(gateway.pid);
    const { stdout } = await run('taskset', ['-c', '1', ...load]);
    const ended = performance.now();
    await gateway.cuecard?.flush();
    const flushing = 1000 * (performance.now() - ended);
    const { requests, micros, failed } = JSON.parse(stdout.slice(stdout.indexOf('{')));
    ok(failed === 0, `${failed} of ${requests} requests failed`);
    return { requests, micros: (BY_CPU ? cpuMicros(gateway.pid) - before : micros + flushing) / requests };
  }
  return { ...gateway, round };
}

/** Linux counts a process's user and system time in hundredths of a second. */
function cpuMicros(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11);
  return 10_000 * (Number(user) + Number(system));
}
