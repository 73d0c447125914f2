import { ok } from 'node:assert';
import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const run = promisify(execFile);
const SCRIPT = fileURLToPath(new URL('post.lua', import.meta.url));

/** Starts a gateway in this process, on the first core. Its provider and the load share the second. */
export async function underLoad(start, work) {
  const provider = fork(new URL('provider.js', import.meta.url), [work.own.stream ? 'stream' : 'whole'], {
    execArgv: [],
  });
  const [port] = await once(provider, 'message');
  const gateway = await start(`http://127.0.0.1:${port}/v1`, work);
  await run('taskset', ['-apc', '1', provider.pid]);
  await run('taskset', ['-apc', '0', process.pid]);

  const url = gateway.url + work.path;
  const headers = { ...gateway.headers, 'content-type': 'application/json' };
  const body = JSON.stringify(gateway.body);
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  const text = (await response.toArray()).join('');
  ok(text.includes(work.own.stream ? '[DONE]' : 'solves the problem'), `The gateway answered ${text}`);

  async function round(seconds) {
    const flags = Object.entries(headers).flatMap(([name, value]) => ['-H', `${name}: ${value}`]);
    const load = ['wrk', '-t1', '-c32', `-d${seconds}s`, '--timeout', '30s', '-s', SCRIPT, ...flags, url, '--', body];
    const before = process.cpuUsage();
    const { stdout } = await run('taskset', ['-c', '1', ...load]);
    await gateway.cuecard?.flush();
    const { user, system } = process.cpuUsage(before);
    const { requests, micros, failed } = JSON.parse(stdout.slice(stdout.indexOf('{')));
    ok(failed === 0, `${failed} of ${requests} requests failed`);
    return { requests, micros: (process.env.CUECARD_BENCH_CLOCK === 'cpu' ? user + system : micros) / requests };
  }
  return { ...gateway, round };
}
