// What the rows of this folder share.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { openCuecard } from 'cuecard';
import { ROOT } from '../harness/publish.js';
import { scratch } from '../harness/scratch.js';

const folder = scratch();
let made = 0;

export const newPath = (ending = '') => join(folder, `${made++}${ending}`);

/** The path of a new SQLite store, once `fill` has filled it. */
export async function storeWith(fill) {
  const path = newPath('.db');
  const cuecard = await openCuecard(path);
  await fill(cuecard);
  await cuecard.close();
  return path;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return 1000 * (performance.now() - start);
}

const PEAK = `/VmHWM:\\s*(\\d+)/.exec((await import('node:fs')).readFileSync('/proc/self/status', 'utf8'))[1] * 1024 / 1e6`;

/** The time and peak memory of a fresh process that opens a store and runs `code` on `cuecard`. */
export async function inProcess(store, code) {
  const program = `const cuecard = await (await import('cuecard')).openCuecard(process.argv[1]);
    ${code};
    console.log(${PEAK});
    await cuecard.close();`;
  const start = performance.now();
  const args = ['--input-type=module', '-e', program, store];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: ROOT });
  return { micros: 1000 * (performance.now() - start), megabytes: Number(stdout) };
}

/** The records of these calls, in the batches that an engine writes. Its store is not given them. */
export async function recordsOf(cuecard, calls) {
  const { runs } = cuecard.store.handlers;
  const { write } = runs;
  const batches = [];
  runs.write = async ({ batch }) => {
    batches.push(batch);
    return { rejected: [] };
  };
  for (const [target, input, options] of calls) await cuecard.run(target, input, { model: 'simulated', ...options });
  await cuecard.flush();
  runs.write = write;
  return batches;
}
