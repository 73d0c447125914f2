// Does a whole job once through each interface that offers it, in a fresh process on a fresh copy of its SQLite store.
import { deepStrictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { openCuecard } from 'cuecard';
import { request } from 'undici';
import { ROOT } from './publish.js';
import { scratch } from './scratch.js';

/**
 * @typedef {object} Job A file in jobs/ exports `jobs`, a list of these. Each function is given `{ size, folder }` last.
 * @property {string} name `#` stands for the size.
 * @property {number} size
 * @property {boolean} [fixed] It has no larger size.
 * @property {boolean} [cold] The time includes starting the process, as the command line's always does.
 * @property {Function} [prepare] Fills the store through the Cuecard that it is given, and the folder. Not timed.
 * @property {Function} [expect] What each interface has to return. By default, the size.
 * @property {Function} [library] Is given an open Cuecard.
 * @property {Function} [cli] Is given a function that runs a command, and returns what that printed.
 * @property {string[]} [command] Is started for a `cli` that talks to it. That is then given its `{ stdin, stdout }`.
 * @property {Function} [http] Is given `{ url, key, api(path, body?) }` of a server, whose memory is the one measured.
 */

const CLI = fileURLToPath(new URL('dist/cli/main.js', ROOT));
const KEY = 'the-admin-key-of-this-benchmark';
const JOB_MS = 300_000;

/** Each gives what the job `found`, its `ms`, and what the process `used`. */
const drivers = {
  async library({ url, job, store, given }) {
    const program = fileURLToPath(new URL('library-job.js', import.meta.url));
    const { output, used } = await finish(launch([program, url, job.name, store, JSON.stringify(given)], store));
    return { ...JSON.parse(output), used };
  },

  async cli({ job, store, given }) {
    const start = performance.now();
    if (job.command) {
      const { child, used } = launch([CLI, ...job.command], store, 'pipe');
      const [found] = await Promise.all([job.cli(child, given).finally(() => child.stdin.end()), used]);
      return { found, ms: performance.now() - start, used: await used };
    }
    let ended;
    const found = await job.cli(async (...args) => {
      ended = await finish(launch([CLI, ...args, '--json'], store));
      return /^[[{]/.test(ended.output) ? JSON.parse(ended.output) : ended.output;
    }, given);
    return { found, ms: performance.now() - start, used: ended.used };
  },

  async http({ job, store, given }) {
    const server = launch([CLI, 'serve', '--port', '0', '--json'], store);
    try {
      const [greeting] = await Promise.race([once(server.child.stdout, 'data'), server.used]);
      const { url } = JSON.parse(greeting);
      const start = performance.now();
      const found = await job.http({ url, key: KEY, api: (path, body) => call(`${url}/api${path}`, body) }, given);
      const [ms, endedAt] = [performance.now() - start, performance.now()];
      server.child.kill();
      return { found, ms, endedAt, used: await server.used };
    } catch (error) {
      server.child.kill('SIGKILL');
      throw error;
    }
  },
};

export const INTERFACES = Object.keys(drivers);

let root;

export async function runJob(url, job, { large }) {
  if (large && job.fixed) return undefined;
  root ??= scratch();
  const given = { size: job.size * (large ? 10 : 1), folder: mkdtempSync(join(root, 'job-')) };
  const seed = join(given.folder, 'seed.db');
  const cuecard = await openCuecard(seed);
  await job.prepare?.(cuecard, given);
  await cuecard.close();

  const result = { name: job.name.replace('#', given.size.toLocaleString('en-US')), costs: {}, failures: {} };
  for (const way of INTERFACES.filter((name) => job[name])) {
    const store = join(given.folder, `${way}.db`);
    copyFileSync(seed, store);
    try {
      const start = performance.now();
      const { found, ms, used, endedAt = performance.now() } = await drivers[way]({ url, job, store, given });
      deepStrictEqual(found, job.expect?.(given) ?? given.size, `It gave ${JSON.stringify(found)}.`);
      result.costs[way] = { micros: 1000 * (job.cold ? endedAt - start : ms), ...used };
    } catch (error) {
      result.failures[way] = error.message;
    }
  }
  rmSync(given.folder, { recursive: true });
  return result;
}

function launch(args, store, stdin = 'ignore') {
  const child = spawn(process.execPath, ['--import', new URL('probe.js', import.meta.url), ...args], {
    env: { ...process.env, CUECARD_URL: store, CUECARD_ADMIN_KEY: KEY, CUECARD_LOG_LEVEL: 'error' },
    stdio: [stdin, 'pipe', 'pipe', 'pipe'],
    timeout: JOB_MS,
  });
  const used = Promise.all([once(child, 'exit'), text(child.stderr), text(child.stdio[3])]).then(
    ([[code, signal], errors, report]) => {
      if (code !== 0) throw new Error(`It ended with ${signal ?? code}. ${errors.slice(0, 500)}`);
      return JSON.parse(report);
    },
  );
  return { child, used };
}

async function finish({ child, used }) {
  const [output] = await Promise.all([text(child.stdout), used]);
  return { output, used: await used };
}

async function call(url, body) {
  const headers = { authorization: `Bearer ${KEY}`, 'content-type': 'application/json' };
  const response = await request(url, { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) });
  const reply = await response.body.text();
  if (response.statusCode >= 400) throw new Error(`${response.statusCode}: ${reply.slice(0, 500)}`);
  return reply && JSON.parse(reply);
}
