// Compares Cuecard with its peers. Each contender has a process of its own, so none warms or pollutes another's
// optimised code. Rounds are interleaved, so drift in the machine hits all alike, and only ratios of medians count.
import { deepStrictEqual } from 'node:assert';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { median } from './figures.js';

/**
 * @typedef {object} Row One kind of work. A benchmark file exports `rows`, a list of these.
 * @property {string} name
 * @property {(index: number) => unknown} [input] Makes one of the 64 input sets.
 * @property {Record<string, () => Contender | Promise<Contender>>} contenders Set-up functions; one is `cuecard`. A peer
 *   that is not installed has none, and is reported as not run.
 * @property {Record<string, number>} targets How many times as fast as a contender, or as the `fastest` peer, Cuecard
 *   has to be. A contender called `limit` (hand-written code with no checks) is not a peer.
 * @property {Record<string, number>} [memoryTargets] How many times Cuecard's peak memory a peer has to take.
 * @property {number} [maxMicros] A target that needs no peer.
 * @property {number} [rounds]
 * @property {boolean} [cold] Each round is a fresh process, so none is spent on warming up.
 * @property {boolean} [headline] The README repeats it.
 *
 * @typedef {Function | { run: Function, normalize?: Function, slow?: boolean } | { measure: Function }} Contender
 *   `run(input)`, sync or async, is timed. `normalize(output)` is not: it brings outputs to one shape for comparing.
 *   A `slow` one gets only the first input set. `measure()` is for work that times itself, and gives one round's
 *   microseconds per operation, or `{ micros, megabytes }`.
 */

const QUIET_PEERS = {
  BAML_LOG: 'off',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  NODE_NO_WARNINGS: '1',
};
const REPLY_MS = 300_000;

/** Runs one row of the file at `url`. A contender that crashes, hangs or disagrees with Cuecard drops out alone. */
export async function runRow(url, row, { rounds = row.rounds ?? 9 } = {}) {
  const names = Object.keys(row.contenders);
  const notRun = names.filter((name) => !row.contenders[name]);
  const contenders = names.filter((name) => row.contenders[name]).map((name) => startContender(url, row.name, name));
  const failures = {};
  const standing = () => contenders.filter(({ name }) => !(name in failures));
  const attempt = (step) => (contender) =>
    step(contender).catch((error) => {
      failures[contender.name] = error.message.split('\n')[0];
    });

  const own = contenders.find(({ name }) => name === 'cuecard');
  const check = attempt(async ({ ready }) => {
    const [outputs, expected] = await Promise.all([ready, own.ready]);
    if (outputs) deepStrictEqual(outputs, expected.slice(0, outputs.length), "Its output differs from Cuecard's.");
  });
  await Promise.all(contenders.map(check));
  const sample = attempt(async ({ round, samples }) => samples.push(await round()));
  for (let round = row.cold ? 1 : 0; round <= rounds; round++) {
    for (const contender of standing()) await sample(contender);
  }
  await Promise.all(contenders.map(({ stop }) => stop()));

  const medians = (read) =>
    Object.fromEntries(standing().map(({ name, samples }) => [name, median(samples.slice(-rounds).map(read))]));
  const micros = medians((sample) => sample.micros ?? sample);
  const megabytes = row.memoryTargets && medians((sample) => sample.megabytes);
  const targets = [
    ...judge(micros, row.targets),
    ...judge(megabytes, row.memoryTargets).map((target) => ({ ...target, ofMemory: true })),
    ...(row.maxMicros ? [{ maxMicros: row.maxMicros, met: micros.cuecard <= row.maxMicros }] : []),
  ].map((target) => (notRun.includes(target.against) ? { ...target, met: null } : target));
  return { name: row.name, headline: row.headline, micros, megabytes, failures, notRun, targets };
}

function startContender(url, row, name) {
  const child = fork(new URL('contender.js', import.meta.url), [String(url), row, name], {
    env: { ...process.env, ...QUIET_PEERS },
    serialization: 'advanced',
  });
  const exited = once(child, 'exit');
  const died = exited.then(([code, signal]) => Promise.reject(new Error(`It ended with ${signal ?? code}.`)));
  const reply = async () =>
    (await Promise.race([once(child, 'message', { signal: AbortSignal.timeout(REPLY_MS) }), died]))[0];
  return {
    name,
    samples: [],
    ready: reply(),
    round() {
      // A process that has gone is reported by `died`.
      child.send('round', () => {});
      return reply();
    },
    async stop() {
      child.kill();
      const insist = setTimeout(() => child.kill('SIGKILL'), 5_000);
      await exited;
      clearTimeout(insist);
    },
  };
}

/** The peers' names and times, the fastest first. */
export function peersOf(micros) {
  const peers = Object.entries(micros).filter(([name]) => !name.startsWith('cuecard') && name !== 'limit');
  return peers.sort(([, a], [, b]) => a - b);
}

function judge(costs, targets = {}) {
  return Object.entries(targets).map(([against, target]) => {
    const ratio = (against === 'fastest' ? peersOf(costs)[0]?.[1] : costs[against]) / costs.cuecard;
    return { against, target, ratio, met: ratio >= target };
  });
}
